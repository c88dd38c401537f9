#!/bin/bash
# Neither side leaks memory or descriptors over 100,000 calls and 1,000 connections.

# shellcheck source=tests/dropin/common.sh
. "${srcdir:?}/tests/dropin/common.sh"

# Each of 8 children connects and calls, and so does their parent: 9 times 89 calls.
rounds() {
    for ((round = 0; round < $1; round++)); do
        must_compute daemon forks dgemm 8 89
    done
    wait_until status_is clients 1
}

# Prints a process's private memory in KiB, and its numbers of mappings and descriptors.
resources_of() {
    local descriptors=(/proc/"$1"/fd/*)

    echo "$(awk '/^RssAnon/ { print $2 }' "/proc/$1/status") $(wc -l <"/proc/$1/maps")" \
        "${#descriptors[@]}"
}

# A leak of 16 bytes a call, or of one mapping or descriptor in 50 connections, would show.
must_not_have_grown() {
    local before after

    read -ra before <<<"$2"
    read -ra after < <(resources_of "$1")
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
server_held=$(resources_of "$server") caller_held=$(resources_of "$caller_pid")
rounds 125
must_not_have_grown "$server" "$server_held"
must_not_have_grown "$caller_pid" "$caller_held"
quit_silently
status_is calls $((135 * 9 * 89)) || fail "the daemon served $(status_of calls) calls"
