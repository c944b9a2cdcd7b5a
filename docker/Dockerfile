# Embedded mode without torch. Build from the repository's root:
#   docker build -f docker/Dockerfile -t parkweb .
FROM python:3.12-slim
COPY pyproject.toml requirements.txt README.md /source/
COPY parkweb /source/parkweb
COPY occupancy /source/occupancy
COPY training /source/training
RUN pip install --no-cache-dir --constraint /source/requirements.txt /source \
    && useradd --create-home parkweb \
    && install -d -o parkweb /data
USER parkweb
ENV PARKWEB_DATA_DIR=/data
VOLUME /data
EXPOSE 8000
CMD ["parkweb", "serve", "--host", "0.0.0.0"]
