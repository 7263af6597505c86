SHELL := bash
.PHONY: run test faults lint check-release check-install bench bench-gateway bench-baseline bench-secrets

## Install what is missing, build, and serve.
run:
	@scripts/install-packages run
	cargo run --release --locked -- serve

## Install what the tests need, and run them.
test: target/provider/node_modules target/clients/installed target/clients/checkers/installed
	@scripts/install-packages test
	cargo test --locked

## The long form of the fault test: 10,000 drafts, while processes die and destinations misbehave.
faults:
	@scripts/install-packages test
	PUBGATE_TEST_DRAFTS=10000 cargo test --locked --test gateway -- --nocapture faults::

## Formatters, linters and type checkers, with warnings denied.
lint: target/python/bin/mypy target/clients/installed target/python/baseline
	@scripts/install-packages lint
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	RUSTDOCFLAGS='-D warnings' cargo doc --locked --no-deps --document-private-items
	shellcheck .ci/run scripts/* benches/secrets/build-benign-corpus models/{names,claims}/train tests/gateway/support/{scratch-postgres,wordpress-up}
	target/python/bin/ruff format --check --config benches/pyproject.toml benches models examples tests/clients
	target/python/bin/ruff check --config benches/pyproject.toml benches models examples tests/clients
	target/python/bin/mypy --config-file benches/pyproject.toml benches/secrets models
	target/python/bin/mypy --config-file benches/pyproject.toml benches/baseline
	target/python/bin/mypy --config-file benches/pyproject.toml --python-executable target/clients/python/bin/python examples

## Licences and bans, the example alerts, and the move to a newer Postgres. Needs Debian and micromamba.
check-release: target/promtool
	target/promtool check rules config/prometheus/alerts.yml
	target/promtool test rules config/prometheus/alerts.test.yml
	scripts/check-with-conda-tools

## Install from a package archive and from git, and run the manual's first page with each.
check-install:
	@scripts/install-packages test
	scripts/check-install

## All benchmarks but the soak. docs/performance.md has the results.
bench:
	$(MAKE) bench-baseline
	$(MAKE) bench-gateway
	$(MAKE) bench-secrets

## Beside the pipeline that a team would write for itself.
bench-baseline: target/python/baseline
	@scripts/install-packages run
	cargo build --release --locked
	for run in 1 2 3 4 5; do target/python/bin/python -B benches/baseline/compare.py target/release/pubgate; done

## Each interface. PARTS picks from: load roles doors hook stored soak.
bench-gateway:
	@scripts/install-packages run
	cargo bench --locked --bench gateway -- $(PARTS)

## The secret scanner, beside kingfisher. The corpus comes from Debian 12's packages.
bench-secrets: target/python/bin/mypy target/benign
	target/python/bin/pip install --quiet kingfisher-secret-scanner==1.5.0
	cargo build --release --locked
	target/python/bin/python benches/secrets/compare.py target/release/pubgate target/benign/corpus

target/python/baseline: benches/baseline/requirements.txt target/python/bin/mypy
	target/python/bin/pip install --quiet --disable-pip-version-check -r $<
	touch $@

# Unpacked, since installing the package would start a Prometheus server.
target/promtool:
	mkdir -p target/prometheus
	cd target/prometheus && { apt-get download -qq prometheus || { apt-get update -qq && apt-get download -qq prometheus; }; } && dpkg -x prometheus_*.deb .
	mv target/prometheus/usr/bin/promtool $@
	rm -r target/prometheus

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
