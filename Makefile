SHELL := bash
.PHONY: run test lint

## Install what is missing, build, and serve.
run:
	@scripts/install-packages run
	cargo run --release --locked -- serve

## Install what the tests need, and run all of them.
test:
	@scripts/install-packages test
	cargo test --locked

## Formatting, clippy, rustdoc and shellcheck, with warnings denied.
lint:
	@scripts/install-packages lint
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	RUSTDOCFLAGS='-D warnings' cargo doc --locked --no-deps --document-private-items
	shellcheck .ci/run scripts/install-packages tests/gateway/support/{scratch-postgres,wordpress-up}
