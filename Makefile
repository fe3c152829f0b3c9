PYTHON ?= python3
VENV := .venv
LOCK := constraints.txt
BIN := $(VENV)/bin
LOCKED := --quiet --constraint $(LOCK)
PYTEST := $(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder $(ARGS)

# On Linux, PyPI's PyTorch brings 3 GB of CUDA, so a machine with no NVIDIA driver takes the makers' CPU build.
TORCH_INDEX ?= $(if $(shell command -v nvidia-smi),,https://download.pytorch.org/whl/cpu)

# uv is many times faster than pip, but does not read pip's settings, such as a company's mirror.
install = $(BIN)/uv pip install --python $(BIN)/python $(LOCKED) --build-constraint $(LOCK) $(1) \
	|| $(BIN)/pip install $(LOCKED) $(1)

# uv leaves each module to be compiled when it is first imported.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo test test-slow test-lowest lint lock benchmark

install: $(VENV)/installed $(VENV)/compiled

$(VENV)/libraries: pyproject.toml $(LOCK)
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15))' \
		|| { echo "footfall needs Python 3.11 to 3.14. Name one: make $(MAKECMDGOALS) PYTHON=python3.13"; exit 1; }
	@echo "Installing footfall and its libraries into $(VENV)."
	@$(PYTHON) -m venv $(VENV)
	@$(BIN)/pip install $(LOCKED) uv
	@# A build that is installed, or lies in pip's find-links, comes before any download.
	@$(BIN)/pip install $(LOCKED) --no-deps --no-compile --no-index torch 2>/dev/null \
		|| $(BIN)/pip install $(LOCKED) --no-deps --no-compile $(addprefix --extra-index-url=,$(TORCH_INDEX)) torch
	@$(call install,--editable .)
	@touch $@

$(VENV)/installed: $(VENV)/libraries
	@echo "Installing the development tools."
	@$(call install,--editable '.[dev]')
	@touch $@

$(VENV)/compiled: $(VENV)/libraries
	@$(BIN)/python -P -m footfall.run.warm_up
	@touch $@

demo: $(VENV)/libraries
	$(BIN)/footfall demo
	$(BIN)/footfall demo --sites

test: install
	$(PYTEST) -m "not slow"

test-slow: install
	$(PYTEST) -m slow

# The quick tests, with each library at the oldest release that pyproject.toml allows.
test-lowest: .tools/lowest.txt
	$(MAKE) test VENV=.tools/lowest LOCK=$<

.tools/lowest.txt: pyproject.toml
	mkdir -p $(@D)
	sed -nE 's/.*"([a-z0-9-]+)>=([0-9.]+).*/\1==\2/p' $< | sort -u >$@

lint: $(VENV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	@# import-linter needs the package in one folder, as it is installed.
	@rm -rf .tools/imports && mkdir -p .tools/imports/footfall
	@ln -s "$$PWD"/src/footfall/* "$$PWD"/.typing/footfall/* .tools/imports/footfall
	PYTHONPATH=.tools/imports $(BIN)/lint-imports --no-cache --no-logo

# Brings the lock in line with pyproject.toml. ARGS=--upgrade moves every library to its newest release but PyTorch,
# which stays at the one that the shipped weights were tested with. It installs nothing: pyproject.toml may be ahead.
UV ?= $(BIN)/uv
lock:
	grep '^torch==' constraints.txt | $(UV) pip compile pyproject.toml --constraint - --quiet --all-extras --universal \
		--python-version 3.11 --no-annotate --custom-compile-command 'make lock' --output-file constraints.txt $(ARGS)

benchmark: install .tools/peers/installed
	$(BIN)/python benchmarks/accuracy.py $(DATA) --peers .tools/peers/bin/python $(ARGS)

.tools/peers/installed: benchmarks/peers.txt
	$(PYTHON) -m venv .tools/peers
	.tools/peers/bin/pip install --quiet $$(grep '^torch==' constraints.txt) --requirement $<
	touch $@
