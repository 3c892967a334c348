.PHONY: test-models
TESTS += test-models
test-models:
	$(CARGO) test --quiet --locked --package models -- $(FILTER)
