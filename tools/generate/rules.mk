.PHONY: generate record-abi test-interface
TESTS += test-interface
TYPED_PYTHON += tools/generate/interface
INTERFACE = CC='$(CC)' PYTHONPATH=tools/generate python3 -B

# Writes include/tenure/abi.h, docs/options.md and docs/api.md. It fails if the ABI breaks a record.
generate:
	$(CARGO) run --quiet --package generate
	$(INTERFACE) -m interface page

# Records the ABI of a new minor version. It never replaces a record.
record-abi: generate
	$(INTERFACE) -m interface record

test-interface:
	$(INTERFACE) -m unittest --quiet interface_tests
