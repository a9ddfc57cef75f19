# Reads its settings from .env, which docs/deploy.md shows how to write.
name: tadoru

x-tadoru: &tadoru
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file:
    - path: .env
      required: false
  environment:
    DATABASE_URL: postgresql://tadoru:${POSTGRES_PASSWORD:?see docs/deploy.md}@postgres/tadoru
    REDIS_URL: redis://:${REDIS_PASSWORD:?see docs/deploy.md}@redis/0
    TADORU_SECRET_KEY: ${TADORU_SECRET_KEY:?see docs/deploy.md}
    TADORU_AUDIT_KEY: ${TADORU_AUDIT_KEY:?see docs/deploy.md}
    TADORU_URL: ${TADORU_URL:?see docs/deploy.md}
    # The port is published on loopback only, so every request comes from the proxy.
    FORWARDED_ALLOW_IPS: "*"
  volumes:
    - checkpoint:/var/lib/tadoru
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_healthy }

services:
  migrate:
    <<: *tadoru
    command: tadoru migrate
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }

  web:
    <<: *tadoru
    command: tadoru serve --host 0.0.0.0
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 10s
      start_period: 30s

  worker:
    <<: *tadoru
    command: tadoru worker --name worker
    cpu_shares: 256  # On a busy machine, people who are waiting for an answer come first.
    healthcheck:
      test: celery --app portal.celery inspect ping --timeout 3 --destination "worker@$$(hostname)"
      interval: 60s
      start_period: 30s

  scheduler:
    <<: *tadoru
    command: tadoru scheduler
    healthcheck:
      test: tadoru doctor --only scheduler
      interval: 60s
      start_period: 30s

  postgres:
    image: postgres:17
    restart: unless-stopped
    # A failed statement may hold a question or a document, so it is not logged.
    command: postgres -c max_connections=200 -c log_min_error_statement=panic -c log_error_verbosity=terse
    shm_size: 256mb
    environment:
      POSTGRES_USER: tadoru
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?see docs/deploy.md}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username tadoru
      interval: 5s
      start_period: 60s

  # Nothing here needs saving: Postgres holds the truth about pending work.
  redis:
    image: valkey/valkey:9
    restart: unless-stopped
    command: [valkey-server, --save, "", --requirepass, "${REDIS_PASSWORD:?see docs/deploy.md}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?see docs/deploy.md}
    healthcheck:
      test: valkey-cli ping | grep -q PONG
      interval: 5s

volumes:
  checkpoint:
  postgres:
