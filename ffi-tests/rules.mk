# FILTER=text runs only the tests whose names contain it, such as barriers:: or /serial/stress.
.PHONY: test-ffi
TESTS += test-ffi
test-ffi: $(LIBRARY)
	$(CARGO) test --quiet --locked --package ffi-tests -- $(FILTER)

# SEED=n runs that one trial, and with SOAK_MINUTES runs it over and over.
.PHONY: soak
SOAK_MINUTES ?= $(if $(SEED),0,30)
soak: build/soak/soak
	TENURE_SOAK_MINUTES=$(SOAK_MINUTES) TENURE_SOAK_SEED=$(SEED) $< random_options_lose_no_object

build/soak/soak: $(wildcard ffi-tests/soak/* ffi-tests/harness/*) $(HEADERS) $(LIBRARY)
	@mkdir -p $(@D)
	$(HOST_CC) -D_GNU_SOURCE $(TENURE_CFLAGS) -Iffi-tests/harness $(filter %.c,$^) $(TENURE_LIBS) -o $@

include ffi-tests/variants.mk
