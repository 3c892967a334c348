# For a module with the library hidden inside it. It is never unloaded, since a heap that outlives
# its interpreter still has threads.
MODULE_FLAGS := -shared -fPIC -fvisibility=hidden -fno-plt -flto -pthread \
	-Wl,--exclude-libs,ALL,--gc-sections,-z,nodelete
