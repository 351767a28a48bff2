PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-gpu test-scikit-learn lint docs bench bench-sweep
.PRECIOUS: .venv/.has-%

demo: .venv/.has-core
	$(BIN)/centroidal demo --out demo

test: .venv/.has-test
	$(BIN)/pytest

# With no GPU, this interprets the kernels. It needs PyTorch and Triton in .venv, as from the gpu extra.
test-gpu: .venv/.has-test
	$(BIN)/pytest tests/gpu

test-scikit-learn: .venv/.has-test
	$(BIN)/python tools/scikit_learn_tests.py

docs: .venv/.has-docs
	$(BIN)/mkdocs build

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

bench-sweep: .venv/.has-bench
	$(BIN)/python -m benchmarks sweep

node_modules: package.json
	npm install --no-audit --no-fund --silent
	touch $@

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.$(if $(filter core,$*),,[$*])'
	touch $@
