# Each target does its own set-up, in .venv. Only Python 3.11 or later and make are needed.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo install test lint wheel benchmark

demo: .venv/.installed
	$(BIN)/vidspot demo

install: .venv/.installed

# Two test processes share the cores, so idle threads must not spin.
test: .venv/.installed-dev
	OMP_WAIT_POLICY=PASSIVE $(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

wheel: | $(BIN)/python
	rm -rf dist
	$(BIN)/python -m pip wheel --quiet --no-deps --wheel-dir dist .

benchmark: .venv/.installed-benchmark
	$(BIN)/python benchmarks/speed.py $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@ .venv/.installed
