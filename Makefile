PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --disable-pip-version-check --constraint constraints.txt
PYTEST := env OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadgroup --no-loadscope-reorder

.PHONY: install run test test-postgres test-slow lint format translations pins

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Counterscope needs Python 3.11 or newer: make PYTHON=python3.11 …")'
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(PIP) $(PIP_ARGS) --editable ".[models,dev]"
	@touch $@

# For example: make run ARGS="--port 8080"
run: install
	@exec $(BIN)/counterscope serve --demo $(ARGS)

test: install
	$(PYTEST) $(ARGS)

test-postgres: install
	$(BIN)/python -m tests.on_postgres $(PYTEST) --database-only $(ARGS)

test-slow: install
	$(PYTEST) --dist load -m slow $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	DJANGO_SETTINGS_MODULE=tests.settings PYTHONPATH=. $(BIN)/counterscope makemigrations --check --dry-run

format: install
	$(BIN)/ruff check --fix --exit-zero .
	$(BIN)/ruff format .

# Adds newly marked strings to the catalogues, drops stale ones, and compiles them.
translations: install
	DJANGO_SETTINGS_MODULE=tests.settings $(BIN)/python -m tests.catalogues

# Pins what is installed. A local suffix such as +cpu is dropped, so that each platform finds its own build.
pins:
	{ echo "# Exact versions of everything that \`make install\` installs; \`make pins\` writes it."; \
	  $(BIN)/python -m pip freeze --exclude-editable | sed 's/+.*//'; } > constraints.txt
