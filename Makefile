# Each target makes the virtual environment that it needs. Only Python 3.11+ and make are required.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint test-bounds benchmark

demo: $(VENV)/installed
	mkdir -p build
	$(BIN)/textbayes train examples/tickets.csv -o build/tickets.tb
	$(BIN)/textbayes evaluate build/tickets.tb examples/tickets-test.csv
	printf '%s\n' "I was charged twice this month" "My parcel never arrived" "I forgot my password" \
		| $(BIN)/textbayes predict build/tickets.tb
	$(BIN)/textbayes explain build/tickets.tb "The app crashes when I upload a photo"

test: $(VENV)/installed-test
	$(BIN)/pytest $(PYTEST_FLAGS)

lint: $(VENV)/installed-test $(VENV)/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Bounds checks are compiled in, so they need a cache of their own.
test-bounds: $(VENV)/installed-test
	rm -rf build/checked-kernels
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$(CURDIR)/build/checked-kernels $(BIN)/pytest tests/core

benchmark: $(VENV)/installed-benchmark
	$(BIN)/python -m benchmarks $(DATA)

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet "pip>=25.1"
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/installed-%: $(VENV)/installed
	$(BIN)/pip install --quiet --editable ".[report,serve,spark]" --group $*
	touch $@
