# FILTER=text runs only the tests whose names contain it, such as barriers:: or /serial/stress.
.PHONY: test-ffi
TESTS += test-ffi
test-ffi: $(LIBRARY)
	$(CARGO) test --quiet --locked --package ffi-tests -- $(FILTER)
