# Every target builds what it needs in a virtual environment of its own making.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
CONFIG ?= quick
INSTALL = -m pip install --quiet --constraint constraints.txt

.PHONY: train test lint bench test-bounds test-trainers test-lowest

# make train ARGS="--set rules.players=4"
train: $(VENV)/.has-train
	$(BIN)/trefliki train $(CONFIG) $(ARGS)

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadfile -m "not trainers" $(ARGS)

lint: $(VENV)/.has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.has-train $(VENV)/.has-peers
	$(BIN)/python -m benchmarks $(ARGS)

# The tests, with every index in compiled code checked. That compiles anew, and runs slowly.
test-bounds: $(VENV)/.has-dev
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$(CURDIR)/$(VENV)/bounds $(BIN)/pytest --numprocesses 2 --dist loadfile -m "not trainers" $(ARGS)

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
