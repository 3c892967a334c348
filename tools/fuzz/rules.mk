# Each target starts from its seeds, if it has any, and from what earlier runs left in build/fuzz.
FUZZ_TARGETS := $(patsubst tools/fuzz/targets/%.rs,fuzz-%,$(wildcard tools/fuzz/targets/*.rs))
FUZZ_SECONDS ?= 60
.PHONY: fuzz $(FUZZ_TARGETS)
fuzz: $(FUZZ_TARGETS)

.PHONY: lint-fuzz
TESTS += lint-fuzz
lint-fuzz:
	$(CARGO) fmt --manifest-path tools/fuzz/Cargo.toml --check
	$(CARGO) clippy --manifest-path tools/fuzz/Cargo.toml --target-dir target --locked \
		--no-default-features -- -D warnings

$(FUZZ_TARGETS): fuzz-%:
	$(call need,$(CARGO) fuzz --version,cargo-fuzz: run cargo install cargo-fuzz)
	@mkdir -p build/fuzz/$*
	$(CARGO) fuzz run --fuzz-dir tools/fuzz --target-dir target/fuzz --sanitizer none \
		--codegen-units 16 $* build/fuzz/$* $(wildcard tools/fuzz/seeds/$*) -- \
		-max_total_time=$(FUZZ_SECONDS) -timeout=20 -close_fd_mask=1 -artifact_prefix=build/fuzz/$*-
