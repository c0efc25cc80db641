# Every target builds what it needs in a virtual environment of its own making.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
CONFIG ?= quick
INSTALL = -m pip install --quiet --constraint constraints.txt
PYTEST = $(BIN)/pytest --numprocesses 2 --dist loadfile -m "not trainers"
# Checking every index in compiled code compiles it anew, so `make test` does that for a few tests.
CHECK_BOUNDS = NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$(CURDIR)/$(VENV)/bounds
BOUNDS_TESTS = tests/game tests/envs tests/agents/test_judges.py tests/test_vectors.py
# The tests start hundreds of processes, and each would compile all our modules again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: train check test lint docs bench test-bounds test-trainers test-lowest

# make train ARGS="--set rules.players=4"
train: $(VENV)/.has-train
	$(BIN)/trefliki train $(CONFIG) $(ARGS)

check: $(VENV)/.has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(PYTEST) @tests/quick.txt $(ARGS)

test: lint docs
	$(PYTEST) $(ARGS)
	$(CHECK_BOUNDS) $(PYTEST) $(BOUNDS_TESTS)

lint: $(VENV)/.has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/.has-docs
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build --strict

bench: $(VENV)/.has-train $(VENV)/.has-peers
	$(BIN)/python -m benchmarks $(ARGS)

test-bounds: $(VENV)/.has-dev
	$(CHECK_BOUNDS) $(PYTEST) $(ARGS)

# The examples for Tianshou and TorchRL, whose pins would hold back the main environment.
test-trainers:
	$(PYTHON) -m venv .venv-trainers
	.venv-trainers/bin/python $(INSTALL) --editable . pytest hypothesis --requirement examples/requirements.txt
	.venv-trainers/bin/pytest tests/test_examples.py -m trainers

# The tests, with each direct dependency at the lowest version that pyproject.toml allows.
# That torch is a CUDA build of several gigabytes.
test-lowest:
	$(PYTHON) -m venv .venv-lowest
	.venv-lowest/bin/python tests/lowest_versions.py > .venv-lowest/lowest.txt
	.venv-lowest/bin/python -m pip install --quiet --constraint .venv-lowest/lowest.txt --editable ".[test]"
	NUMBA_CACHE_DIR=$(CURDIR)/.venv-lowest/numba .venv-lowest/bin/pytest --numprocesses 2 --dist loadfile -m "not trainers" $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-peers: benchmarks/requirements.txt | $(BIN)/python
	$(BIN)/python $(INSTALL) --requirement $<
	touch $@

$(VENV)/.has-%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python $(INSTALL) --editable ".[$*]"
	touch $@
