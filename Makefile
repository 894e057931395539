PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-slow lint pins

demo: .venv/installed
	$(BIN)/molva demo

# The tests on Kafka spend much of their time waiting, so four processes pay even on two cores.
PYTEST := $(BIN)/pytest --numprocesses 4 --dist loadfile --no-loadscope-reorder

test: .venv/compiled
	$(PYTEST) -m 'not slow'

# Run them before a release, and after a change to recovery, upgrades or the benchmarks.
test-slow: .venv/compiled
	$(PYTEST) -m slow

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Rewrites the tested versions. Needs uv.
pins:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 --no-header --no-annotate -o constraints.txt

# Otherwise every process of the first tests would compile the same numba kernels, all at once.
.venv/compiled: .venv/installed
	$(BIN)/python -c 'from sinks.search.warmup import warm_up; warm_up()' & \
	$(BIN)/molva analyze ops/sample/reviews.ndjson >/dev/null && \
	$(BIN)/molva dedup reviews ops/sample/reviews.ndjson >/dev/null && wait $$!
	touch $@

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
