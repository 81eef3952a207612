# The first Python on PATH that every dependency has wheels for, or else any, so that the check can say why not.
PYTHON ?= $(shell for name in python3 python3.13 python3.12 python3.11; do \
	$$name scripts/check_machine.py >/dev/null 2>&1 && echo $$name && exit; done; echo python3)
BIN = .venv/bin
PINS = $$($(BIN)/python scripts/check_machine.py)
# Two workers with several threads each would spend most of their time waiting for one another.
PYTEST = OMP_NUM_THREADS=1 PYTHONPATH="$(CURDIR)/tests/startup" $(BIN)/pytest -n 2 --dist loadfile

.PHONY: lab test test-core lint wheel reference notebooks pictures results

lab: .venv/.ready
	$(BIN)/workbench lab

test: .venv/.tested
	$(PYTEST)

test-core: .venv/.tested
	$(PYTEST) tests/test_core.py tests/corpora tests/features \
		tests/analysis/test_analysis.py tests/analysis/test_why.py tests/storage/test_identity.py

lint: .venv/.tested
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel:
	$(PYTHON) scripts/check_wheel.py

reference: .venv/.tested
	$(BIN)/pdoc --docformat numpy --no-show-source --no-search --output-directory build/reference workbench

pictures: .venv/.tested
	WORKBENCH_DATA="$(abspath $(WORKBENCH_DATA))" $(BIN)/python scripts/draw_pictures.py

# Execute the notebooks on the real reviews, and keep their static outputs for committing.
notebooks: .venv/.tested
	WORKBENCH_DATA="$(abspath $(WORKBENCH_DATA))" $(BIN)/python scripts/publish_notebooks.py

# Run every study, which takes hours and resumes, and store its scores in the package.
results: .venv/.tested
	$(BIN)/python -m scripts.store_results
	$(BIN)/python -m scripts.store_advice

.venv/.ready: pyproject.toml constraints.txt
	@$(PYTHON) scripts/check_machine.py >/dev/null
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --no-compile $(PINS) -e ".[pretrained]"
	touch $@

.venv/.tested: .venv/.ready
	$(BIN)/pip install --no-compile $(PINS) -e ".[dev,dask,pretrained]"
	touch $@
