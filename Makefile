PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench
.PRECIOUS: .venv/.has-%

demo: .venv/.has-core
	$(BIN)/centroidal demo --out demo

test: .venv/.has-test
	$(BIN)/pytest

lint: .venv/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# make bench TABLES="lloyd predict" renews some of the tables alone.
bench: .venv/.has-bench
	$(BIN)/python -m benchmarks $(TABLES)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.$(if $(filter core,$*),,[$*])'
	touch $@
