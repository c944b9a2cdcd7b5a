# Parkweb on one host. docs/deployment.md has the steps.
name: parkweb

x-service: &service
  restart: unless-stopped
  logging: { driver: local }
  security_opt: ["no-new-privileges:true"]

x-parkweb: &parkweb
  <<: *service
  build: { context: .., dockerfile: docker/Dockerfile, target: cpu }
  init: true
  cap_drop: [ALL]
  stop_grace_period: 30s
  volumes: ["data:/data"]
  env_file: [{ path: .env, required: false }]
  environment:
    PARKWEB_SECRET_KEY: ${PARKWEB_SECRET_KEY:?set it in docker/.env}
    DATABASE_URL: postgres://parkweb:${POSTGRES_PASSWORD:?set it in docker/.env}@postgres/parkweb
    REDIS_URL: redis://:${REDIS_PASSWORD:?set it in docker/.env}@redis/0
    # A proxy on this host arrives from the network's gateway.
    FORWARDED_ALLOW_IPS: ${FORWARDED_ALLOW_IPS:-172.29.77.1}
  depends_on:
    migrate: { condition: service_completed_successfully }

x-check: &check { interval: 30s, timeout: 15s, start_period: 2m }

x-worker: &worker
  <<: *parkweb
  healthcheck: { <<: *check, test: [CMD, parkweb, health, worker] }

x-torch-worker: &torch-worker
  <<: *worker
  build: { context: .., dockerfile: docker/Dockerfile, target: cuda }

services:
  postgres:
    <<: *service
    image: postgres:15
    user: postgres
    # Every thread of every process holds a connection.
    command: [postgres, -c, max_connections=300, -c, shared_buffers=512MB]
    shm_size: 256mb
    environment:
      POSTGRES_USER: parkweb
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in docker/.env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, since the image's first, temporary server listens only on its socket.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, parkweb]
      interval: 5s
      start_period: 1m

  redis:
    <<: *service
    image: redis:7.2
    user: redis
    # Nothing that must last is kept here.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in docker/.env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in docker/.env}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s

  migrate:
    <<: *parkweb
    command: [parkweb, migrate, --noinput]
    restart: "no"
    healthcheck: { disable: true }
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_healthy }

  web:
    <<: *parkweb
    command: [parkweb, serve, --host, 0.0.0.0, --port, "8000"]
    ports: ["${WEB_PORTS:-127.0.0.1:8000}:8000"]
    healthcheck: { <<: *check, test: [CMD, parkweb, health, web] }

  scheduler:
    <<: *parkweb
    command: [parkweb, scheduler]
    healthcheck: { <<: *check, test: [CMD, parkweb, health, scheduler] }

  capture:
    <<: *worker
    command: [parkweb, worker, --queues, capture]

  inference:
    <<: *worker
    command: [parkweb, worker, --queues, inference]

  vehicles:
    <<: *worker
    command: [parkweb, worker, --queues, vehicles]
    cpu_shares: 16 # Surveys get what time frames leave.

  delivery:
    <<: *worker
    command: [parkweb, worker, --queues, delivery]

  # Retraining needs torch, though not a GPU.
  training:
    <<: *torch-worker
    command: [parkweb, worker, --queues, training]

  gpu:
    <<: *torch-worker
    profiles: [gpu]
    command: [parkweb, worker, --queues, "inference,training", --gpu]
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]

networks:
  default:
    ipam:
      config: [{ subnet: 172.29.77.0/24, gateway: 172.29.77.1 }]

volumes:
  data:
  postgres:
