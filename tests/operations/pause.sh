#!/bin/bash
# Time for which the serving process is stopped counts against no deadline.
# shellcheck source=tests/operations/common.sh
. "${srcdir:?}/tests/operations/common.sh"

# As when a whole job is suspended, the client stops too.
pause() {
    kill -STOP "$server" "$holder"
    sleep "$1"
    kill -CONT "$server" "$holder"
}

echo "== in the middle of a call, for longer than --device-timeout"
start_faulty_daemon --device-timeout 2
server=$(status_of pid)
client multiply 64 alloc 1 publish weights
wait_until at_rest
touch "$FAULTS/hung"
holding "$FAULTS/waiting" client multiply 64
pause 3
status_is pid "$server"
release "$FAULTS/hung"
client open weights
stop_daemon

echo "== while it stops, for longer than it gives calls to finish"
rm "$FAULTS/waiting"
start_faulty_daemon
server=$(status_of pid)
client multiply 64
wait_until at_rest
touch "$FAULTS/hung"
holding "$FAULTS/waiting" client multiply 64
: >"$daemon_log"
kill "$daemon_pid"
wait_until logged stopping
pause 10.5
sleep 0.1
release "$FAULTS/hung"
wait "$daemon_pid"
daemon_pid=
