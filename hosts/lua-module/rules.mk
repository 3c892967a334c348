include hosts/records/module.mk

.PHONY: test-lua-module
TESTS += test-lua-module

bench-programs: build/lua/tenure.so

build/lua/tenure.so: $(wildcard hosts/lua-module/src/*) $(RECORDS_INPUTS)
	$(BUILD_MODULE) $(shell pkg-config --cflags lua5.4)

test-lua-module: build/lua/tenure.so
	@LUA_CPATH_5_4='build/lua/?.so' hosts/records/on-every-collector lua5.4 hosts/lua-module/tests/run.lua
	@$(WITH_BUILT_LIBRARY) hosts/lua-module/test-rock.sh
