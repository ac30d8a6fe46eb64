PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install -q --no-compile

.PHONY: demo test lint

demo: .venv/has-package
	$(BIN)/editlearn evaluate data/digits_freeman.tsv --method em --method gesl

test: .venv/has-test
	$(BIN)/pytest -q -n auto --maxprocesses 4

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/has-package: pyproject.toml | $(BIN)/pip
	$(INSTALL) -e .
	touch $@

.venv/has-%: pyproject.toml | $(BIN)/pip
	$(INSTALL) -e ".[$*]"
	touch $@
