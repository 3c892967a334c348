# Each workload is built once for each header in benches/collectors, as build/bench/NAME-COLLECTOR.
PYTHON ?= python3
BENCH_WORKLOADS := $(basename $(notdir $(wildcard benches/workloads/*.c)))
BENCH_PROGRAMS := $(foreach collector,$(basename $(notdir $(wildcard benches/collectors/*.h))), \
	$(BENCH_WORKLOADS:%=build/bench/%-$(collector)))
BENCH_SHARED := benches/harness.c $(wildcard benches/*.h benches/workloads/*.h)
# $(call BENCH_CC,COLLECTOR)
BENCH_CC = $(HOST_CC) -Ibenches -DCOLLECTOR='"collectors/$(1).h"' -o $@ $< benches/harness.c -lm

.PHONY: bench bench-programs test-benches

build/bench/%-tenure: benches/workloads/%.c benches/collectors/tenure.h $(BENCH_SHARED) $(HEADERS) \
		| $(LIBRARY)
	@mkdir -p $(@D)
	$(call BENCH_CC,tenure) $(TENURE_CFLAGS) $(TENURE_LIBS)

build/bench/%-boehm: benches/workloads/%.c benches/collectors/boehm.h $(BENCH_SHARED)
	@mkdir -p $(@D)
	$(call BENCH_CC,boehm) -lgc

bench-programs: $(BENCH_PROGRAMS) $(LIBRARY)

# For example: make bench BENCH_ARGS='--runs 3 --only splay cache'
bench: bench-programs build/bin/tenure-scheme build/bin/boehm-scheme
	@$(PYTHON) benches/run.py $(BENCH_ARGS)

test-benches: bench-programs
	@$(PYTHON) benches/check.py
