#!/bin/sh
# Installs the built library and tool, as version $1, into $DESTDIR$PREFIX. `make install` runs it.
set -eu

version=$1
# What Rust's standard library needs from the system.
static_libs='-lpthread -ldl -lrt -lm'

case ${PREFIX:?must not be empty} in
'~' | '~'/*) PREFIX=$HOME${PREFIX#'~'} ;; # Not every shell expands PREFIX=~/dir.
esac
prefix=$(realpath --canonicalize-missing --no-symlinks -- "$PREFIX")
root=${DESTDIR:-}$prefix

# Escaped for pkg-config, and then for sed.
escaped_prefix=$(printf '%s\n' "$prefix" | sed -e 's/[\\ "#'\'']/\\&/g' -e 's/[\\&|]/\\&/g')

# Fills in the template for a file, and installs it in a folder.
install_template() {
    sed -e "s|@VERSION@|$version|" -e "s|@STATIC_LIBS@|$static_libs|" \
        -e "s|@PREFIX@|$escaped_prefix|" "packaging/$1.in" |
        install -D -m 644 /dev/stdin "$root/$2/$1"
}

install -D -m 644 -t "$root/include" include/*.h include/*.hpp
install -D -m 644 -t "$root/include/tenure" include/tenure/*.h include/tenure/*.hpp
install -D -m 755 -t "$root/bin" build/bin/tenure
install -D -m 755 -t "$root/lib" build/lib/libtenure.so.1
install -D -m 644 -t "$root/lib" build/lib/libtenure.a
ln -sf libtenure.so.1 "$root/lib/libtenure.so"
install_template tenure.pc lib/pkgconfig
install_template tenure-config.cmake lib/cmake/tenure
install_template tenure-config-version.cmake lib/cmake/tenure
echo "Installed Tenure $version in $root"
