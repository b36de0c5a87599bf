PYTHON ?= python3

.PHONY: demo test bench

demo: .venv-demo/installed
	.venv-demo/bin/keysift demo

test: .venv-test/installed
	.venv-test/bin/ruff check
	.venv-test/bin/ruff format --check
	.venv-test/bin/mypy
	.venv-test/bin/pytest

# For example: make bench DATA=data ARGS="accuracy --sets imdb"
bench: $(if $(DATA),.venv-bench/installed)
	$(if $(DATA),,$(error Name the data folder, as in "make bench DATA=data". See docs/benchmarks.md))
	.venv-bench/bin/python -m benchmarks "$(DATA)" $(ARGS)

.venv-test/installed: EXTRA = [test]
.venv-bench/installed: EXTRA = [bench]

.venv-%/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "keysift needs Python 3.11 or later. Name one, as in: make $* PYTHON=python3.12" >&2; exit 1; }
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --editable ".$(EXTRA)"
	touch $@
