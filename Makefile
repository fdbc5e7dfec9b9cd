# Every target sets up what it needs in .venv.
PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: demo test quick-test lint docs experiment bench dev

demo: .venv/.core  ## tune, combine and test on the sample; needs no torch
	$(BIN)/combiner demo

test: .venv/.dev
	$(BIN)/python -m pytest -n auto --dist loadfile

quick-test: .venv/.dev  ## without the slow tests, downloads and real data
	COMBINER_DATA= $(BIN)/python -m pytest -n auto --dist loadfile -m "not slow and not hub"

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.dev  ## the manual as a site; `.venv/bin/mkdocs serve` shows it
	$(BIN)/mkdocs build --strict

experiment: .venv/.dev  ## the paper's whole pipeline on a synthetic corpus
	$(BIN)/combiner run configs/demo.toml -o runs/demo

bench: .venv/.bench  ## needs COMBINER_DATA; BENCH passes options such as --moses DIR
	$(BIN)/python -m benchmarks.speed $(BENCH)

dev: .venv/.dev

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.core: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) -e .
	touch $@

.venv/.dev: .venv/.core
	$(PIP) -e '.[arabic,cluster,embedding,llm,dev,docs]'
	touch $@

.venv/.bench: .venv/.dev
	$(PIP) -e '.[bench]'
	touch $@
