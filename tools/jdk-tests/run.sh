#!/bin/sh
# Usage: run.sh PROGRAM [FILTER]. Runs each case once, or on each collector that suits it.
set -eu
unset TENURE_OPTIONS
program=$1
for case in $("$program" | cut -f2,3 | grep -F -- "${2:-}" | tr '\t ' ':,'); do
    case $case in
    *once,*) collectors=Parallel ;;
    *collects,*) collectors='Parallel Serial ConcMarkSweep G1 MarkSweep' ;;
    *) collectors='Parallel Serial ConcMarkSweep G1 MarkSweep Epsilon' ;;
    esac
    for collector in $collectors; do
        echo "${case%:*} $collector"
    done
done | xargs -P 2 -L 1 sh -c '"$0" "$1" "-XX:+Use$2GC" || { echo "failed: $1 on $2" >&2; exit 1; }' "$program"
echo "the JDK's tools agree"
