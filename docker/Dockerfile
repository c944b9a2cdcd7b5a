# Build from the repository's root:
#   docker build -f docker/Dockerfile -t parkweb .                      the server and CPU workers
#   docker build -f docker/Dockerfile -t parkweb-cuda --target cuda .   with torch
FROM python:3.14-slim AS base
RUN useradd --uid 10001 --create-home parkweb && install -d -m 700 -o parkweb /data
ENV PARKWEB_DATA_DIR=/data PYTHONUNBUFFERED=1 PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore
VOLUME /data
WORKDIR /data

# torch's wheels bring the CUDA libraries, and NVIDIA's container toolkit brings the driver.
FROM base AS cuda
RUN --mount=target=/source pip install --constraint /source/requirements.txt "/source[s3,train]"
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 10001
HEALTHCHECK --start-period=2m CMD ["parkweb", "health", "worker"]
CMD ["parkweb", "worker", "--queues", "inference,training", "--gpu"]

FROM base AS cpu
RUN --mount=target=/source pip install --constraint /source/requirements.txt "/source[s3]"
USER 10001
EXPOSE 8000
HEALTHCHECK --start-period=2m CMD ["parkweb", "health", "web"]
CMD ["parkweb", "serve", "--host", "0.0.0.0"]
