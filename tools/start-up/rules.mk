# Rewrites order.ld, which build.rs links with. Run it when the start-up benchmark's memory has grown.
.PHONY: start-up-order
TYPED_PYTHON += tools/start-up/order.py

build/start-up-order/host: tools/start-up/host.c $(HEADERS) $(LIBRARY)
	@mkdir -p $(@D)
	$(HOST_CC) $(TENURE_CFLAGS) $< $(TENURE_LIBS) -o $@

start-up-order: build/start-up-order/host
	$(call need,valgrind --version,valgrind)
	valgrind --quiet --tool=callgrind --demangle=no --compress-strings=no --callgrind-out-file=$<.profile $<
	python3 tools/start-up/order.py $<.profile > $<.ld
	mv $<.ld tools/start-up/order.ld
