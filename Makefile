# Each target makes the environment it needs, from the versions in constraints.txt.
PYTHON ?= python3
VENV ?= .venv
# `make test EXTRAS=dev,deep` also tests the neural recipes.
EXTRAS ?= dev
BIN = $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: demo test benchmark
.PRECIOUS: $(VENV)/.installed-%

demo: $(VENV)/.installed-base
	$(BIN)/masthead demo

test: $(VENV)/.installed-$(EXTRAS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses=2 --dist=loadfile

benchmark: $(VENV)/.installed-peers
	$(BIN)/python -m benchmarks --write

$(VENV)/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Masthead needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed-%: $(VENV)/pyvenv.cfg pyproject.toml constraints.txt
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.$(if $(filter base,$*),,[$*])'
	@touch $@
