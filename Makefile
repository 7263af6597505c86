SHELL := bash
.PHONY: run test faults lint bench bench-stored bench-hook

## Install what is missing, build, and serve.
run:
	@scripts/install-packages run
	cargo run --release --locked -- serve

## Install what the tests need, and run all of them.
test: target/provider/node_modules target/clients/installed target/clients/checkers/installed
	@scripts/install-packages test
	cargo test --locked

## The long form of the fault test: 10,000 drafts, while processes die and destinations misbehave.
faults:
	@scripts/install-packages test
	PUBGATE_TEST_DRAFTS=10000 cargo test --locked --test gateway -- --nocapture faults::

## Formatters, linters and type checkers, with warnings denied.
lint: target/python/bin/mypy target/clients/installed
	@scripts/install-packages lint
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	RUSTDOCFLAGS='-D warnings' cargo doc --locked --no-deps --document-private-items
	shellcheck .ci/run scripts/install-packages benches/secrets/build-benign-corpus models/{names,claims}/train tests/gateway/support/{scratch-postgres,wordpress-up}
	target/python/bin/ruff format --check --config benches/pyproject.toml benches models examples tests/clients
	target/python/bin/ruff check --config benches/pyproject.toml benches models examples tests/clients
	target/python/bin/mypy --config-file benches/pyproject.toml benches models
	target/python/bin/mypy --config-file benches/pyproject.toml --python-executable target/clients/python/bin/python examples

## The secret scanner's figures, beside kingfisher. The corpus comes from Debian 12's packages.
bench: target/python/bin/mypy target/benign
	target/python/bin/pip install --quiet kingfisher-secret-scanner==1.5.0
	cargo build --release --locked
	target/python/bin/python benches/secrets/compare.py target/release/pubgate target/benign/corpus

## The pages, exports, searches and the audit trail, with a million drafts stored.
bench-stored:
	@scripts/install-packages run
	cargo bench --locked --bench stored

## What the hook adds to a tool call.
bench-hook:
	@scripts/install-packages run
	cargo bench --locked --bench hook

target/python/bin/mypy:
	@scripts/install-packages lint
	python3 -m venv target/python
	target/python/bin/pip install --quiet ruff==0.17.8 mypy==2.5.0

# The OpenID provider that the tests sign in at.
target/provider/node_modules: $(wildcard tests/gateway/support/provider/package*.json)
	@scripts/install-packages test
	mkdir -p $(@D)
	cp $^ $(@D)
	cd $(@D) && npm ci --ignore-scripts --no-audit --no-fund --no-update-notifier

# The real clients that the tests point at the gateway.
target/clients/installed: tests/clients/requirements.txt tests/clients/package.json
	@scripts/install-packages test
	python3 -m venv $(@D)/python
	$(@D)/python/bin/python -m pip install --quiet --disable-pip-version-check -r tests/clients/requirements.txt
	cp tests/clients/package.json $(@D)
	cd $(@D) && npm install --ignore-scripts --no-audit --no-fund --no-update-notifier
	touch $@

# Apart from the clients, since Semgrep pins its own MCP library.
target/clients/checkers/installed: tests/clients/checkers.txt
	@scripts/install-packages test
	python3 -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --disable-pip-version-check -r $<
	touch $@

target/benign:
	benches/secrets/build-benign-corpus $@.part
	mv $@.part $@
