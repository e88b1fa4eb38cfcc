PYTHON ?= python3
# More arguments for pytest: make test-python PYTEST="tests/python -k scan"
PYTEST ?=

VENV := .venv
RELEASE_VENV := .cache/release-venv
PACKAGE := bindings-python/python
SHARED_SUFFIX := $(if $(filter Darwin,$(shell uname -s)),dylib,so)
REQUIREMENTS := $(wildcard tests/requirements*.txt tests/*/requirements.txt)
DEMO_MODULES := argparse asyncio collections csv email functools http io json logging os pathlib \
	re shutil socket subprocess sys tempfile threading time typing unittest warnings zipfile

.PHONY: python release-python test-python test-install test-install-python lint-python format-python
test: test-python
test-install: test-install-python
lint: lint-python
format: format-python

$(VENV)/installed: $(REQUIREMENTS)
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check $(REQUIREMENTS:%=-r %)
	touch $@

# Makes `import widerow` in .venv find the checkout and its debug build.
python: $(VENV)/installed build
	ln -sf ../../../target/debug/libwiderow_python.$(SHARED_SUFFIX) $(PACKAGE)/widerow/_native.abi3.so
	for site in $(VENV)/lib/python*/site-packages; do echo "$(CURDIR)/$(PACKAGE)" > $$site/widerow.pth; done

# Installs the release wheel, as a user would, into an environment of its own.
release-python:
	$(PYTHON) -m venv $(RELEASE_VENV)
	$(RELEASE_VENV)/bin/pip install --disable-pip-version-check . happybase

demo: release-python
	mkdir -p .cache/pages
	cd .cache/pages && $(CURDIR)/$(RELEASE_VENV)/bin/python -m pydoc -w $(DEMO_MODULES) > /dev/null
	$(RELEASE_VENV)/bin/python examples/python/webtable.py .cache/pages https://docs.example.org/os.html

test-python: python
	$(VENV)/bin/python -m pytest $(PYTEST)

test-install-python: $(VENV)/installed
	$(VENV)/bin/python -m pytest -o addopts=-ra --timeout=3600 tests/install/check_python.py

lint-python: $(VENV)/installed
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/ruff check
	$(VENV)/bin/mypy

format-python: $(VENV)/installed
	$(VENV)/bin/ruff check --fix-only
	$(VENV)/bin/ruff format
