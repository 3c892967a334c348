SCHEME := examples-c/scheme
SCHEME_SOURCES := $(filter-out $(SCHEME)/memory_%.c,$(wildcard $(SCHEME)/*.c))
SCHEME_INPUTS := $(SCHEME_SOURCES) $(wildcard $(SCHEME)/*.h) examples-c/rules.mk
# GCC would otherwise merge the VM's dispatch jumps, which are predicted better apart.
SCHEME_CFLAGS = $(shell $(CC) -Werror -fno-crossjumping -E -x c /dev/null >/dev/null 2>&1 \
	&& echo -fno-crossjumping -fno-gcse) -fno-tree-vectorize

.PHONY: hosts demo test-examples

hosts: build/bin/tenure-scheme

demo: all hosts build/bin/first
	build/bin/tenure-scheme --stats $(SCHEME)/programs/demo.scm

test-examples: build/bin/first build/bin/tenure-scheme build/bin/boehm-scheme
	examples-c/test.sh build/bin

build/bin/first: examples-c/first.c $(HEADERS) | $(LIBRARY)
	@mkdir -p $(@D)
	$(HOST_CC) $(TENURE_CFLAGS) $< $(TENURE_LIBS) -o $@

build/bin/tenure-scheme: $(SCHEME)/memory_tenure.c $(SCHEME_INPUTS) $(HEADERS) | $(LIBRARY)
	@mkdir -p $(@D)
	$(HOST_CC) $(SCHEME_CFLAGS) $(TENURE_CFLAGS) $< $(SCHEME_SOURCES) $(TENURE_LIBS) -lm -o $@

build/bin/boehm-scheme: $(SCHEME)/memory_boehm.c $(SCHEME_INPUTS)
	@$(CC) -E -include gc/gc.h -x c /dev/null >/dev/null 2>&1 \
		|| { echo "$@ needs the Boehm collector: install libgc-dev" >&2; exit 1; }
	@mkdir -p $(@D)
	$(HOST_CC) $(SCHEME_CFLAGS) -DSCHEME_BOEHM $< $(SCHEME_SOURCES) -lgc -lm -o $@
