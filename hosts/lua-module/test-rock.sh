#!/bin/sh
# Builds the rock into a tree of its own, and runs the manual's examples on that.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

hosts/records/examples-of lua docs/lua-module.md >"$work/manual.lua"
(cd hosts/lua-module && luarocks --lua-version 5.4 --tree "$work" make >"$work/log" 2>&1) ||
    { cat "$work/log" >&2; exit 1; }
cd "$work"
LUA_CPATH_5_4="$work/lib/lua/5.4/?.so" lua5.4 manual.lua
echo 'lua-module: the rock builds, and runs the manual'
