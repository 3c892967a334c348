#!/bin/sh
# Usage: test.sh BIN. Each test must print the same on Tenure as on stock Lua, however it is run.
set -eu
bin=$(cd "$1" && pwd)
cd "$(dirname "$0")/tests"
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
unset LUA_PATH LUA_PATH_5_4
verify="-XX:+VerifyBeforeGC -XX:+VerifyAfterGC"
failed=0

fail() {
    echo "FAILED: $*" >&2
    failed=1
}

# agree PROGRAM SCRIPT OPTIONS...
agree() {
    program=$1 script=$2
    shift 2
    "$bin/stock-$program" "$script" >"$work/stock" 2>&1 || fail "$script on stock Lua"
    for options; do
        TENURE_OPTIONS=$options "$bin/tenure-$program" "$script" >"$work/tenure" 2>&1 &&
            cmp -s "$work/stock" "$work/tenure" && continue
        diff "$work/stock" "$work/tenure" >&2 || true
        fail "$script with '$options'"
    done
}

agree_everywhere() {
    agree "$1" "$2" "" "-XX:+UseSerialGC $verify" "-XX:+UseMarkSweepGC $verify" \
        "-XX:GCStressInterval=1" "-XX:GCStressInterval=37 $verify" \
        "-XX:PretenureSizeThreshold=64 $verify" "-XX:-UseAdaptiveSizePolicy -Xmn256k $verify"
}

export GRAPH_STEPS=1000
for name in barriers coroutines finalizers graph options strings weak; do
    agree_everywhere lua $name.lua
done
agree_everywhere lua-api api
agree lua-api api "-Xmx1m $verify"
agree lua emergency.lua "-Xmx1m $verify" "-Xmx2m -XX:+UseMarkSweepGC"
agree lua emergency_strings.lua -Xmx4m
agree lua emergency_weak.lua "-Xmx1m $verify"
GRAPH_STEPS=200000
agree lua graph.lua "" "-XX:ParallelGCThreads=4" "-Xmn256k" "-XX:+UseEpsilonGC"

for options in "-Xmx4m" "-Xmx2m $verify" "-Xmx4m -XX:+UseMarkSweepGC"; do
    [ "$(TENURE_OPTIONS=$options "$bin/tenure-lua" limit.lua)" = recovered ] ||
        fail "limit.lua with '$options'"
done

# expect STATUS TEXT OPTIONS ARGUMENT...
expect() {
    wanted=$1 text=$2 options=$3 status=0
    shift 3
    TENURE_OPTIONS=$options "$bin/tenure-lua" "$@" >"$work/output" 2>&1 </dev/null || status=$?
    [ $status = "$wanted" ] && grep -qF -- "$text" "$work/output" ||
        fail "tenure-lua $* with '$options' gave $status and: $(cat "$work/output")"
}

expect 1 "marks concurrently" -XX:+UseConcMarkSweepGC -v
expect 1 "cannot start on Tenure" -XX:+UseG1GC -v
expect 1 "must not move" -XX:+MoveObjects -v
expect 1 "not enough memory" "-XX:+UseEpsilonGC -Xmx4m" -e "while true do local _ = {} end"
expect 1 "not enough memory" -XX:MaxDirectMemorySize=1m \
    -e "local t = {} while true do t[#t + 1] = assert(load(('x = 1 '):rep(1000))) end"
ulimit -S -n 1024
expect 0 "closed in time" "" \
    -e "for _ = 1, 20000 do assert(io.open('support.lua')) end print('closed in time')"
expect 3 "at close" "" -e "kept = setmetatable({}, { __gc = function() print('at close') end })" \
    -e "coroutine.wrap(os.exit)(3, true)"
expect 0 "one,two" "" -e "print(table.concat(arg, ','))" - one two
expect 1 "cannot open missing.lua" "" missing.lua
expect 1 "stack traceback" "" -e "error({})"
expect 2 "'-x' is not an option" "" -x
expect 2 "'-e' needs code" "" -e
expect 0 "stayed small" "" -e "
    local most, hungry = 0, {}
    function hungry.__gc() local _ = ('x'):rep(2000) end
    for i = 1, 500000 do
        setmetatable({}, hungry)
        if i % 1000 == 0 then most = math.max(most, collectgarbage('count')) end
    end
    print(most < 40000 and 'stayed small' or most)"

[ $failed = 0 ] && echo "Lua on Tenure agrees with stock Lua"
