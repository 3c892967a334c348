#!/bin/sh
# Installs version $1 in a temporary prefix, and builds a C and a C++ host against it: shared and
# static, through pkg-config and CMake. `make test-install` runs it.
set -eu

fail() {
    echo "test-install: $*" >&2
    exit 1
}

for tool in pkg-config cmake readelf "${CC:=cc}" "${CXX:=c++}"; do
    command -v "${tool%% *}" >/dev/null || fail "$tool is needed, and is not installed"
done

version=$1
work=$(realpath "$(mktemp -d)")
trap 'rm -rf "$work"' EXIT
prefix="$work/a prefix"

install_with() { "${MAKE:-make}" --silent install "$@" >/dev/null; }

install_with DESTDIR= PREFIX="$(realpath --canonicalize-missing --relative-to=. "$prefix")"
install_with DESTDIR="$work/stage" PREFIX="$prefix"
diff --recursive --no-dereference "$prefix" "$work/stage$prefix" ||
    fail "a staged install differs from a direct one"

[ "$("$prefix/bin/tenure" --version)" = "tenure $version" ] || fail "bin/tenure is not version $version"

cp -r packaging/consumer "$work"
cd "$work/consumer"

# Runs a program, and checks that it is linked in the way that its name ends.
check() {
    linked=static
    if readelf --dynamic "$1" | grep -qF '[libtenure.so.1]'; then linked=shared; fi
    [ "${1##*_}" = $linked ] || fail "$1 is linked $linked"
    [ "$("./$1")" = 'sum 500500' ] || fail "$1 gave the wrong output"
}

export PKG_CONFIG_PATH="$prefix/lib/pkgconfig"
pkg-config --exact-version="$version" tenure || fail "pkg-config does not find version $version"
shared="$(pkg-config --cflags --libs tenure) -Wl,-rpath,'$prefix/lib'"
static=$(pkg-config --cflags --libs --static tenure | sed 's/-ltenure/-l:libtenure.a/')
for compile in "$CC -std=c11 host.c" "$CXX -std=c++17 host.cpp"; do
    # eval reads pkg-config's escapes, as the shell of a Makefile recipe does.
    eval "$compile -O2 -Wall -Wextra -Werror -o host_shared $shared"
    eval "$compile -O2 -Wall -Wextra -Werror -o host_static $static"
    check host_shared
    check host_static
done

configure() { cmake -S . -B "$1" -DCMAKE_PREFIX_PATH="$prefix" -DWANTED="$2" >cmake.log 2>&1; }

configure build "$version" && cmake --build build >cmake.log 2>&1 || fail "$(cat cmake.log)"
for program in C_shared C_static CXX_shared CXX_static; do check "build/$program"; done
if configure build 999; then fail "CMake took version $version for 999"; fi

echo "test-install: ok"
