.PHONY: install test-install
TESTS += test-install

# The paths go through the environment, which needs no quoting.
install: export PREFIX := $(PREFIX)
install: export DESTDIR := $(DESTDIR)
install: all
	packaging/install.sh $(VERSION)

test-install: all
	MAKE='$(MAKE)' packaging/test.sh $(VERSION)
