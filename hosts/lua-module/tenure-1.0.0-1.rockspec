rockspec_format = "3.0"
package = "tenure"
version = "1.0.0-1"

-- For `luarocks make`, in this folder of a checkout.
source = { url = "." }

description = {
  summary = "Typed records and arrays in a generational, garbage-collected heap",
  license = "MIT OR Apache-2.0",
}

supported_platforms = { "linux" }
dependencies = { "lua >= 5.4, < 5.5" }

build = {
  type = "make",
  build_variables = { CFLAGS = "$(CFLAGS)", LUA_INCDIR = "$(LUA_INCDIR)" },
  install_variables = { LIBDIR = "$(LIBDIR)" },
}
