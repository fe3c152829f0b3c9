PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test test-slow lint benchmark

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	@echo "Installing footfall and its libraries into .venv. The first time, this takes several minutes."
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/footfall demo

test: install
	$(BIN)/pytest -n 2 --dist loadfile -m "not slow"

test-slow: install
	$(BIN)/pytest -n 2 --dist loadfile -m slow

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	@# import-linter needs the package in one folder, as it is installed.
	@rm -rf .tools/imports && mkdir -p .tools/imports && cp -RL src/footfall .typing/footfall .tools/imports
	PYTHONPATH=.tools/imports $(BIN)/lint-imports --no-cache --no-logo

benchmark: install .tools/peers/installed
	$(BIN)/python benchmarks/accuracy.py $(DATA) --peers .tools/peers/bin/python $(ARGS)

.tools/peers/installed: benchmarks/peers.txt
	$(PYTHON) -m venv .tools/peers
	.tools/peers/bin/pip install --quiet --constraint constraints.txt --requirement $<
	touch $@
