PYTHON ?= python3
BIN = .venv/bin

.PHONY: lab test lint wheel notebooks results

lab: .venv/.ready
	$(BIN)/workbench lab

test: .venv/.tested
	$(BIN)/pytest -n 2 --dist loadfile

lint: .venv/.tested
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel: .venv/.tested
	$(BIN)/python scripts/check_wheel.py

# Execute the notebooks on the real reviews, and keep their static outputs for committing.
notebooks: .venv/.tested
	WORKBENCH_DATA="$(abspath $(WORKBENCH_DATA))" $(BIN)/python scripts/publish_notebooks.py

# Run every study, which takes hours and resumes, and store its scores in the package.
results: .venv/.tested
	$(BIN)/python scripts/store_results.py
	$(BIN)/workbench figures --only 09-ladder --size slide && cp figures/09-ladder.svg docs/ladder.svg

.venv/.ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -c constraints.txt -e .
	touch $@

.venv/.tested: .venv/.ready
	$(BIN)/pip install -c constraints.txt -e ".[dev,dask,pretrained]"
	touch $@
