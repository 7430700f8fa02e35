# Backscroll and its Postgres. Set POSTGRES_PASSWORD in .env, then: docker compose up -d
services:
  postgres:
    image: pgvector/pgvector:pg18
    restart: unless-stopped
    environment:
      POSTGRES_USER: backscroll
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, backscroll]
      interval: 5s
      retries: 12

  backscroll:
    build: .
    restart: unless-stopped
    depends_on:
      postgres:
        condition: service_healthy
    env_file: .env
    environment:
      BACKSCROLL_DB: postgresql://backscroll@postgres/backscroll
      PGPASSWORD: ${POSTGRES_PASSWORD}
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - models:/home/backscroll/.cache
    stop_grace_period: 1m  # replies in progress finish

volumes:
  postgres:
  models:
