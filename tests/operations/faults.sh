#!/bin/bash
# A device that is fussy, hangs, is lost or stays away, and a daemon that is told to stop in mid-call.
# shellcheck source=tests/operations/common.sh
. "${srcdir:?}/tests/operations/common.sh"

prepare() {
    server=$(status_of pid)
    client multiply 64 queue 1 sync -
    wait_until at_rest
}

recovers() {
    wait_until replaced "$server"
    prepare
    status_is compiles 0 || fail "the cache is cold"
}

start_faulty_daemon --device-timeout 1
prepare

echo "== a driver that refuses rectangles"
for fault in picky flat; do
    touch "$FAULTS/$fault"
    "$BLASD_BUILD/tests/unit/api/rules" 'copies_go_between*'
    rm "$FAULTS"/{"$fault",refused}
done

echo "== a lost device"
touch "$FAULTS/lost"
expect 1 'lost the daemon' "$BLASD_BUILD/tests/lifecycle/multiply" # only ever launches
recovers
touch "$FAULTS/lost"
expect 1 'lost the daemon' client queue 1 sync -
recovers
logged 'device fault: .*CL_OUT_OF_RESOURCES'

echo "== a hung one"
touch "$FAULTS/hung"
expect 1 'lost the daemon' client multiply 64
rm "$FAULTS"/{hung,waiting}
recovers
logged 'device 0 hangs.*--device-timeout'
stop_daemon

echo "== one that stays away is tried less and less often"
start_faulty_daemon
server=$(status_of pid)
touch "$FAULTS/absent"
kill -KILL "$server"
wait_until logged 'exited with status [0-9]+; starting it again in 0.4 s'
rm "$FAULTS/absent"
recovers
[[ $(grep -o 'again in [0-9.]*' "$daemon_log" | tail -n +4 | head -n 4 | tr -dc '0-9.\n' | xargs) == \
    '0.05 0.1 0.2 0.4' ]]

echo "== SIGTERM lets a call finish"
touch "$FAULTS/hung"
holding "$FAULTS/waiting" client multiply 64
: >"$daemon_log"
kill "$daemon_pid"
wait_until logged stopping
sleep 0.2
release "$FAULTS/hung"
wait "$daemon_pid"
daemon_pid=
[[ ! -e $BLASD_SOCKET ]]
