# Lua's sources come from the lua-src crate, and are compiled as they are: once with port.h in
# front, and once alone as the yardstick. Its libraries and the driver are the same objects in both.
LUA_VM := hosts/lua-vm
LUA_BUILD := build/lua-vm
LUA_SOURCES := $(LUA_BUILD)/crates/lua-src/lua-5.4.9
LUA_FETCHED := $(LUA_BUILD)/fetched
LUA_CORE := lapi lcode ldebug ldo ldump lfunc llex lobject lparser lstate lstring ltable ltm \
	lundump lvm lzio
LUA_COMMON := lauxlib lbaselib lcorolib lctype ldblib linit liolib lmathlib loadlib lopcodes \
	loslib lstrlib ltablib lutf8lib
LUA_PORT := allocate barrier collect finalize sweep trace weak_tables

LUA_CC = $(CC) -std=gnu11 $(WARNINGS) $(CFLAGS) -DLUA_USE_LINUX -I$(LUA_SOURCES)
LUA_PORT_HEADERS := $(wildcard $(LUA_VM)/*.h) $(HEADERS)
LUA_COMMON_OBJECTS := $(LUA_COMMON:%=$(LUA_BUILD)/stock/%.o)
LUA_STOCK_OBJECTS := $(patsubst %,$(LUA_BUILD)/stock/%.o,$(LUA_CORE) lgc lmem) $(LUA_COMMON_OBJECTS)
LUA_TENURE_OBJECTS := $(LUA_CORE:%=$(LUA_BUILD)/tenure/%.o) $(LUA_PORT:%=$(LUA_BUILD)/port/%.o) \
	$(LUA_COMMON_OBJECTS)
# C modules find Lua's API in the program.
LUA_LINK = mkdir -p $(@D) && $(LUA_CC) -Wl,-E -o $@ $^ -lm -ldl

.PHONY: hosts test-lua-vm
TESTS += test-lua-vm

hosts: build/bin/tenure-lua build/bin/stock-lua

$(LUA_FETCHED): $(LUA_VM)/Cargo.toml $(LUA_VM)/Cargo.lock
	$(CARGO) vendor --quiet --locked --manifest-path $< $(LUA_BUILD)/crates >/dev/null
	@touch $@

$(LUA_BUILD)/stock/%.o: $(LUA_FETCHED)
	@mkdir -p $(@D)
	$(LUA_CC) -c $(LUA_SOURCES)/$*.c -o $@

$(LUA_BUILD)/tenure/%.o: $(LUA_FETCHED) $(LUA_PORT_HEADERS)
	@mkdir -p $(@D)
	$(LUA_CC) $(TENURE_CFLAGS) -include $(LUA_VM)/port.h -DCOMPILING_$* -c $(LUA_SOURCES)/$*.c -o $@

$(LUA_BUILD)/port/%.o: $(LUA_VM)/%.c $(LUA_FETCHED) $(LUA_PORT_HEADERS)
	@mkdir -p $(@D)
	$(LUA_CC) $(TENURE_CFLAGS) -c $< -o $@

build/bin/tenure-lua: $(LUA_BUILD)/port/main.o $(LUA_TENURE_OBJECTS) | $(LIBRARY)
	$(LUA_LINK) $(TENURE_LIBS)

build/bin/stock-lua: $(LUA_BUILD)/port/main.o $(LUA_STOCK_OBJECTS)
	$(LUA_LINK)

bench-programs: build/bin/tenure-lua build/bin/stock-lua build/bench/sampled-lua

build/bench/sampled-lua: benches/lua-vm/share.c $(LUA_BUILD)/port/main.o $(LUA_STOCK_OBJECTS)
	$(LUA_LINK) $$(sed -n 's/^WRAP([^,]*, \([a-zA-Z_]*\),.*/-Wl,--wrap=\1/p' $<)

test-lua-vm: build/bin/tenure-lua build/bin/stock-lua build/bin/tenure-lua-api build/bin/stock-lua-api
	$(LUA_VM)/test.sh build/bin

build/bin/tenure-lua-api: $(LUA_BUILD)/port/tests/api.o $(LUA_TENURE_OBJECTS) | $(LIBRARY)
	$(LUA_LINK) $(TENURE_LIBS)

build/bin/stock-lua-api: $(LUA_BUILD)/port/tests/api.o $(LUA_STOCK_OBJECTS)
	$(LUA_LINK)
