# The library and the C cases, built again in build/VARIANT: under sanitizers, and for aarch64.
.PHONY: sanitize test-asan test-tsan test-aarch64
VARIANTS := asan tsan aarch64
# Each is the prefix of a Rust toolchain: the folder that holds bin/cargo and bin/rustc.
SANITIZE_RUST ?= $(shell rustc --print sysroot)
AARCH64_RUST ?= $(shell rustc --print sysroot)
# Set it to nothing to run the cases under the verifier and under stress too.
SKIP_MODES ?= --skip /verify --skip /stress

CASE_SOURCES := $(wildcard ffi-tests/cases/*.c ffi-tests/harness/*.c ffi-tests/soak/*.c) \
	ffi-tests/runtime/unmeasured.c
# These limit or count the addresses, threads and signals that a sanitizer or an emulator also uses.
SKIP_PROCESS := --skip limits:: --skip loading:: --skip ::no_signal_
NATIVE_TARGET = $(shell rustc --print host-tuple)
need = @$(1) >/dev/null 2>&1 || { echo "$@ needs $(2)" >&2; exit 1; }
# Rust's copy of a sanitizer's runtime, since the C compiler's may be too old for Rust's code.
runtime = -rdynamic -Wl,--whole-archive \
	$(wildcard $(SANITIZE_RUST)/lib/rustlib/$(NATIVE_TARGET)/lib/librustc-*_rt.$(1).a) \
	-Wl,--no-whole-archive -lm

build/asan/% build/tsan/%: RUST = $(SANITIZE_RUST)
build/asan/% build/tsan/%: TARGET = $(NATIVE_TARGET)
build/asan/% build/tsan/%: VARIANT_CC = $(CC)

# The library reads red zones when it scans stacks and static data, so its loads go unchecked. Its
# own frames stay as they are in a release, since it saves registers in them.
build/asan/%: CARGO_ENV = RUSTC_BOOTSTRAP=1 RUSTFLAGS='-Zsanitizer=address -Zexternal-clangrt \
	-Cllvm-args=-asan-instrument-reads=0 -Cllvm-args=-asan-stack=0 -Cdebug-assertions'
build/asan/%: VARIANT_CFLAGS = -fsanitize=address,undefined -fno-sanitize-recover=all
build/asan/%: VARIANT_LIBS = $(call runtime,asan)

build/tsan/%: CARGO_ENV = RUSTC_BOOTSTRAP=1 RUSTFLAGS='-Zsanitizer=thread -Zexternal-clangrt'
build/tsan/%: CARGO_FLAGS = -Zbuild-std
build/tsan/%: VARIANT_CFLAGS = -fsanitize=thread
build/tsan/%: VARIANT_LIBS = $(call runtime,tsan) \
	$(foreach name,tn_attach $(addprefix __tsan_write,1 2 4 8 16 _range),-Wl,--wrap=$(name))
build/tsan/runtime/tsan.o: VARIANT_CFLAGS =

build/aarch64/%: RUST = $(AARCH64_RUST)
build/aarch64/%: TARGET = aarch64-unknown-linux-gnu
build/aarch64/%: VARIANT_CC = aarch64-linux-gnu-gcc
build/aarch64/%: CARGO_ENV = CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=$(VARIANT_CC)

build/asan/tools:
	$(call need,ls $(RUST)/lib/rustlib/$(TARGET)/lib/*_rt.asan.a,a SANITIZE_RUST with sanitizer runtimes)

build/tsan/tools:
	$(call need,ls $(RUST)/lib/rustlib/src/rust/library,a SANITIZE_RUST with the rust-src component)

build/aarch64/tools:
	$(call need,ls $(RUST)/lib/rustlib/$(TARGET),an AARCH64_RUST with the std of $(TARGET))
	$(call need,$(VARIANT_CC) --version,$(VARIANT_CC): install gcc-aarch64-linux-gnu)
	$(call need,qemu-aarch64 --version,qemu-aarch64: install qemu-user)

$(VARIANTS:%=build/%/libtenure.so.1): build/%/libtenure.so.1: build/%/tools
	$(CARGO_ENV) RUSTC=$(RUST)/bin/rustc $(RUST)/bin/cargo build --release --locked $(CARGO_FLAGS) \
		--target $(TARGET) --target-dir target/$*
	install -CD target/$*/$(TARGET)/release/libtenure.so $@

define variant_rules
build/$(1)/%.o: ffi-tests/%.c $$(HEADERS) $$(wildcard ffi-tests/*/*.h) | build/$(1)/tools
	@mkdir -p $$(@D)
	@$$(VARIANT_CC) -std=c11 $$(WARNINGS) $$(CFLAGS) $$(VARIANT_CFLAGS) -pthread -D_GNU_SOURCE \
		$$(TENURE_CFLAGS) -Iffi-tests/harness -DTIME_LIMIT_SECONDS=600 -c $$< -o $$@

build/$(1)/all-cases: $$(patsubst ffi-tests/%.c,build/$(1)/%.o,$$(CASE_SOURCES) \
		$$(wildcard ffi-tests/runtime/$(1).c)) build/$(1)/libtenure.so.1
	@$$(VARIANT_CC) $$^ $$(VARIANT_LIBS) -pthread -ldl -Wl,--wrap=process_status \
		-Wl,-rpath,'$$$$ORIGIN' -o $$@
endef
$(foreach variant,$(VARIANTS),$(eval $(call variant_rules,$(variant))))

run_cases = TENURE_TEST_PROGRAM=$(abspath $<) \
	$(CARGO) test --quiet --locked --package ffi-tests --test cases -- $(SKIP_PROCESS) $(SKIP_MODES)

sanitize: test-asan test-tsan

# The verifier cannot tell that a frame on the fake stack is gone, and AddressSanitizer has its own
# complaint about an abort on a strange stack. Its red zones keep stale words on the host's stack.
test-asan: build/asan/all-cases
	$(run_cases) --skip a_local_that_outlives_its_frame --skip collecting_on_an_unknown_stack \
		--skip a_short_queue_stays_short $(FILTER)

THREADED = $(basename $(notdir $(shell grep -lE 'pthread_create|start_thread|run_threads|players' ffi-tests/cases/*.c)))

# ThreadSanitizer cannot follow a fork of several threads, and multiplies the shapes' gigabytes.
# Its call at the end of each function prevents the tail call that leaves no stale word to scan.
# It fails a check of its own when a thread ends on a fiber.
test-tsan: build/tsan/all-cases
	TENURE_TEST_THREADED='$(THREADED)' $(run_cases) --skip forking:: --skip shapes:: \
		--skip a_short_queue_stays_short --skip blocking_leaves_no_stale_word \
		--skip waiting_for_an_object_to_die --skip a_thread_may_end_on_a_fiber $(FILTER)

# qemu 7 and 10 fail an assertion of their own when the child of several threads starts another.
# qemu 7 keeps 6 MiB for each GiB that was ever mapped, so a case that makes heaps without end fills memory.
test-aarch64: build/aarch64/all-cases
	TENURE_TEST_RUNNER=qemu-aarch64 QEMU_LD_PREFIX=/usr/aarch64-linux-gnu $(run_cases) \
		--skip ::fork_from_ --skip fork_at_every_step --skip never_polls_delays_a_fork \
		--skip fork_while_the_counters_are_sampled $(FILTER)
