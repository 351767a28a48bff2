PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench
.PRECIOUS: .venv/.has-%

demo: .venv/.has-core
	$(BIN)/centroidal demo --out demo

test: .venv/.has-test
	$(BIN)/pytest

lint: .venv/.has-lint node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	node_modules/.bin/biome ci --error-on-warnings
	node_modules/.bin/tsc

# make bench TABLES="lloyd predict" renews some of the tables alone.
bench: .venv/.has-bench
	$(BIN)/python -m benchmarks $(TABLES)

node_modules: package.json
	npm install --no-audit --no-fund --silent
	touch $@

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.$(if $(filter core,$*),,[$*])'
	touch $@
