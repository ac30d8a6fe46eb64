PYTHON ?= python3
BIN := .venv/bin
OLDEST := .venv/oldest
INSTALL := $(BIN)/pip install -q --no-compile

.PHONY: demo test test-oldest lint docs pages

demo: .venv/has-package
	$(BIN)/editlearn match data/scanned.txt data/names.txt --learn | sed -n 1,21p

test: .venv/has-test
	$(BIN)/pytest -q -n auto --maxprocesses 4

# A quick set of tests with every dependency at its lowest allowed version. Needs Python 3.11.
# Old libraries use what newer ones deprecate; `make test` catches any such use of ours.
test-oldest: $(OLDEST)/has-test
	NUMBA_CACHE_DIR=$(CURDIR)/$(OLDEST)/kernels $(OLDEST)/bin/pytest -q -p no:cacheprovider \
		-W ignore::DeprecationWarning -m oldest tests

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# The site, in build/site. `.venv/bin/mkdocs serve` shows it, with its search.
# The variable hides the theme's notice of its successor, which says nothing of our pages.
docs: .venv/has-docs
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build

# The pages that are made from docstrings and help. A test fails if they are out of date.
pages: .venv/has-package
	$(BIN)/python -m manual

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/has-package: pyproject.toml | $(BIN)/pip
	$(INSTALL) -e .
	touch $@

$(OLDEST)/has-test: pyproject.toml .ci/floors.py
	$(PYTHON) -m venv --clear $(OLDEST)
	$(PYTHON) .ci/floors.py > $(OLDEST)/floors.txt
	$(OLDEST)/bin/pip install -q --no-compile -r $(OLDEST)/floors.txt -e ".[test]"
	touch $@

.venv/has-%: pyproject.toml | $(BIN)/pip
	$(INSTALL) -e ".[$*]"
	touch $@
