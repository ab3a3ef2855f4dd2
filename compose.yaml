# Postgres, the API and its workers. The two secrets have no defaults: see docs/deployment.md.
name: hazefield

x-database: &database
  DATABASE_URL: postgres://hazefield@postgres/hazefield
  # Kept out of the URL, where it would need escaping.
  PGPASSWORD: &password ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}

x-hazefield: &hazefield
  build: .
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  postgres:
    image: postgres:15-bookworm
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: hazefield
      POSTGRES_PASSWORD: *password
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the temporary server of a first start listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=hazefield]
      interval: 5s
      retries: 12

  api:
    <<: *hazefield
    command: [serve, --no-worker]
    environment:
      <<: *database
      HAZEFIELD_API_KEY: ${HAZEFIELD_API_KEY:?set HAZEFIELD_API_KEY in .env}
    ports:
      - 127.0.0.1:8080:8080
    depends_on:
      postgres:
        condition: service_healthy
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8080/readyz"]
      interval: 5s
      retries: 12

  worker:
    <<: *hazefield
    command: [worker]
    environment: *database
    depends_on:
      # The API runs the migrations.
      api:
        condition: service_healthy

volumes:
  postgres:
