# A lab's set-up. Copy .env.example to .env first; docs/deployment.md is the manual.
name: counterscope

x-environment: &environment
  DATABASE_URL: postgres://counterscope:${POSTGRES_PASSWORD:?set it in .env}@${MAIN_HOST:-postgres}:5432/counterscope
  REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env}@${MAIN_HOST:-redis}:6379/0
  COUNTERSCOPE_URL: ${COUNTERSCOPE_URL:-http://localhost:8000}
  COUNTERSCOPE_HOSTS: ${COUNTERSCOPE_HOSTS:-}
  COUNTERSCOPE_PROXIES: ${COUNTERSCOPE_PROXIES:-}
  COUNTERSCOPE_TASK_LEASE: ${COUNTERSCOPE_TASK_LEASE:-}
  COUNTERSCOPE_JOB_LEASE: ${COUNTERSCOPE_JOB_LEASE:-}
  COUNTERSCOPE_DTYPE: ${COUNTERSCOPE_DTYPE:-}
  HF_TOKEN: ${HF_TOKEN:-}

x-app: &app
  build: .
  environment: *environment
  volumes:
    - data:/data
    - ${SHARED_FILES:-files}:/files
    - models:/models
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy
  init: true
  restart: unless-stopped
  # A worker may take ten seconds to hand its chunk back.
  stop_grace_period: 20s

x-worker-check: &worker-check
  interval: 60s
  timeout: 30s
  start_period: 60s

services:
  web:
    <<: *app
    command: [counterscope, serve, --host, 0.0.0.0, --port, "8000", --no-worker]
    ports:
      - ${WEB_LISTEN:-127.0.0.1:8000}:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 15s
      timeout: 10s
      start_period: 60s

  worker:
    <<: *app
    command: [counterscope, worker, --queues, "${WORKER_QUEUES:-cpu,gpu}"]
    # A tenth of the web server's, when they compete.
    cpu_shares: 100
    healthcheck:
      <<: *worker-check
      test: [CMD, counterscope, worker, --check, --queues, "${WORKER_QUEUES:-cpu,gpu}"]

  gpu-worker:
    <<: *app
    profiles: [gpu]
    build:
      context: .
      args:
        TORCH: cuda
    command: [counterscope, worker, --queues, gpu]
    environment:
      <<: *environment
      # Named, so that a missing driver fails a job rather than running it slowly on the CPU.
      COUNTERSCOPE_DEVICE: cuda
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              device_ids: ["${GPU:-0}"]
              capabilities: [gpu]
    healthcheck:
      <<: *worker-check
      test: [CMD, counterscope, worker, --check, --queues, gpu]

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: counterscope
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - database:/var/lib/postgresql/data
    ports:
      # By default a free port on loopback, which clashes with nothing.
      - "${DATABASE_LISTEN:-127.0.0.1:}:5432"
    shm_size: 256m
    restart: unless-stopped
    healthcheck:
      # Over TCP, since the server that sets up a new database answers on its socket, then stops.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, counterscope]
      interval: 5s
      start_period: 30s

  redis:
    image: redis:7
    # It holds only wake-ups, so nothing is kept on disk.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    ports:
      - "${REDIS_LISTEN:-127.0.0.1:}:6379"
    restart: unless-stopped
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s

volumes:
  data:
  database:
  files:
  models:
