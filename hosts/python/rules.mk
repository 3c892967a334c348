include hosts/records/module.mk

PYTHON ?= python3
PYTHON_PACKAGE := build/python/tenure/_tenure.abi3.so \
	$(patsubst hosts/%,build/%,$(wildcard hosts/python/tenure/*.py hosts/python/tenure/*.pyi))

.PHONY: test-python
TESTS += test-python
TYPED_PYTHON += hosts/python/tenure hosts/python/examples

bench-programs: $(PYTHON_PACKAGE)

build/python/tenure/_tenure.abi3.so: $(wildcard hosts/python/src/*) $(RECORDS_INPUTS)
	$(BUILD_MODULE) -I$(shell $(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))')

build/python/%: hosts/python/%
	install -D -m 644 $< $@

test-python: $(PYTHON_PACKAGE)
	@PYTHONPATH=build/python hosts/records/on-every-collector \
		$(PYTHON) -X dev -m unittest discover hosts/python/tests
	@$(WITH_BUILT_LIBRARY) PYTHON=$(PYTHON) hosts/python/test-package.sh
