# Each target sets up what it needs. The work itself is done by the hpolab command.

VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
BIN := .venv/bin
ENV := .venv/installed

quoted = '$(subst ','\'',$(1))'
option = $(if $(2),$(1) $(call quoted,$(2)))
each = $(foreach word,$(2),$(call option,$(1),$(word)))
switch = $(if $(filter-out 0,$(2)),$(1))
is_right = $(1) --version 2>/dev/null | grep -qF 'Python $(VERSION).'
# NOTEBOOK is a list of names, or one path that may have spaces in it.
NOTEBOOKS = $(if $(filter 1,$(words $(filter %.ipynb,$(NOTEBOOK)))),$(call option,--notebook,$(NOTEBOOK)),$(call each,--notebook,$(NOTEBOOK)))
WHICH = $(call option,--profile,$(PROFILE)) $(NOTEBOOKS)
WHERE = $(call option,--scheduler,$(SCHEDULER)) $(call option,--workers,$(WORKERS))

.PHONY: help env reproduce records reports audit landscape lab test browser-test lint benchmark lock

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  make %-12s %s\n", $$1, $$2}' $(MAKEFILE_LIST)
	@echo "Options: PROFILE=check|quick|paper  NOTEBOOK=01  SET='budget=30'  FRESH=1  WORKERS=4  SCHEDULER=tcp://..."

env: $(ENV) ## Build .venv from requirements.lock

$(ENV): requirements.lock pyproject.toml .python-version
	@$(call is_right,$(PYTHON)) || { echo "hpolab needs Python $(VERSION). Name it with: make PYTHON=/path/to/python" >&2; exit 1; }
	@test -x $(BIN)/pip && $(call is_right,$(BIN)/python) || $(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint requirements.lock uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode -r requirements.lock -e .
	@touch $@

reproduce: $(ENV) ## Run the notebooks, and render reports/<profile>/index.html
	@$(BIN)/hpolab reproduce $(WHICH) $(WHERE) $(call each,--set,$(SET)) $(call switch,--fresh,$(FRESH))

records: $(ENV) ## Train what the paper profile's records lack, and pack it into data/records
	@$(BIN)/hpolab records $(WHICH) $(WHERE)

reports: $(ENV) ## Redraw reports/paper from the records, without raw data
	@$(BIN)/hpolab reports $(WHICH)

audit: $(ENV) ## Train the winners and a sample of the records again, and compare
	@$(BIN)/hpolab audit $(WHICH) $(WHERE) $(call switch,--adopt,$(ADOPT))

landscape: $(ENV) ## Score all 1,445,850 forests, into data/records or OUT=file.parquet
	@$(BIN)/hpolab landscape $(WHERE) $(call option,--out,$(OUT))

lab: $(ENV) ## Open the notebooks in JupyterLab
	@$(BIN)/hpolab lab

test: $(ENV) ## Run the tests
	$(BIN)/pytest --numprocesses 2 --dist worksteal

browser-test: $(ENV) ## Open every page in Chromium; PAGES=reports/check names other folders than reports/paper
	@$(BIN)/uv pip install --quiet --python $(BIN)/python --constraint requirements.lock -r pyproject.toml --extra browser
	HPOLAB_PAGES=$(call quoted,$(PAGES)) $(BIN)/pytest --numprocesses 2 tests/browser

lint: $(ENV) ## Run ruff on all code, and strict mypy and import-linter on the source
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

benchmark: $(ENV) ## Measure speed beside plain scripts; ONLY=mlp picks one part
	@$(BIN)/uv pip install --quiet --python $(BIN)/python --constraint requirements.lock -r pyproject.toml --extra benchmark
	@$(BIN)/python -m benchmarks $(foreach word,$(ONLY),$(call quoted,$(word)))

lock: ## Update requirements.lock after a change to pyproject.toml
	@test -x $(BIN)/uv || $(MAKE) env
	$(BIN)/uv pip compile --quiet pyproject.toml --extra lab --extra dev --universal --python-version $(VERSION) \
		--no-header --no-annotate --output-file requirements.lock
