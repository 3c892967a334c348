# The JDK's tools and VisualVM's heap library, against hosts that the cases start.
VISUALVM_HEAP ?= /usr/share/visualvm/visualvm/modules/org-graalvm-visualvm-lib-jfluid-heap.jar
JDK_TEST_SOURCES := $(wildcard tools/jdk-tests/*.c) $(addprefix ffi-tests/harness/,harness.c fixtures.c scratch.c)

.PHONY: test-jdk
TESTS += test-jdk
test-jdk: build/jdk-tests/cases build/jdk-tests/ReadDump.class
	CLASSPATH=$(CURDIR)/build/jdk-tests:$(VISUALVM_HEAP) tools/jdk-tests/run.sh $< '$(FILTER)'

build/jdk-tests/cases: $(JDK_TEST_SOURCES) $(wildcard tools/jdk-tests/*.h ffi-tests/harness/*.h) $(HEADERS) $(LIBRARY)
	@mkdir -p $(@D)
	$(HOST_CC) -D_GNU_SOURCE $(TENURE_CFLAGS) -Iffi-tests/harness $(JDK_TEST_SOURCES) $(TENURE_LIBS) -o $@

build/jdk-tests/ReadDump.class: tools/jdk-tests/ReadDump.java
	javac -Werror -cp $(VISUALVM_HEAP) -d $(@D) $<
