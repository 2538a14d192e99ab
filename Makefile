PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

# A variable's value as one shell word, whatever characters it holds.
quote = '$(subst ','\'',$(value $(1)))'
option = $(if $(value $(2)),$(1) $(call quote,$(2)))
TABLE_OPTIONS = $(call option,--data-root,DATA) $(call option,--budget,BUDGET) \
	$(call option,--seeds,SEEDS) $(call option,--encoder,ENCODER) $(call option,--out,OUT) $(ARGS)

.PHONY: help install table1-digit report publish ui test lint gate test-real-data

help:
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "%-16s %s\n", $$1, $$2}' Makefile

install: $(INSTALLED) ## Make .venv and install fedshift into it. Other targets do so as needed

table1-digit: $(INSTALLED) ## FedPTE's Table 1. Takes DATA=, BUDGET=, SEEDS=, ENCODER=, OUT=, ARGS=
	@$(BIN)/fedshift table fedpte-1 $(TABLE_OPTIONS)

report: $(INSTALLED) ## Render every table again from its records
	@$(BIN)/fedshift report $(call option,--out,OUT)

publish: $(INSTALLED) ## Copy tables and their records into results/. Takes TABLES=
	@$(BIN)/fedshift publish $(or $(TABLES),fedpte-1) $(call option,--out,OUT)

ui: $(INSTALLED) ## Browse the runs in MLflow. Takes PORT=
	@$(BIN)/fedshift ui $(call option,--out,OUT) $(call option,--port,PORT)

test: $(INSTALLED) ## Run the tests. They need no network and no data
	$(BIN)/pytest -q -n 2 $(ARGS)

lint: $(INSTALLED) ## Run ruff, mypy and import-linter
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

gate: $(INSTALLED) ## Check that every method still learns the built-in digits
	$(BIN)/pytest -q -m gate

test-real-data: $(INSTALLED) ## Run the checks on real digits. Needs DATA=
	FEDSHIFT_REAL_DATA=$(call quote,DATA) $(BIN)/pytest -q -m real_data

$(INSTALLED): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "fedshift needs Python 3.11 or newer. Set PYTHON=.")'
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --editable '.[dev]'
	touch $@
