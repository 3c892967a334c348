.PHONY: test-tool
TESTS += test-tool
TOOL_CARGO_FLAGS := --locked --profile tool --package tenure-cli

build/bin/tenure: Cargo.toml Cargo.lock tools/tenure/Cargo.toml $(shell find tools/tenure/src -type f)
	$(CARGO) build $(TOOL_CARGO_FLAGS)
	install -D target/tool/tenure $@

build/tool/host: tools/tenure/tests/host.c $(HEADERS) | $(LIBRARY)
	@mkdir -p $(@D)
	$(HOST_CC) $(TENURE_CFLAGS) $< $(TENURE_LIBS) -o $@

test-tool: build/tool/host $(LIBRARY)
	$(CARGO) test --quiet $(TOOL_CARGO_FLAGS) -- $(FILTER)
