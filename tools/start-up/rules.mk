# Rewrites order.ld, which build.rs links with. Run it when the start-up benchmark's memory has grown.
.PHONY: start-up-order
TYPED_PYTHON += tools/start-up/order.py

build/start-up-order/host: tools/start-up/host.c $(HEADERS) $(LIBRARY)
	@mkdir -p $(@D)
	$(HOST_CC) $(TENURE_CFLAGS) $< $(TENURE_LIBS) -o $@

# valgrind names only the functions in .text, so it must see a library with none gathered elsewhere.
start-up-order: HOST = build/start-up-order/host
start-up-order:
	$(call need,valgrind --version,valgrind)
	sed -i '/\*(/d' tools/start-up/order.ld
	$(MAKE) $(HOST)
	valgrind --quiet --tool=callgrind --demangle=no --compress-strings=no --callgrind-out-file=$(HOST).profile $(HOST)
	python3 tools/start-up/order.py $(HOST).profile > $(HOST).ld
	mv $(HOST).ld tools/start-up/order.ld
