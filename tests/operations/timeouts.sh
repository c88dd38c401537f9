#!/bin/bash
# Nobody waits for ever on a stopped daemon, and nobody gives up on one that is only busy.
# shellcheck source=tests/operations/common.sh
. "${srcdir:?}/tests/operations/common.sh"

# gives_up NAME COMMAND...: in the background.
gives_up() {
    local status=0

    timeout 45 "${@:2}" >"$1.out" 2>&1 || status=$?
    echo "$1, after $((SECONDS - stopped)) s: $(<"$1.out")"
    ((status == 1)) && grep -q 'lost the daemon' "$1.out"
}

start_faulty_daemon
server=$(status_of pid)
client multiply 256 queue 1 sync -
wait_until at_rest

echo "== busy"
touch "$FAULTS/hung"
holding "$FAULTS/waiting" client multiply 256
sleep 25
release "$FAULTS/hung"

echo "== stopped"
stopped=$SECONDS clients=()
for what in 'multiply 256' 'queue 100000' 'alloc 1'; do
    # shellcheck disable=SC2086
    holding "$what" gives_up "$what" client queue 1 sync - hold "$what" $what
    clients+=("$holder")
done
kill -STOP "$server"
rm 'multiply 256' 'queue 100000' 'alloc 1'
gives_up connecting client &
clients+=($!)
gives_up blasctl blasctl status &
clients+=($!)
failures=0
for client in "${clients[@]}"; do
    wait "$client" || failures=$((failures + 1))
done
kill -CONT "$server"
((failures == 0)) || fail "$failures clients did not give up"
client multiply 256
wait_until status_has ".pid == $server and .users == []"

echo "== SIGTERM does not wait for ever on a device"
rm "$FAULTS/waiting"
touch "$FAULTS/hung"
holding "$FAULTS/waiting" client multiply 256
kill "$daemon_pid"
wait_until logged 'leaving a device at work'
wait "$daemon_pid"
daemon_pid=
! wait "$holder" || fail "the call that was cut off succeeded"

echo "== nor on one that hangs only as it is closed"
rm "$FAULTS/hung"
: >"$daemon_log"
start_faulty_daemon
client multiply 256
wait_until at_rest
touch "$FAULTS/hung"
kill "$daemon_pid"
wait_until logged 'leaving a device at work'
wait "$daemon_pid"
daemon_pid=
