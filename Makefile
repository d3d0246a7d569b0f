PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
SOURCES := Cargo.toml Cargo.lock pyproject.toml $(shell find rust/src -name '*.rs')
PARALLEL := --numprocesses auto --maxprocesses 8 --dist worksteal
# On Linux, Zig links the wheel against an old glibc, so that it installs on any cluster.
PORTABLE := $(if $(filter Linux,$(shell uname)),--zig --compatibility manylinux2014)
export VIRTUAL_ENV := $(CURDIR)/.venv

.PHONY: demo test lint format docs dist test-dist test-lowest bench

demo: .venv/built
	$(BIN)/gpmark run parity-5 --seed 1

test: .venv/dev .venv/built
	cargo test --locked
	$(BIN)/pytest $(PARALLEL)

lint: .venv/dev .venv/built
	cargo fmt --check
	PYO3_PYTHON=$(BIN)/python cargo clippy --locked --all-targets --all-features -- -D warnings
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest gpmark._core

format: .venv/dev
	cargo fmt
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

# The pages are copied in the repository's layout, so that one link works both there and on the site.
docs: .venv/docs .venv/built
	rm -rf build/pages && mkdir -p build/pages
	cp -R README.md CHANGELOG.md LICENSE docs examples build/pages
	$(BIN)/zensical build --clean

dist: | $(BIN)/maturin
	rm -rf dist
	$(if $(PORTABLE),$(BIN)/pip install --quiet 'ziglang~=0.17.1')
	PATH="$(BIN):$$PATH" $(BIN)/maturin build $(PORTABLE) --out dist
	$(BIN)/maturin sdist --out dist

test-dist: .venv/dev dist
	$(BIN)/pytest .ci/test_dist.py

# The Python tests, on the wheel and the lowest versions that pyproject.toml allows.
test-lowest: VIRTUAL_ENV := $(CURDIR)/.venv/lowest
test-lowest: dist
	$(BIN)/pip install --quiet uv
	$(BIN)/uv venv --clear --python $(BIN)/python $(VIRTUAL_ENV)
	$(BIN)/uv pip install --resolution lowest-direct -r pyproject.toml --extra cluster
	$(BIN)/uv pip install deap pytest pytest-xdist
	$(BIN)/uv pip install --no-deps gplearn dist/*.whl
	$(VIRTUAL_ENV)/bin/pytest $(PARALLEL)

bench: .venv/bench .venv/built
	$(BIN)/python benches/scaling.py
	$(BIN)/python benches/peers.py $(if $(DATA),"$(DATA)")

$(BIN)/maturin:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet 'maturin>=1.9,<2'

.venv/built: $(SOURCES) | $(BIN)/maturin
	$(BIN)/maturin develop
	touch $@

.venv/dev .venv/bench .venv/docs: pyproject.toml | $(BIN)/maturin
	$(BIN)/maturin develop --extras $(@F)
	touch $@
