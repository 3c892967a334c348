.PHONY: test-manual test-imports
TESTS += test-manual test-imports

test-manual: $(LIBRARY)
	CC='$(CC)' python3 -B tools/checks/test_manual.py --quiet

test-imports:
	python3 -B tools/checks/test_imports.py --quiet
