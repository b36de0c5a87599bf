PYTHON ?= python3

# Pinned, since an unpinned torch may be a CUDA build of several gigabytes.
TORCH = torch==2.13.0

.PHONY: demo check scripts docs test bench papers deep

demo: .venv-demo/installed
	.venv-demo/bin/keysift demo

# Without PyTorch and PySpark, mypy cannot judge the code that is built on them. `make test` does.
NEEDS_HEAVY_TYPES = methods/nets/|methods/deep/(fine_tuning|onnx_export)|apps/spark/

check: export NUMBA_CACHE_DIR ?= $(CURDIR)/.venv-check/kernels
check: .venv-check/installed
	.venv-check/bin/ruff check
	.venv-check/bin/ruff format --check
	.venv-check/bin/lint-imports --no-cache
	.venv-check/bin/mypy --cache-dir .venv-check/mypy --follow-imports silent --exclude '$(NEEDS_HEAVY_TYPES)'
	.venv-check/bin/pytest --quick --numprocesses 2 --dist loadfile

# The types and the format of the labelling page's script.
scripts:
	@if command -v npm >/dev/null; then npm install --silent --no-audit --no-fund && npm run --silent check; \
	else echo "The page's script will not be checked. To check it: sudo apt-get install npm"; fi

# Any warning fails the build. Every page is read anew, or Sphinx would not repeat its warnings.
BUILD_SITE = sphinx-build --quiet --fail-on-warning --fresh-env --conf-dir tools/site . site

docs: .venv-docs/installed
	rm -rf site
	.venv-docs/bin/$(BUILD_SITE)
	@echo "Open site/index.html"

test: .venv-test/installed scripts
	@command -v chromium >/dev/null || command -v chromium-browser >/dev/null || \
		echo "The tests of the pages will be skipped. To run them: sudo apt-get install chromium"
	@command -v java >/dev/null || \
		echo "The tests of Spark will be skipped. To run them: sudo apt-get install default-jre-headless"
	.venv-test/bin/ruff check
	.venv-test/bin/ruff format --check
	.venv-test/bin/lint-imports --no-cache
	.venv-test/bin/mypy
	.venv-test/bin/$(BUILD_SITE)
	.venv-test/bin/pytest --numprocesses 2 --dist loadfile

# For example: make bench DATA=data ARGS="scores --keep .bench"
bench: $(if $(DATA),.venv-bench/installed)
	$(if $(DATA),,$(error Name the data folder, as in "make bench DATA=data". See benchmarks/README.md))
	.venv-bench/bin/python -m benchmarks "$(DATA)" -o benchmarks/results $(ARGS)

# Takes hours, and goes on where it stopped. See benchmarks/results/papers.md.
papers: $(if $(DATA),.venv-papers/installed)
	$(if $(DATA),,$(error Name the data folder, as in "make papers DATA=data". See benchmarks/README.md))
	.venv-papers/bin/python -m benchmarks.papers "$(DATA)" -o benchmarks/results $(ARGS)

# Takes hours on a CPU, and goes on where it stopped. See docs/method/encoders.md.
deep: $(if $(DATA),.venv-papers/installed)
	$(if $(DATA),,$(error Name the data folder, as in "make deep DATA=data". See benchmarks/README.md))
	.venv-papers/bin/python -m benchmarks.deep "$(DATA)" -o benchmarks/results $(ARGS)

.venv-test/installed .venv-papers/installed .venv-bench/installed: PINS = $(TORCH)
.venv-check/installed: EXTRA = [check,compare,parquet,serve]
.venv-test/installed: EXTRA = [check,test,docs,compare,nets,serve,spark]
.venv-docs/installed: EXTRA = [docs]
.venv-papers/installed: EXTRA = [bench,nets]
.venv-bench/installed: EXTRA = [bench,serve,spark]

.venv-%/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "keysift needs Python 3.11 or later. Name one, as in: make $* PYTHON=python3.12" >&2; exit 1; }
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check $(PINS) --editable ".$(EXTRA)"
	touch $@
