# docs/containers.md says how to start this. Secrets come from a .env file, and have no defaults.
name: secondguess

x-secondguess: &secondguess
  build: .
  init: true
  restart: unless-stopped
  environment:
    DATABASE_URL: postgres://secondguess:${POSTGRES_PASSWORD:?put it in .env}@postgres:5432/secondguess
    REDIS_URL: redis://:${REDIS_PASSWORD:?put it in .env}@redis:6379/0
    SECONDGUESS_SECRET_KEY: ${SECONDGUESS_SECRET_KEY:?put it in .env}
    # This is https:// and the domain if there is one, and otherwise SECONDGUESS_URL as it is.
    SECONDGUESS_URL: ${SECONDGUESS_DOMAIN:+https://}${SECONDGUESS_DOMAIN:-${SECONDGUESS_URL:-}}
    SECONDGUESS_STORAGE: ${SECONDGUESS_STORAGE:-}
    # Passed on only if they are set.
    AWS_ENDPOINT_URL:
    AWS_ACCESS_KEY_ID:
    AWS_SECRET_ACCESS_KEY:
    AWS_DEFAULT_REGION:
    EMAIL_URL:
    EMAIL_FROM:
    HF_TOKEN:
    PROLIFIC_TOKEN:
    SECONDGUESS_PROLIFIC_PROJECTS:
    SECONDGUESS_DISK_RESERVE_MB:
    SECONDGUESS_LLM_URL:
    SECONDGUESS_LLM_KEY:
    SECONDGUESS_LLM_MODEL:
    SECONDGUESS_LLM_TIMEOUT:
    SECONDGUESS_LLM_CONCURRENCY:
    SECONDGUESS_LLM_REPLY_TOKENS:
    SECONDGUESS_LLM_DAILY_CALLS:
    SECONDGUESS_LLM_DAILY_TOKENS:
  volumes:
    - data:/data
    - ${STUDIES:-./studies}:/studies:ro
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy

x-worker: &worker
  <<: *secondguess
  # A worker that is told to stop finishes its job first.
  stop_grace_period: 2m
  healthcheck:
    test: ["CMD-SHELL", "find /tmp/heartbeat -mmin -1 | grep -q ."]
    interval: 30s
    start_period: 2m

services:
  web:
    <<: *secondguess
    command: secondguess serve --host 0.0.0.0 --port 8000
    ports:
      - 127.0.0.1:${PORT:-8000}:8000
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request as r; r.build_opener(r.ProxyHandler({})).open("http://127.0.0.1:8000/health")
      interval: 10s
      start_period: 1m

  # HTTPS for SECONDGUESS_DOMAIN, with a certificate that Caddy gets and renews by itself.
  caddy:
    image: caddy:2.11
    profiles: [https]
    restart: unless-stopped
    # Compose would ask for a required variable even with this profile off, so the shell asks.
    command:
      - sh
      - -c
      - ': "$${SECONDGUESS_DOMAIN:?put it in .env}"; exec caddy run --config /etc/caddy/Caddyfile'
    environment:
      SECONDGUESS_DOMAIN: ${SECONDGUESS_DOMAIN:-}
      SECONDGUESS_UPSTREAM: web:8000
      CADDY_OPTIONS:
    ports:
      - 80:80
      - 443:443
      - 443:443/udp
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    depends_on:
      - web
    healthcheck:
      test: ["CMD", "nc", "-z", "127.0.0.1", "443"]
      interval: 5s

  worker:
    <<: *worker
    command: secondguess worker --queues ${WORKER_QUEUES:-gpu,cpu} --heartbeat /tmp/heartbeat

  # One process for each GPU. With it, set WORKER_QUEUES=cpu, so that no model runs on the CPU.
  gpu-worker:
    <<: *worker
    profiles: [gpu]
    command: secondguess worker --queues gpu --heartbeat /tmp/heartbeat
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: all
              capabilities: [gpu]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: secondguess
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, which the image's first-run setup does not listen on.
      test: ["CMD-SHELL", "pg_isready --host 127.0.0.1 --port 5432 --username secondguess"]
      interval: 5s
      start_period: 1m

  # It holds only job ids, which are sent again if lost, so it saves nothing.
  redis:
    image: redis:7
    restart: unless-stopped
    command: ["redis-server", "--port", "6379", "--save", "", "--requirepass", "${REDIS_PASSWORD:?put it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?put it in .env}
    healthcheck:
      test: ["CMD-SHELL", "redis-cli -p 6379 ping | grep -q PONG"]
      interval: 5s

volumes:
  certificates:
  data:
  postgres:
