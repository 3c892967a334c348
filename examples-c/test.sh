#!/bin/bash
# Tests the programs in the folder given as $1.
#   scheme/tests/NAME.scm     prints NAME.out on every collector, also under stress, and on Boehm
#     weak-*.scm              needs objects to die, so not on Epsilon
#     weak-ephemerons.scm     nor on Boehm, which has no ephemerons
#   scheme/tests/errors.txt   each line is "program => its error message"
#   scheme/programs/NAME.scm  prints NAME.out; too large for Epsilon or stress
set -u
bin=$(realpath "${1:?usage: $0 FOLDER}")
scheme=$(dirname "$(realpath "$0")")/scheme
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset TENURE_OPTIONS

verify='-XX:+VerifyBeforeGC -XX:+VerifyAfterGC'
cms=-XX:+UseConcMarkSweepGC
cms_back_to_back="$cms -XX:CMSInitiatingOccupancyFraction=0 -XX:ConcGCThreads=2"
g1=-XX:+UseG1GC
g1_back_to_back="$g1 -XX:InitiatingHeapOccupancyPercent=0 -XX:G1HeapWastePercent=0"
collecting=(-XX:+UseParallelGC -XX:+UseSerialGC -XX:+UseMarkSweepGC -XX:-MoveObjects
    "$cms" "$cms_back_to_back" "$g1" "$g1_back_to_back")
passed=0 failed=0

# check PATTERN STATUS OPTIONS COMMAND...: stdout and stderr together must match the glob PATTERN.
check() {
    local pattern=$1 wanted_status=$2 options=$3 output status
    shift 3
    output=$(TENURE_OPTIONS=$options timeout 120 "$@" 2>&1)
    status=$?
    if [[ $status == "$wanted_status" && $output == $pattern ]]; then
        passed=$((passed + 1))
    else
        failed=$((failed + 1))
        printf "FAILED: TENURE_OPTIONS='%s' %s\n" "$options" "$*"
        printf 'expected status %s and:\n%s\n' "$wanted_status" "$pattern"
        printf 'got status %s and:\n%.2000s\n' "$status" "$output"
    fi
}

# prints TEXT OPTIONS COMMAND...: the output is exactly TEXT, and an error means status 1.
prints() {
    local status=0
    [[ ${1##*$'\n'} == error:* ]] && status=1
    check "$(sed 's/[][\\*?(]/\\&/g' <<<"$1")" $status "${@:2}"
}

both_print() {
    prints "$1" '' "$bin/tenure-scheme" "$2"
    prints "$1" '' "$bin/boehm-scheme" "$2"
}

repeat() { head -c "$2" /dev/zero | tr '\0' "$1"; }

for options in "${collecting[@]}" -XX:+UseEpsilonGC "-XX:GCStressInterval=50000 $verify"; do
    prints 'sum = 50005000000' "$options" "$bin/first"
done

# The README shows that program whole.
prints "$(<"$scheme/../first.c")" '' sed -n '/^```c$/,/^```$/{//!p}' "$scheme/../../README.md"

census='400000 words, 3905 different
the commonest is "mi", 16076 times'
prints "$census" '' "$bin/from-boehm-original"
for options in '' -Xmx8m -XX:+UseEpsilonGC "-XX:GCStressInterval=5000 $verify"; do
    prints "$census" "$options" "$bin/from-boehm"
done

cd "$scheme/tests" || exit 1
for test in *.scm; do
    expected=$(<"${test%.scm}.out")
    [[ $test == weak-ephemerons.scm ]] || prints "$expected" '' "$bin/boehm-scheme" "$test"
    [[ $test == weak-* ]] || prints "$expected" -XX:+UseEpsilonGC "$bin/tenure-scheme" "$test"
    for collector in "${collecting[@]}"; do
        prints "$expected" "$collector" "$bin/tenure-scheme" "$test"
        prints "$expected" "$collector -XX:GCStressInterval=1 $verify" "$bin/tenure-scheme" "$test"
    done
done

for program in "$scheme"/programs/*.scm; do
    expected=$(<"${program%.scm}.out")
    both_print "$expected" "$program"
    for options in "$cms_back_to_back" "$g1_back_to_back"; do
        prints "$expected" "$options" "$bin/tenure-scheme" "$program"
    done
done

cd "$scratch" || exit 1
while IFS= read -r line; do
    printf '%s\n' "${line% => *}" >case.scm
    both_print "error: ${line##* => }" case.scm
done <"$scheme/tests/errors.txt"

for test in data syntax-error; do
    { printf '\xEF\xBB\xBF' && sed 's/$/\r/' "$scheme/tests/$test.scm"; } >"$test.scm"
    both_print "$(<"$scheme/tests/$test.out")" "$test.scm"
done

{ repeat '(' 1000000 && repeat ')' 1000000; } >nested.scm
both_print 'error: nested.scm:1: nested too deeply' nested.scm
both_print 'error: cannot read absent.scm: No such file or directory' absent.scm

echo "(define p (list 1)) (set-car! p p) (write p)" >endless.scm
check '\(\(\(*error: cannot print data that is circular*' 1 '' "$bin/tenure-scheme" endless.scm

cat >deep.scm <<'END'
(define (count-down n) (if (= n 0) '() (cons (* n 1.0) (count-down (- n 1)))))
(display (apply + (count-down 1000000)))
END
both_print 500000500000.0 deep.scm

echo "(let loop ((kept '())) (loop (cons kept kept)))" >hoard.scm
for collector in "${collecting[@]}" -XX:+UseEpsilonGC; do
    check 'error: *[Oo]ut of memory*' 1 "$collector -Xmx16m" "$bin/tenure-scheme" hoard.scm
done

cat >symbols.scm <<'END'
(do ((i 0 (+ i 1))) ((= i 1000000) (display i)) (string->symbol (number->string i)))
END
for collector in "${collecting[@]}"; do
    prints 1000000 "$collector -Xmx8m" "$bin/tenure-scheme" symbols.scm
done

echo '(display 42)' >answer.scm
check '42*collections*young*full*' 0 '' "$bin/tenure-scheme" --stats answer.scm
check 'error: *NoSuchOption*' 1 -XX:+NoSuchOption "$bin/tenure-scheme" answer.scm

echo "$passed passed, $failed failed"
((failed == 0))
