.PHONY: install test-install
TESTS += test-install

# The paths go through the environment, which needs no quoting.
install: export PREFIX := $(PREFIX)
install: export DESTDIR := $(DESTDIR)
install: all build/bin/tenure
	packaging/install.sh $(VERSION)

test-install: all build/bin/tenure
	MAKE='$(MAKE)' packaging/test.sh $(VERSION)
