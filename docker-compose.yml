# The gateway and Postgres, and with `--profile tls` Caddy in front. See docs/operations.md.
name: pubgate

services:
  gateway:
    build: .
    restart: unless-stopped
    depends_on:
      postgres:
        condition: service_healthy
    environment:
      PUBGATE_CONFIG: /etc/pubgate/pubgate.toml
      PUBGATE_LOG_FORMAT: json
      PUBGATE_DATABASE_URL: postgres://pubgate@postgres/pubgate
      # Apart from the URL, so that it may hold any character.
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env, for example to the output of openssl rand -hex 24}
      PUBGATE_KEY: ${PUBGATE_KEY:?set it in .env to the output of openssl rand -hex 32, and keep a copy}
    env_file:
      # The variables that the config's credentials name.
      - path: credentials.env
        required: false
    volumes:
      - ./config/pubgate.toml:/etc/pubgate/pubgate.toml:ro
      - gateway:/var/lib/pubgate
    ports:
      - 127.0.0.1:8080:8080
    networks: [default, database, agents]
    # Long enough for sends in flight to end.
    stop_grace_period: 2m
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  postgres:
    image: postgres:17-bookworm
    restart: unless-stopped
    environment:
      POSTGRES_USER: pubgate
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env, for example to the output of openssl rand -hex 24}
    healthcheck:
      # Over TCP, because the server that sets the database up listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=pubgate]
      interval: 2s
      retries: 30
    volumes:
      - postgres:/var/lib/postgresql/data
    networks: [database]

  # An agent whose only way out is the gateway. Put your own image here; see docs/reference/agent-side.md.
  agent:
    image: ${AGENT_IMAGE:-python:3-slim}
    profiles: [agent]
    depends_on: [gateway]
    environment:
      PUBGATE_URL: http://gateway:8080
      PUBGATE_TOKEN: ${AGENT_TOKEN:-}
    volumes:
      - workspace:/workspace
    working_dir: /workspace
    networks: [agents]
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  caddy:
    image: caddy:2
    profiles: [tls]
    restart: unless-stopped
    depends_on: [gateway]
    command: [caddy, reverse-proxy, --from, "${PUBGATE_DOMAIN:-localhost}", --to, "gateway:8080"]
    ports: ["80:80", "443:443"]
    volumes:
      - caddy:/data

networks:
  agents:
    internal: true
  database:
    internal: true

volumes:
  gateway:
  postgres:
  caddy:
  workspace:
