#!/bin/bash
# Threads share the calls of a loop that copies a matrix, and the host gets every other copy.

# shellcheck source=tests/dropin/common.sh
. "${srcdir:?}/tests/dropin/common.sh"

(($(nproc) > 1)) || skip "there is only one CPU"

# host_gets LEAST MOST SCENARIO [VARIABLE=VALUE...]: whether it gets so many per cent of the calls.
host_gets() {
    local share

    share=$(env LD_PRELOAD="$preload" "${@:4}" "$BLASD_BUILD/tests/dropin/copies" "$mock" "$3") ||
        fail "${*:3}"
    echo "${*:3}: $share %"
    (($1 <= share && share <= $2))
}

# On a busy machine the threads may lose, and leave the rest to the host.
for scenario in gather scatter contiguous; do
    wait_until host_gets 1 50 $scenario
done
wait_until host_gets 1 50 gather BLASD_LOG=summary

for scenario in falling overlapping reversed onto-one; do
    host_gets 100 100 $scenario
done
host_gets 95 100 pausing
host_gets 100 100 gather MOCK_THREADS=1
host_gets 100 100 gather BLASD_MODE=off
