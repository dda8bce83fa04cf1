PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed

# The tests start many processes, each of which would otherwise compile its imports again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo paper test journeys lint docs install

demo: $(INSTALLED)
	$(BIN)/secondguess demo $(ARGS)

paper: $(INSTALLED)
	$(BIN)/secondguess study build examples/sst2.toml --open
	$(BIN)/secondguess serve

test: $(INSTALLED)
	$(BIN)/pytest --numprocesses=2 --dist=worksteal -m 'not journey' $(ARGS)

# The journeys often wait for servers and leases, so a third process fills two cores.
journeys: $(INSTALLED)
	$(BIN)/pytest --numprocesses=3 --dist=worksteal -m journey $(ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(INSTALLED)
	$(BIN)/mkdocs build --strict

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -c 'import sys; sys.exit("secondguess needs Python 3.11 or newer." if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --constraint constraints.txt --editable '.[dev]'
	touch $@
