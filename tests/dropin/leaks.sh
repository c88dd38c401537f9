#!/bin/bash
# Memory and descriptors stay level, on both sides, over 100,000 calls and 1,000 connections.

# shellcheck source=tests/dropin/common.sh
. "${srcdir:?}/tests/dropin/common.sh"

# Each of 8 children connects and calls, and so does their parent: 9 times 89 calls.
rounds() {
    for ((round = 0; round < $1; round++)); do
        must_compute daemon forks dgemm 8 89
    done
    wait_until status_is clients 1
}

# KiB of private memory, mappings and descriptors.
holdings() {
    local descriptors=(/proc/"$1"/fd/*)

    echo "$(awk '/^RssAnon/ { print $2 }' "/proc/$1/status") $(wc -l <"/proc/$1/maps")" \
        "${#descriptors[@]}"
}

# A leak of 16 bytes a call, or of one mapping or descriptor in 50 connections, would show.
stayed_level() {
    local before after

    read -ra before <<<"$2"
    read -ra after < <(holdings "$1")
    echo "process $1 held ${before[*]}, and now ${after[*]}"
    ((after[0] - before[0] < 1536 && after[1] - before[1] < 20 && after[2] - before[2] < 2)) ||
        fail "process $1 leaks"
}

# A sanitizer would otherwise keep all that is freed.
export ASAN_OPTIONS=${ASAN_OPTIONS-}:quarantine_size_mb=0:thread_local_quarantine_size_kb=0
start_daemon
blasctl cache warm
server=$(status_of pid)
launch BLASD_MODE=require
rounds 10
server_held=$(holdings "$server") caller_held=$(holdings "$caller_pid")
rounds 125
stayed_level "$server" "$server_held"
stayed_level "$caller_pid" "$caller_held"
quit_silently
status_is calls $((135 * 9 * 89)) || fail "the daemon served $(status_of calls) calls"
