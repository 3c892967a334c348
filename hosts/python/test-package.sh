#!/bin/sh
# Installs the package in each way into a clean virtual environment outside the checkout, and runs
# the example there. Then runs the manual's examples, and checks them against the stubs.
set -eu
root=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset PYTHONPATH

# A repository of the files as they are now, committed or not.
git init --quiet "$work/source"
cp -R Cargo.toml Cargo.lock build.rs src include ffi-tests tools hosts "$work/source"
cp hosts/python/examples/graph.py "$work"
cd "$work"
git -C source add .
git -C source -c user.name=test -c user.email= commit --quiet --message test

pip() { "$root/build/venv/bin/python" -m pip --quiet --disable-pip-version-check "$@"; }
try() {
    "$PYTHON" -m venv --clear --without-pip venv
    pip --python venv/bin/python install "$1"
    venv/bin/python graph.py 20000 | grep -q 'The graphs agree'
}
try "git+file://$work/source#subdirectory=hosts/python"
try ./source/hosts/python
pip wheel --wheel-dir wheels ./source/hosts/python
rm -rf source
try wheels/tenure-*-cp311-abi3-linux_*.whl

"$root/hosts/records/examples-of" python "$root/docs/python.md" >manual.py
venv/bin/python manual.py
"$root/build/venv/bin/mypy" --strict --python-executable venv/bin/python manual.py
echo 'python: a git URL, a folder and a wheel each install and run'
