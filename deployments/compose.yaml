# Prefect on PostgreSQL, a worker and an S3 server. In this folder:
#
#   footfall init
#   export DATABASE_PASSWORD=... PREFECT_PASSWORD=... S3_SECRET=...    # letters and digits
#   docker compose up --detach
#
# The UI is at http://localhost:4200 (sign in as admin:PREFECT_PASSWORD). Deliver files to s3://footfall/inbox/
# at http://localhost:8333, with the key `footfall` and S3_SECRET.
name: footfall

x-footfall: &footfall
  image: footfall
  pull_policy: never
  init: true

x-keys: &keys
  AWS_ACCESS_KEY_ID: footfall
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET:?set S3_SECRET}

x-client: &client
  <<: *keys
  AWS_ENDPOINT_URL: http://s3:8333
  PREFECT_API_URL: http://prefect:4200/api
  PREFECT_API_AUTH_STRING: admin:${PREFECT_PASSWORD:?set PREFECT_PASSWORD}

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: prefect
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD:?set DATABASE_PASSWORD}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, prefect]
      interval: 5s
      retries: 12

  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    # Only the S3 port asks for a key, so the others stay inside the container.
    command: server -dir=/data -ip=127.0.0.1 -ip.bind=127.0.0.1 -volume.max=0 -master.volumeSizeLimitMB=1024 -s3 -s3.ip.bind=0.0.0.0
    environment: *keys
    volumes: ["s3:/data"]
    ports: ["127.0.0.1:8333:8333"]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]
      interval: 5s
      retries: 24

  prefect:
    <<: *footfall
    # The others wait for this service and use its image. Several that built one tag at once could fail.
    pull_policy: build
    build:
      context: ..
      dockerfile: deployments/Dockerfile
    restart: unless-stopped
    command: prefect server start --host 0.0.0.0
    environment:
      PREFECT_SERVER_DATABASE_CONNECTION_URL: postgresql+asyncpg://prefect:${DATABASE_PASSWORD}@postgres/prefect
      PREFECT_SERVER_API_AUTH_STRING: admin:${PREFECT_PASSWORD}
      PREFECT_SERVER_CORS_ALLOWED_ORIGINS: http://localhost:4200
      PREFECT_SERVER_UI_API_URL: /api
      PREFECT_SERVER_UI_STATIC_DIRECTORY: /home/footfall/ui
    ports: ["127.0.0.1:4200:4200"]
    depends_on:
      postgres: { condition: service_healthy }
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:4200/api/health')"]
      interval: 5s
      retries: 36

  set-up:
    <<: *footfall
    environment: *client
    command:
      - sh
      - -ec
      - |
        python -c "
        import boto3
        s3 = boto3.client('s3')
        if 'footfall' not in [bucket['Name'] for bucket in s3.list_buckets()['Buckets']]:
            s3.create_bucket(Bucket='footfall')"
        prefect work-pool create footfall-cpu --type process --overwrite
        prefect deploy --prefect-file /etc/footfall/prefect.yaml --name footfall-monthly --name footfall-backfill --no-prompt
    depends_on:
      prefect: { condition: service_healthy }
      s3: { condition: service_healthy }

  worker:
    <<: *footfall
    restart: unless-stopped
    command: prefect worker start --pool footfall-cpu --limit 1
    environment:
      <<: *client
      FOOTFALL_CONFIG: /etc/footfall/footfall.toml
      FOOTFALL_STORE: s3://footfall/store
      FOOTFALL_INBOX: s3://footfall/inbox
      FOOTFALL_PREFECT_HOME: /home/footfall/.footfall # or it would lie beside the settings, where only root writes
      FOOTFALL_WEBHOOK: # these three are passed on if they are set
      FOOTFALL_NOTIFY:
      FOOTFALL_HEARTBEAT:
    volumes: ["worker:/home/footfall/.footfall"]
    configs:
      - { source: settings, target: /etc/footfall/footfall.toml }
    depends_on:
      set-up: { condition: service_completed_successfully }

configs:
  settings:
    file: footfall.toml

volumes:
  postgres:
  s3:
  worker:
