# CleverCSV has no wheel for Python 3.15 yet, so the version in .python-version is preferred.
PYTHON ?= $(shell command -v python$$(cat .python-version) || echo python3)
BIN := .venv/bin
UV := uv==0.14.1

.PHONY: run test prepare lint chaos bench reproduce compose compose-cluster docs dist install

## Run the whole stack here. Options of `netlasso serve` go in ARGS, as in `make run ARGS="--port 9000"`.
run: install
	@$(BIN)/netlasso serve --demo $(ARGS)

## Run the tests, on real Postgres, Redis and workers, several files at a time. Options of pytest go in ARGS.
test: prepare
	$(BIN)/pytest --numprocesses=auto --dist=loadfile --no-loadscope-reorder $(ARGS)

# Compile the kernels and download the servers once, or each process of the tests would do so itself.
prepare: install
	@$(BIN)/python -m tests.prepare

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

## Run jobs while workers, the API, Redis and Postgres fail. Options go in ARGS, as in `make chaos ARGS="--seed 1"`.
chaos: prepare
	@$(BIN)/python -m benchmarks.chaos $(ARGS)

## Time the solver and its peers. Names of cases and options go in ARGS, as in `make bench ARGS=--help`.
CUT_PURSUIT_PYTHON ?= .bench/cut-pursuit/bin/python
bench: install $(CUT_PURSUIT_PYTHON)
	@UV_PROJECT_ENVIRONMENT=.venv $(BIN)/uv sync --quiet --locked --inexact --python $(BIN)/python --group bench
	@CUT_PURSUIT_PYTHON=$(CUT_PURSUIT_PYTHON) $(BIN)/python -m benchmarks $(ARGS)

# cut-pursuit needs NumPy 1, and so Python 3.12. Without that, the benchmark goes on without this peer.
.bench/cut-pursuit/bin/python: | $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --no-project --python 3.12 .bench/cut-pursuit \
	    && $(BIN)/uv pip install --quiet --python $@ pycut-pursuit==0.1.4 'numpy<2' || rm -rf .bench/cut-pursuit

## Run the papers' experiments through the HTTP API. Names and options go in ARGS, as in `make reproduce ARGS=housing`.
reproduce: install
	@$(BIN)/python -m benchmarks.reproduce $(ARGS)

## Run the stack in containers.
compose: .env
	docker compose up --build --detach --wait
	@echo "netlasso is ready at http://$$(docker compose port api 8000). Its API key is in .env."

## The same, with a Dask cluster of SHARD_REPLICAS workers (2). See docs/guides/shards.md.
compose-cluster: export COMPOSE_PROFILES = cluster
compose-cluster: export NETLASSO_DASK_URL = tls://scheduler:8786
compose-cluster: compose

## Write the spec's reference from the spec.
docs: install
	$(BIN)/python -m tests.spec_reference

## Build the sdist and the wheel into dist/.
dist: $(BIN)/uv
	$(BIN)/uv build --python $(BIN)/python

# Quick and offline when nothing has changed. --inexact keeps uv itself, which is not in the lock file.
install: $(BIN)/uv
	@UV_PROJECT_ENVIRONMENT=.venv $(BIN)/uv sync --quiet --locked --inexact --python $(BIN)/python

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 14) and "netlasso needs Python 3.14 or later: name one, as in make PYTHON=python3.15")'
	@echo "Installing the locked dependencies into .venv"
	@$(PYTHON) -m venv .venv
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check $(UV)

.env:
	umask 077 && $(PYTHON) -c 'from secrets import token_hex as t; print(f"NETLASSO_API_KEYS={t(24)}\nPOSTGRES_PASSWORD={t(24)}")' > $@

.DELETE_ON_ERROR:
