# The first Python on PATH that every dependency has wheels for, or else any, so that the check can say why not.
PYTHON ?= $(shell for name in python3 python3.13 python3.12 python3.11; do \
	$$name scripts/check_machine.py >/dev/null 2>&1 && echo $$name && exit; done; echo python3)
BIN = .venv/bin
PINS = $$($(BIN)/python scripts/check_machine.py)
# Two workers with several threads each would spend most of their time waiting for one another.
PYTEST = OMP_NUM_THREADS=1 PYTHONPATH="$(CURDIR)/tests/startup" $(BIN)/pytest -n 2 --dist loadfile

.PHONY: lab test test-core test-colab lint wheel reference notebooks pictures results

lab: .venv/.ready
	$(BIN)/workbench lab

test: .venv/.tested
	$(PYTEST)

test-core: .venv/.tested
	$(PYTEST) tests/test_core.py tests/corpora tests/features \
		tests/analysis/test_analysis.py tests/analysis/test_why.py tests/storage/test_identity.py

# The widgets of the paper's notebooks, under the kernel and the ipywidgets that Colab has.
test-colab: .venv/.tested
	$(BIN)/pip install --quiet --upgrade --no-deps --target .venv/colab \
		ipykernel==6.17.1 ipython==7.34.0 ipywidgets==7.7.1 ipython_genutils backcall decorator pickleshare
	OMP_NUM_THREADS=1 PYTHONPATH="$(CURDIR)/.venv/colab" $(BIN)/pytest -n 2 --dist loadfile \
		tests/test_notebooks.py tests/widgets/test_controls.py -k "synthetic_pair and paper or controls and not browser"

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
	WORKBENCH_DATA="$(abspath $(WORKBENCH_DATA))" $(BIN)/python -m scripts.draw_pictures

# Execute the notebooks on the real reviews, and keep their static outputs for committing.
notebooks: .venv/.tested
	WORKBENCH_DATA="$(abspath $(WORKBENCH_DATA))" $(BIN)/python -m scripts.publish_notebooks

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
