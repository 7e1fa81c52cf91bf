PYTHON ?= python3
BIN := .venv/bin

.PHONY: book test lint benchmark

book: .venv/installed
	$(BIN)/lmbook build

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadgroup
	$(BIN)/lmbook check

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/python tools/lint_cells.py
	$(BIN)/mypy

benchmark: .venv/installed
	$(BIN)/python tools/benchmark
	$(BIN)/python tools/benchmark_own_text.py

.venv/installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "The book needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --requirement requirements.txt --editable .
	@touch $@
