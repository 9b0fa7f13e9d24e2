PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint clean

# The example has one dose that is not identifiable, for which `check` exits with 1.
demo: $(VENV)/.demo
	$(BIN)/posverify identify napkin
	$(BIN)/posverify compare "adj(X; Z1)" "adj(X; Z2)" --graph fig2a || [ $$? -eq 1 ]
	$(BIN)/posverify counterexample frontdoor "P(Y=1 | do(X=0))" --given "P(X) > 0" || [ $$? -eq 1 ]
	$(BIN)/posverify check examples/study.dagitty --data examples/study.csv --report demo.html || [ $$? -eq 1 ]
	@echo; echo "The report is in demo.html."

test: $(VENV)/.test
	$(BIN)/python -m pytest -n auto

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

clean:
	rm -rf $(VENV) demo.html

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.demo: EXTRAS :=
$(VENV)/.test: EXTRAS := [test]
$(VENV)/.lint: EXTRAS := [test,lint]
$(VENV)/.demo $(VENV)/.test $(VENV)/.lint: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".$(EXTRAS)"
	touch $@
