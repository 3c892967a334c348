CXXFLAGS ?= -O2 -g
CPP_HEADERS := $(HEADERS) $(wildcard include/tenure/*.hpp)
CPP_FLAGS := -std=c++17 $(WARNINGS) -Wpedantic -Wshadow -pthread $(TENURE_CFLAGS)
CPP_CASES := $(wildcard hosts/cpp/tests/cases/*.cpp)

.PHONY: test-cpp
TESTS += test-cpp

hosts: build/bin/tenure-lambda

build/bin/tenure-lambda: $(wildcard hosts/cpp/example/*.?pp) $(CPP_HEADERS) | $(LIBRARY)
	@mkdir -p $(@D)
	$(CXX) $(CPP_FLAGS) $(CXXFLAGS) $(filter %.cpp,$^) $(TENURE_LIBS) -o $@

# The cases are built three ways, each as one translation unit, which is quickest.
build/cpp/cases-gcc: COMPILE = g++ -O2
build/cpp/cases-clang: COMPILE = clang++ -O2
build/cpp/cases-sanitized: COMPILE = g++ -O0 -fsanitize=address,undefined -fno-sanitize-recover=all
build/cpp/cases-%: $(wildcard hosts/cpp/tests/harness.?pp) $(CPP_CASES) $(CPP_HEADERS) | $(LIBRARY)
	@mkdir -p $(@D)
	$(COMPILE) $(CPP_FLAGS) $(CPP_CASES:%=-include %) hosts/cpp/tests/harness.cpp $(TENURE_LIBS) -o $@

# FILTER=text runs only the tests whose names contain it.
test-cpp: build/bin/tenure-lambda $(addprefix build/cpp/cases-,gcc clang sanitized)
	$(PYTHON) -B -m unittest discover --quiet --start-directory hosts/cpp/tests $(FILTER:%=-k %)

# benches/cpp/rows.cpp is built once for each header in benches/cpp/memory.
CPP_BENCH_FLAGS := -Ibenches -DCOLLECTOR='"cpp/no-collector.h"'
bench-programs: $(patsubst benches/cpp/memory/%.hpp,build/bench/cpp-%,$(wildcard benches/cpp/memory/*.hpp))

build/cpp/bench-harness.o: benches/harness.c benches/bench.h benches/cpp/no-collector.h
	@mkdir -p $(@D)
	$(HOST_CC) $(CPP_BENCH_FLAGS) -c $< -o $@

build/bench/cpp-%: benches/cpp/memory/%.hpp benches/cpp/rows.cpp build/cpp/bench-harness.o \
		$(wildcard benches/cpp/memory/*.h) $(CPP_HEADERS) | $(LIBRARY)
	@mkdir -p $(@D)
	$(CXX) $(CPP_FLAGS) $(CXXFLAGS) $(CPP_BENCH_FLAGS) -DMEMORY='"memory/$*.hpp"' benches/cpp/rows.cpp \
		build/cpp/bench-harness.o $(if $(filter tenure-%,$*),$(TENURE_LIBS)) -o $@
