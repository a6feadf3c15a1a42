PYTHON ?= python3
BIN := .venv/bin

.PHONY: run install test lint tables benchmarks

run: install
	@$(BIN)/stillhouse run $(CONFIG)

install: .venv/installed

# Three files at a time, as the cluster's tests mostly wait. Then those that go by the clock.
test: .venv/installed-dev
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 3 --dist loadgroup --no-loadscope-reorder -m "not alone"
	$(BIN)/pytest -m alone

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/snakemake --lint

tables: install
	@$(BIN)/python -m benchmarks.tables $(NAMES)

benchmarks: install
	$(BIN)/python -m benchmarks

.venv/installed: pyproject.toml envs/translate.txt envs/workflow.txt envs/fairseq.txt
	@command -v $(firstword $(CXX)) >/dev/null || \
		{ echo "Stillhouse needs a C++ compiler to build fairseq, and $(CXX) is not installed." >&2; exit 1; }
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "Stillhouse needs Python 3.11 or newer. Name one with: make PYTHON=python3.11" >&2; exit 1; }
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --editable '.[workflow]'
	$(BIN)/pip install --no-deps --requirement envs/fairseq.txt
	@touch $@

.venv/installed-dev: .venv/installed envs/dev.txt
	$(BIN)/pip install --requirement envs/dev.txt
	@touch $@
