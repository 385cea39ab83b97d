# A team's server. docs/team.md walks through it.
name: wheelspin

x-wheelspin: &wheelspin
  build: .
  init: true
  restart: unless-stopped
  env_file: .env
  environment:
    WHEELSPIN_DATABASE_URL: postgres://wheelspin:${POSTGRES_PASSWORD:?set it in .env}@postgres/wheelspin
    WHEELSPIN_REDIS_URL: redis://redis/0
    WHEELSPIN_SECRET_KEY: ${WHEELSPIN_SECRET_KEY:?set it in .env}
    # The port is published on loopback only, and the proxy's requests come from Docker's gateway.
    WHEELSPIN_PROXY: "*"
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

services:
  web:
    <<: *wheelspin
    ports: ["127.0.0.1:8765:8765"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8765/healthz')"]
      start_period: 30s

  worker:
    <<: *wheelspin
    command: [worker]
    deploy: { replicas: 2 }

  postgres:
    image: postgres:17
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: wheelspin
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP: while it sets itself up, it answers on its socket and then restarts.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, wheelspin]
      interval: 5s

  redis:
    image: redis:7
    restart: unless-stopped
    # It carries only the ids of jobs, which are sent again if it forgets them.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  database:
