SCHEME := examples-c/scheme
SCHEME_SOURCES := $(filter-out %_tenure.c %_boehm.c,$(wildcard $(SCHEME)/*.c))
SCHEME_INPUTS := $(SCHEME_SOURCES) $(wildcard $(SCHEME)/*.h) examples-c/rules.mk
# GCC would otherwise merge the VM's dispatch jumps, which are predicted better apart.
SCHEME_CFLAGS = $(shell $(CC) -Werror -fno-crossjumping -E -x c /dev/null >/dev/null 2>&1 \
	&& echo -fno-crossjumping -fno-gcse) -fno-tree-vectorize
REQUIRE_BOEHM = $(CC) -E -include gc/gc.h -x c /dev/null >/dev/null 2>&1 \
	|| { echo "$@ needs the Boehm collector: install libgc-dev" >&2; exit 1; }

.PHONY: hosts demo test-examples
TESTS += test-examples

hosts: build/bin/tenure-scheme

demo: all hosts build/bin/first
	build/bin/tenure-scheme --stats $(SCHEME)/programs/demo.scm

test-examples: $(addprefix build/bin/,first from-boehm from-boehm-original) \
		build/bin/tenure-scheme build/bin/boehm-scheme
	examples-c/test.sh build/bin

build/bin/first build/bin/from-boehm: build/bin/%: examples-c/%.c $(HEADERS) | $(LIBRARY)
	@mkdir -p $(@D)
	$(HOST_CC) $(TENURE_CFLAGS) $< $(TENURE_LIBS) -o $@

build/bin/from-boehm-original: examples-c/from-boehm.c
	@$(REQUIRE_BOEHM)
	@mkdir -p $(@D)
	$(HOST_CC) -DUSE_BOEHM $< -lgc -o $@

build/bin/tenure-scheme: $(wildcard $(SCHEME)/*_tenure.c) $(SCHEME_INPUTS) $(HEADERS) | $(LIBRARY)
	@mkdir -p $(@D)
	$(HOST_CC) $(SCHEME_CFLAGS) $(TENURE_CFLAGS) $(filter %.c,$^) $(TENURE_LIBS) -lm -o $@

build/bin/boehm-scheme: $(wildcard $(SCHEME)/*_boehm.c) $(SCHEME_INPUTS)
	@$(REQUIRE_BOEHM)
	@mkdir -p $(@D)
	$(HOST_CC) $(SCHEME_CFLAGS) -DSCHEME_BOEHM $(filter %.c,$^) -lgc -lm -o $@
