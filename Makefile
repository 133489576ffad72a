# Each target makes the virtual environment that it needs. Only Python 3.14+ and make are required.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
UV := $(BIN)/uv --quiet
NEWEST_PYTHON := 3.15

.PHONY: demo test lint test-bounds test-lowest test-newest benchmark

demo: $(VENV)/installed
	mkdir -p build
	$(BIN)/textbayes train examples/tickets.csv -o build/tickets.tb
	$(BIN)/textbayes evaluate build/tickets.tb examples/tickets-test.csv
	printf '%s\n' "I was charged twice this month" "My parcel never arrived" "I forgot my password" \
		| $(BIN)/textbayes predict build/tickets.tb
	$(BIN)/textbayes explain build/tickets.tb "The app crashes when I upload a photo"

test: $(VENV)/installed-test
	$(BIN)/textbayes compile
	$(BIN)/pytest $(PYTEST_FLAGS)

lint: $(VENV)/installed-test $(VENV)/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-bounds: $(VENV)/installed-test
	NUMBA_BOUNDSCHECK=1 $(BIN)/textbayes compile
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest tests/core

test-lowest: $(VENV)/installed-test
	$(UV) venv --clear --python $(BIN)/python build/lowest
	$(UV) pip compile --python build/lowest --resolution lowest-direct pyproject.toml \
		--output-file build/lowest/versions.txt
	$(UV) pip install --python build/lowest --reinstall-package textbayes . \
		--group test --constraint build/lowest/versions.txt
	build/lowest/bin/pytest -p no:cacheprovider tests/core

# uv downloads a Python itself, unless micromamba has put one on the path.
test-newest: $(VENV)/installed-test
	if command -v micromamba; then \
		micromamba create -qy -p $(CURDIR)/build/python -c conda-forge python=$(NEWEST_PYTHON); fi
	PATH="$(CURDIR)/build/python/bin:$$PATH" $(UV) venv --clear --python $(NEWEST_PYTHON) build/newest
	$(UV) pip install --python build/newest --reinstall-package textbayes . --group test
	NUMBA_BOUNDSCHECK=1 build/newest/bin/pytest -p no:cacheprovider tests/core

benchmark: $(VENV)/installed-benchmark
	mkdir -p build
	$(BIN)/python -m benchmarks $(DATA) --out build/results.json \
		--chart docs/accuracy-against-time.svg --labels-chart docs/accuracy-against-labels.svg \
		> benchmarks/results.md

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet "pip>=25.1"
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/installed-%: $(VENV)/installed
	$(BIN)/pip install --quiet --editable ".[report,serve,spark]" --group $*
	touch $@
