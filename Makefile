PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
FLOORS ?= $(VENV)-floors
PYTEST_OPTIONS ?= -n auto

.PHONY: demo test test-floors lint clean

# The example has one dose that is not identifiable, for which `check` exits with 1.
demo: $(VENV)/.demo
	$(BIN)/posverify identify napkin
	$(BIN)/posverify compare "adj(X; Z1)" "adj(X; Z2)" --graph fig2a || [ $$? -eq 1 ]
	$(BIN)/posverify counterexample frontdoor "P(Y=1 | do(X=0))" --given "P(X) > 0" || [ $$? -eq 1 ]
	$(BIN)/posverify check examples/study.dagitty --data examples/study.csv --report demo.html || [ $$? -eq 1 ]
	@echo; echo "The report is in demo.html."

test: $(VENV)/.test
	$(BIN)/python -m pytest $(PYTEST_OPTIONS)

# The tests again, with each requirement at the oldest version that pyproject.toml allows.
test-floors: $(FLOORS)/.installed
	$(FLOORS)/bin/python -m pytest $(PYTEST_OPTIONS)

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

clean:
	rm -rf $(VENV) $(FLOORS) demo.html

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.demo: EXTRAS :=
$(VENV)/.test: EXTRAS := [test]
$(VENV)/.lint: EXTRAS := [test,lint]
$(VENV)/.demo $(VENV)/.test $(VENV)/.lint: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".$(EXTRAS)"
	touch $@

$(FLOORS)/.installed: pyproject.toml
	$(PYTHON) -m venv $(FLOORS)
	grep -oE '"[^" ]+>=[0-9][^" ]*"' $< | sed -E 's/"|\[.*\]//g; s/>=/==/' > $(FLOORS)/floors.txt
	$(FLOORS)/bin/python -m pip install --quiet --constraint $(FLOORS)/floors.txt --editable ".[test]"
	touch $@
