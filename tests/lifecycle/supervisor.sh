#!/bin/bash
# The supervisor replaces a serving process that dies, and leaves nothing behind.
# shellcheck source=tests/harness.sh
. "${srcdir:?}/tests/harness.sh"

multiply=$BLASD_BUILD/tests/lifecycle/multiply

is_gone() {
    ! grep -sq '^State:.[^Z]' /proc/"$1"/task/*/status
}

start_daemon
first=$(status_of pid)
kill -KILL "$first"
wait_until is_gone "$first"
"$multiply" # waits in the socket's queue
second=$(status_of pid)
((second != first)) || fail "the serving process was not replaced"
grep 'killed by signal 9.*starting it again' "$daemon_log"

echo "a hang-up is not the end"
kill -HUP "$daemon_pid"
"$multiply"
status_is pid "$second"

echo "the serving process dies with the supervisor, and the stale socket is no obstacle"
kill -KILL "$daemon_pid"
wait "$daemon_pid" || true
daemon_pid=
wait_until is_gone "$second"
[[ -S $BLASD_SOCKET ]] || fail "there is no stale socket to test with"
expect 1 "no daemon answers.*$BLASD_SOCKET.*blasctl start" "$multiply"

echo "the folder that it was started in may go"
mkdir "$work/passing" && cd "$work/passing"
start_daemon --socket ../socket --state-dir ../cold
cd / && rmdir "$work/passing"
"$multiply"
unpacked=$(driver_folder)
[[ -d $unpacked ]]
stop_daemon
[[ ! -e $BLASD_SOCKET && ! -e $unpacked ]] || fail "a clean stop left files"
[[ $(ls "$work/cold/programs") ]] || fail "the state folder was lost"
