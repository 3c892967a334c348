# The entry points are demo, test, bench, hosts and install. Each folder's rules are in its rules.mk.
PREFIX ?= /usr/local
CARGO ?= cargo
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Werror
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)

HEADERS := $(wildcard include/*.h include/*.hpp include/tenure/*.h)
LIBRARY := build/lib/libtenure.so.1
# For programs in a folder directly under build/.
HOST_CC = $(CC) -std=c11 $(WARNINGS) $(CFLAGS) -pthread
TENURE_CFLAGS := -Iinclude
TENURE_LIBS := -Lbuild/lib -ltenure -Wl,-rpath,'$$ORIGIN/../lib'

.PHONY: all clean test tools lint test-rust
.DELETE_ON_ERROR:

all: $(LIBRARY) build/lib/libtenure.a

target/release/libtenure.so target/release/libtenure.a &: Cargo.toml Cargo.lock build.rs tools/start-up/order.ld $(shell find src -name '*.rs')
	$(CARGO) build --release --locked
	@touch target/release/libtenure.so target/release/libtenure.a

$(LIBRARY): target/release/libtenure.so
	install -D $< $@
	ln -sf libtenure.so.1 build/lib/libtenure.so

build/lib/libtenure.a: target/release/libtenure.a
	install -D -m 644 $< $@

# A rules.mk adds its own to these.
TESTS := test-rust
TYPED_PYTHON :=

test: tools
	$(MAKE) --jobs=$(shell nproc) --output-sync lint $(TESTS)

tools:
	tools/install-tools

lint:
	$(CARGO) fmt --all --check
	$(CARGO) clippy --locked --workspace --all-targets -- -D warnings
	build/venv/bin/ruff check --no-cache .
	build/venv/bin/ruff format --no-cache --check .
	build/venv/bin/mypy --strict --cache-dir build/mypy $(TYPED_PYTHON)

test-rust:
	$(CARGO) test --locked --package tenure --package generate

clean:
	rm -rf build target

include $(wildcard */rules.mk hosts/*/rules.mk tools/*/rules.mk)
