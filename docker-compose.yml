# `make compose` writes the two secrets to .env and brings this up. See docs/guides/deployment.md.
name: netlasso

x-dask: &dask
  NETLASSO_DASK_URL: ${NETLASSO_DASK_URL:-}
  NETLASSO_DASK_CA_FILE: ${NETLASSO_DASK_CA_FILE:-/home/netlasso/tls/cluster.crt}
  NETLASSO_DASK_CERT_FILE: ${NETLASSO_DASK_CERT_FILE:-/home/netlasso/tls/cluster.crt}
  NETLASSO_DASK_KEY_FILE: ${NETLASSO_DASK_KEY_FILE:-/home/netlasso/tls/cluster.key}

x-settings: &settings
  <<: *dask
  NETLASSO_DATABASE_URL: postgresql://netlasso:${POSTGRES_PASSWORD:?the database needs a password, which make compose generates}@postgres:5432/netlasso
  NETLASSO_BROKER_URL: redis://redis:6379/0
  # Passed on from .env. An empty one keeps its default.
  NETLASSO_LOG_LEVEL: ${NETLASSO_LOG_LEVEL:-}
  NETLASSO_LEASE_SECONDS: ${NETLASSO_LEASE_SECONDS:-}
  NETLASSO_CONCURRENCY: ${NETLASSO_CONCURRENCY:-}
  NETLASSO_THREADS: ${NETLASSO_THREADS:-}
  NETLASSO_WORKER_MEMORY_BYTES: ${NETLASSO_WORKER_MEMORY_BYTES:-}
  NETLASSO_MODEL_CACHE_BYTES: ${NETLASSO_MODEL_CACHE_BYTES:-}
  NETLASSO_LARGE_UPLOADS: ${NETLASSO_LARGE_UPLOADS:-}
  NETLASSO_MAX_BODY_BYTES: ${NETLASSO_MAX_BODY_BYTES:-}
  NETLASSO_MAX_COLUMNS: ${NETLASSO_MAX_COLUMNS:-}
  NETLASSO_MAX_JSON_BYTES: ${NETLASSO_MAX_JSON_BYTES:-}
  NETLASSO_MAX_NODE_BYTES: ${NETLASSO_MAX_NODE_BYTES:-}
  NETLASSO_MAX_LAMBDAS: ${NETLASSO_MAX_LAMBDAS:-}
  NETLASSO_MAX_MODEL_BYTES: ${NETLASSO_MAX_MODEL_BYTES:-}
  NETLASSO_MAX_NESTING: ${NETLASSO_MAX_NESTING:-}
  NETLASSO_MAX_PREDICT_ROWS: ${NETLASSO_MAX_PREDICT_ROWS:-}
  NETLASSO_MAX_QUEUED_JOBS: ${NETLASSO_MAX_QUEUED_JOBS:-}
  NETLASSO_MAX_READ_SECONDS: ${NETLASSO_MAX_READ_SECONDS:-}
  NETLASSO_MAX_RESULT_BYTES: ${NETLASSO_MAX_RESULT_BYTES:-}
  NETLASSO_MAX_SPEC_BYTES: ${NETLASSO_MAX_SPEC_BYTES:-}
  NETLASSO_MAX_UNPACKED_BYTES: ${NETLASSO_MAX_UNPACKED_BYTES:-}

x-netlasso: &netlasso
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment: *settings
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

# These get no password: they reach neither the database nor the broker.
x-cluster: &cluster
  <<: *netlasso
  profiles: [cluster]
  environment:
    <<: *dask
    NETLASSO_DASK_URL: tls://scheduler:8786
    NETLASSO_LOG_LEVEL: ${NETLASSO_LOG_LEVEL:-}
    NETLASSO_THREADS: ${SHARD_THREADS:-1}
    NETLASSO_WORKER_MEMORY_BYTES: ${SHARD_MEMORY_BYTES:-}
  volumes:
    - tls:/home/netlasso/tls:ro
  depends_on:
    certificate: {condition: service_completed_successfully}

x-probe: &probe
  interval: 5s
  timeout: 5s
  retries: 12
  start_period: 30s

services:
  postgres:
    image: postgres:18
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: netlasso
      POSTGRES_DB: netlasso
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?the database needs a password, which make compose generates}
      POSTGRES_INITDB_ARGS: --encoding=UTF8 --locale-provider=builtin --locale=C
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      <<: *probe
      # Over TCP: while the image sets the database up, a temporary server answers on the unix socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, netlasso]

  redis:
    image: redis:8
    restart: unless-stopped
    # Nothing is saved: messages carry only job ids, and the reconciler sends lost ones again.
    command: [redis-server, --port, "6379", --save, ""]
    healthcheck:
      <<: *probe
      test: [CMD, redis-cli, -p, "6379", ping]

  migrate:
    <<: *netlasso
    command: [netlasso, migrate]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  worker:
    <<: *netlasso
    command: [netlasso, worker]
    volumes:
      - tls:/home/netlasso/tls:ro
    depends_on:
      migrate: {condition: service_completed_successfully}
      redis: {condition: service_healthy}
      certificate: {condition: service_completed_successfully, required: false}
    deploy:
      replicas: ${WORKER_REPLICAS:-1}

  certificate:
    <<: *cluster
    # Made once. It is its own authority, so only who holds its key can join.
    command:
      - sh
      - -c
      - >-
        test -s tls/cluster.crt || openssl req -x509 -newkey rsa:3072 -nodes -days 3650 -subj /CN=netlasso
        -addext keyUsage=critical,digitalSignature,keyCertSign -keyout tls/cluster.key -out tls/cluster.crt
    restart: "no"
    volumes:
      - tls:/home/netlasso/tls
    depends_on: {}

  scheduler:
    <<: *cluster
    command: [netlasso, scheduler]

  shard:
    <<: *cluster
    command: [netlasso, shard]
    depends_on:
      scheduler: {condition: service_started}
    deploy:
      replicas: ${SHARD_REPLICAS:-2}

  api:
    <<: *netlasso
    command: [netlasso, api, --host, 0.0.0.0, --port, "8000"]
    environment:
      <<: *settings
      NETLASSO_API_KEYS: ${NETLASSO_API_KEYS:?the API needs a key, which make compose generates}
      NETLASSO_READ_KEYS: ${NETLASSO_READ_KEYS:-}
      NETLASSO_ROOT_PATH: ${NETLASSO_ROOT_PATH:-}
    ports:
      - 127.0.0.1:${NETLASSO_PORT:-8000}:8000
    healthcheck:
      <<: *probe
      # Ready means that the database, the broker and at least one worker answer. Docker may set http_proxy.
      test:
        - CMD
        - python
        - -c
        - import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8000/readyz')

volumes:
  postgres:
  tls:
