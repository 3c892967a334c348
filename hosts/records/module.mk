# What the rules of the Python and Lua modules share.
include hosts/records/flags.mk

RECORDS_INPUTS := $(wildcard hosts/records/*.[ch]) $(HEADERS) build/lib/libtenure.a
BUILD_MODULE = mkdir -p $(@D) && $(HOST_CC) $(MODULE_FLAGS) $(TENURE_CFLAGS) -Ihosts/records \
	$(filter %.c %.a,$^) -o $@
WITH_BUILT_LIBRARY := TENURE_STATIC_LIBRARY="$(CURDIR)/build/lib/libtenure.a"
