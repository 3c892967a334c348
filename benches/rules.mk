# A source is built with a header from benches/collectors, as build/bench/NAME-COLLECTOR. Those in
# features, held-out and start-up have a prefix.
PYTHON ?= python3
# $(call bench_programs,PREFIX,SOURCES,COLLECTORS)
bench_programs = $(foreach collector,$(3), \
	$(patsubst %.c,build/bench/$(1)%-$(collector),$(notdir $(wildcard benches/$(2).c))))
BENCH_PROGRAMS := \
	$(call bench_programs,,workloads/*,tenure tenure-malloc boehm mimalloc) \
	$(call bench_programs,,workloads/lists,bump bump-header) \
	$(call bench_programs,held-out-,held-out/*,tenure boehm mimalloc) \
	$(patsubst %-blocks-tenure,%-blocks-tenure-malloc, \
		$(call bench_programs,feature-,features/*,tenure boehm)) \
	build/bench/start-up-tenure build/bench/start-up-boehm
BENCH_SANITIZED := \
	$(call bench_programs,,workloads/*,sanitized) \
	$(call bench_programs,held-out-,held-out/*,sanitized)
BENCH_SHARED := benches/harness.c $(wildcard benches/*.h benches/*/*.h benches/*/*/*.h)

BENCH_FLAGS_tenure := $(TENURE_CFLAGS) $(TENURE_LIBS)
BENCH_FLAGS_tenure-malloc := $(BENCH_FLAGS_tenure)
BENCH_FLAGS_boehm := -lgc
BENCH_FLAGS_mimalloc := -lmimalloc
BENCH_FLAGS_bump := -D_DEFAULT_SOURCE
BENCH_FLAGS_bump-header := $(BENCH_FLAGS_bump)
BENCH_FLAGS_sanitized := -O0 -fsanitize=address

.PHONY: bench bench-programs test-benches
TESTS += test-benches
TYPED_PYTHON += benches

# $(call bench_rule,PREFIX,FOLDER,COLLECTOR)
define bench_rule
build/bench/$(1)%-$(3): benches/$(2)/%.c $$(BENCH_SHARED) \
		$(if $(filter tenure%,$(3)),$$(HEADERS) | $$(LIBRARY))
	@mkdir -p $$(@D)
	$$(HOST_CC) -Ibenches -DCOLLECTOR='"collectors/$(3).h"' -o $$@ $$< benches/harness.c -lm \
		$$(BENCH_FLAGS_$(3))
endef
$(foreach collector,$(basename $(notdir $(wildcard benches/collectors/*.h))), \
	$(eval $(call bench_rule,,workloads,$(collector))) \
	$(eval $(call bench_rule,held-out-,held-out,$(collector))) \
	$(eval $(call bench_rule,feature-,features,$(collector))))

build/bench/start-up-tenure: $(HEADERS) | $(LIBRARY)
build/bench/start-up-%: benches/start-up/%.c benches/start-up/probe.h
	@mkdir -p $(@D)
	$(HOST_CC) -o $@ $< $(BENCH_FLAGS_$*)

build/bench/java/Harness.class: $(wildcard benches/java/*.java)
	javac --release 17 -Xlint:all -Werror -d $(@D) $^

bench-programs: $(BENCH_PROGRAMS) $(LIBRARY) \
	$(if $(shell command -v java),build/bench/java/Harness.class)

# For example: make bench BENCH_ARGS='--runs 3 --parts suite --only splay cache'
bench: bench-programs build/bin/tenure-scheme build/bin/boehm-scheme
	@$(PYTHON) benches/run.py $(BENCH_ARGS)

test-benches: bench-programs $(BENCH_SANITIZED)
	@$(PYTHON) benches/check.py
