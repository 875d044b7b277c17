# docker compose up                     rightsizer on Postgres; first copy .env.example to .env and fill it in
# docker compose --profile grafana up   the same, with Grafana and a Prometheus that scrapes rightsizer
# docker compose up demo                a sample cluster; needs no .env
#
# No secret has a default: Postgres and rightsizer each refuse to start without theirs.
name: rightsizer

x-locked-down: &locked-down
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  tmpfs: [/tmp]

services:
  rightsizer:
    <<: *locked-down
    build: .
    restart: unless-stopped
    env_file: [{ path: .env, required: false }]
    environment:
      RIGHTSIZER_PROMETHEUS_URL: ${RIGHTSIZER_PROMETHEUS_URL:-}
      RIGHTSIZER_API_TOKEN: ${RIGHTSIZER_API_TOKEN:-}
      RIGHTSIZER_DATABASE_URL: postgres://rightsizer@postgres/rightsizer
      # Outside the URL, a password needs no escaping.
      PGPASSWORD: ${POSTGRES_PASSWORD:-}
    extra_hosts: ["host.docker.internal:host-gateway"]
    ports: ["127.0.0.1:8080:8080"]
    depends_on:
      postgres: { condition: service_healthy }

  postgres:
    image: postgres:17-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: rightsizer
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, since the server that runs during the first set-up listens only on a socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=rightsizer]
      interval: 5s
      retries: 12

  demo:
    <<: *locked-down
    profiles: [demo]
    build: { context: ., target: demo }
    environment:
      # No token: the data is made up, and the port is on loopback.
      RIGHTSIZER_AUTH_PROXY: "true"
    ports: ["127.0.0.1:8081:8080"]

  prometheus:
    profiles: [grafana]
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    secrets: [api-token]
    volumes:
      - ./deploy/compose/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./deploy/helm/files/alerts.yml:/etc/prometheus/alerts.yml:ro
      - prometheus:/prometheus
    depends_on:
      rightsizer: { condition: service_healthy }

  grafana:
    profiles: [grafana]
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:-${RIGHTSIZER_API_TOKEN:-}}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/rightsizer/dashboard.json
    volumes:
      - ./deploy/compose/grafana-datasource.yml:/etc/grafana/provisioning/datasources/prometheus.yml:ro
      - ./deploy/helm/files/dashboard.json:/etc/grafana/rightsizer/dashboard.json:ro
    ports: ["127.0.0.1:3000:3000"]
    depends_on: [prometheus]

secrets:
  api-token: { environment: RIGHTSIZER_API_TOKEN }

volumes:
  postgres:
  prometheus:
