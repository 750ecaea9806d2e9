# Yesonce with a separate Postgres. From this directory:
#
#   echo "POSTGRES_PASSWORD=$(openssl rand -hex 24)" > .env
#   docker compose up --build --detach --wait
#   docker compose exec yesonce yesonce token create ana --role admin
#
# Then sign in at http://127.0.0.1:8080 with that token.
name: yesonce

services:
  yesonce:
    build: ../../..
    command: [serve, --config, /etc/yesonce/yesonce.yaml]
    environment:
      YESONCE_DATABASE_URL: postgres://yesonce@postgres/yesonce?sslmode=disable
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    ports:
      - 127.0.0.1:8080:8080
    volumes:
      - ./yesonce.yaml:/etc/yesonce/yesonce.yaml:ro
      - data:/data
    depends_on:
      postgres:
        condition: service_healthy
    # Longer than the slowest tool's timeout, so that a running write can finish.
    stop_grace_period: 1m
    restart: unless-stopped

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: yesonce
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=yesonce]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  data:
  postgres:
