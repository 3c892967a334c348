# What LuaRocks runs. It needs the whole repository. $TENURE_STATIC_LIBRARY names a libtenure.a that
# is already built; without it, cargo builds one.
ROOT := ../..
LIBRARY := $(or $(TENURE_STATIC_LIBRARY),$(ROOT)/target/release/libtenure.a)
include ../records/flags.mk

.PHONY: module install
module:
	$(if $(TENURE_STATIC_LIBRARY),,cd $(ROOT) && cargo build --release --locked --target-dir target)
	mkdir -p build
	$(CC) -std=c11 $(CFLAGS) $(MODULE_FLAGS) -I"$(LUA_INCDIR)" -I$(ROOT)/include -I../records \
		src/*.c ../records/*.c "$(LIBRARY)" -Wl,--strip-debug -o build/tenure.so

install:
	install -D build/tenure.so "$(LIBDIR)/tenure.so"
