#!/bin/bash
# What an operator sees: the status, the log, and a daemon that costs nothing while it is idle.
# shellcheck source=tests/operations/common.sh
. "${srcdir:?}/tests/operations/common.sh"

use_pocl_alone
POCL_DEVICES='pthread pthread' start_faulty_daemon --staged

echo "== each client, the cache's hits, and each routine's time"
holding hold client device 1 multiply 300 multiply 300 alloc 3 hold hold queue 5 sync -
blasctl status --json | jq -e --argjson pid "$holder" --argjson uid "$EUID" '
    (.connections | length) == 1 and .memory_hits > 0 and .disk_hits + .compiles > 0 and
    (.connections[0] | .pid == $pid and .uid == $uid and .device == 1 and .calls == 2 and
        .device_memory == 3 * 1024 * 1024 and .shared_memory > 0) and
    (.routines | length) == 1 and
    (.routines[0] | .name == "dgemm" and .calls == 2 and .waiting > 0 and .copying > 0 and
        .computing > 0) and (.routines[0] | .copying + .computing) < .uptime'
expect 0 "^$(id -un) +$holder +1 +2 +[0-9.]+ +3.0 +0$" blasctl status
grep -E '^dgemm +2( +[0-9.]+){3}$' "$work/output"
wait_until at_rest
touch "$FAULTS/hung"
rm hold
wait_until status_has '.connections[0].queued > 0'
release "$FAULTS/hung"

echo "== a name cannot forge a line or steer a terminal"
name=$'one\nblasd: forged \e[2J \xc2\x9b2J %s%n'
client device 1 alloc 1 publish "$name"
escaped='one\x0ablasd: forged \x1b[2J \xc2\x9b2J %s%n'
grep -F "published \"$escaped\"" "$daemon_log"
blasctl matrices | grep -F "$escaped"
[[ $(blasctl matrices --json | jq -r '.matrices[0].name') == "$name" ]]
! grep -v '^blasd: ' "$daemon_log" || fail "the log has other lines"

echo "== a matrix on another device is named, with the remedy"
expect 1 'is on device 1.*blasd_connect_device' client device 0 open "$name"
client device 1 open "$name"

echo "== idle, with a client connected, no thread wakes"
wake_ups() {
    cat /proc/{"$daemon_pid","$server"}/task/*/status | awk '/ctxt_switches/ { n += $2 } END { print n }'
}
sleeps_through() {
    local before

    before=$(wake_ups)
    sleep "$1"
    (($(wake_ups) == before))
}
server=$(status_of pid)
holding hold client multiply 64 hold hold
# ThreadSanitizer has a thread of its own that does.
grep -q libtsan "/proc/$server/maps" || wait_until sleeps_through "${IDLE_SECONDS-1.2}"
release hold
