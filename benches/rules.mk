# Each workload is built once for each header in benches/collectors, as build/bench/NAME-COLLECTOR.
# Each source in benches/features is built for Boehm and for one of Tenure's, as feature-NAME-*.
PYTHON ?= python3
bench_names = $(basename $(notdir $(wildcard $(1))))
BENCH_COLLECTORS := $(call bench_names,benches/collectors/*.h)
BENCH_WORKLOADS := $(call bench_names,benches/workloads/*.c)
BENCH_FEATURES := $(addprefix feature-,$(call bench_names,benches/features/*.c))
BENCH_PROGRAMS := $(addprefix build/bench/, \
	$(foreach collector,$(BENCH_COLLECTORS),$(BENCH_WORKLOADS:%=%-$(collector))) \
	$(BENCH_FEATURES:%=%-boehm) \
	$(patsubst %-blocks-tenure,%-blocks-tenure-malloc,$(BENCH_FEATURES:%=%-tenure)))
BENCH_SHARED := benches/harness.c $(wildcard benches/*.h benches/*/*.h benches/*/*/*.h)

.PHONY: bench bench-programs test-benches
TESTS += test-benches
TYPED_PYTHON += benches

# $(call bench_rule,PREFIX,FOLDER,COLLECTOR)
define bench_rule
build/bench/$(1)%-$(3): benches/$(2)/%.c $$(BENCH_SHARED) \
		$(if $(filter boehm,$(3)),,$$(HEADERS) | $$(LIBRARY))
	@mkdir -p $$(@D)
	$$(HOST_CC) -Ibenches -DCOLLECTOR='"collectors/$(3).h"' -o $$@ $$< benches/harness.c -lm \
		$(if $(filter boehm,$(3)),-lgc,$$(TENURE_CFLAGS) $$(TENURE_LIBS))
endef
$(foreach collector,$(BENCH_COLLECTORS), \
	$(eval $(call bench_rule,,workloads,$(collector))) \
	$(eval $(call bench_rule,feature-,features,$(collector))))

build/bench/java/Harness.class: $(wildcard benches/java/*.java)
	javac --release 17 -Xlint:all -Werror -d $(@D) $^

bench-programs: $(BENCH_PROGRAMS) $(LIBRARY) \
	$(if $(shell command -v java),build/bench/java/Harness.class)

# For example: make bench BENCH_ARGS='--runs 3 --parts suite --only splay cache'
bench: bench-programs build/bin/tenure-scheme build/bin/boehm-scheme
	@$(PYTHON) benches/run.py $(BENCH_ARGS)

test-benches: bench-programs
	@$(PYTHON) benches/check.py
