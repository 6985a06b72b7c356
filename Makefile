# `make book` and `make test` each set up all that they need. docs/testing.md lists the steps.

PYTHON ?= python3
# Where the CPU build of torch is listed. `make TORCH_LINKS= ...` takes the CUDA build instead.
TORCH_LINKS ?= https://download.pytorch.org/whl/cpu/torch/
JOBS ?= 2

BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)
export OMP_NUM_THREADS := 1
export MKL_NUM_THREADS := 1
export OPENBLAS_NUM_THREADS := 1
export BNN_TUTORIAL_PROGRESS := 0

PYTEST := "$(BIN)/python" -m pytest -q -n $(JOBS)

.PHONY: book lab test lint unit chapters browser system clean
.NOTPARALLEL:

book: .venv/book.stamp
	"$(BIN)/jupyter-book" build . --warningiserror --keep-going
	@echo "The book is at file://$(CURDIR)/_build/html/index.html"

lab: .venv/book.stamp
	binder/start jupyter lab

test: lint unit chapters book browser

lint: .venv/dev.stamp node_modules/.package-lock.json
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	npm run --silent lint

unit: .venv/dev.stamp system
	$(PYTEST) tests bnn_tutorial --doctest-modules --ignore tests/browser

# nbval collects only .ipynb files.
chapters: .venv/dev.stamp
	rm -rf _build/notebooks && mkdir -p _build/notebooks
	for page in $$(grep -rl --include='*.md' '^kernelspec:' book); do \
	    "$(BIN)/jupytext" --quiet --output _build/notebooks/$$(basename $$page .md).ipynb $$page \
	    || exit 1; done
	$(PYTEST) --nbval-lax --nbval-current-env --dist loadfile _build/notebooks/*.ipynb

browser: .venv/dev.stamp node_modules/.package-lock.json book
	$(PYTEST) tests/browser

system:
	@bash tools/system.sh

clean:
	rm -rf _build

.venv/book.stamp: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
	    "The book needs Python 3.11 or newer. Name one: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	"$(BIN)/python" -m pip install --quiet --no-deps --retries 1 \
	    $(if $(TORCH_LINKS),--find-links $(TORCH_LINKS)) "$$(grep '^torch==' requirements.txt)"
	"$(BIN)/python" -m pip install --quiet -r requirements.txt
	touch $@

.venv/dev.stamp: .venv/book.stamp requirements-dev.txt
	"$(BIN)/python" -m pip install --quiet -r requirements-dev.txt
	touch $@

node_modules/.package-lock.json: package-lock.json | system
	npm ci --no-audit --no-fund
