#!/bin/bash
# A long call shares the device, is not taken for a hang, and ends when its client does.
# shellcheck source=tests/operations/common.sh
. "${srcdir:?}/tests/operations/common.sh"

is_running() {
    status_has "any(.connections[]; .pid == $1 and .queued > 0 and .calls == 0)"
}

workspace_is_charged() {
    status_has '.users[0].device_memory > (.connections | map(.device_memory) | add) + 4e6'
}

# kill_client PID
kill_client() {
    kill -KILL "$1"
    wait "$1" || true
}

start_daemon --device-timeout 1 --max-device-memory 1100
server=$(status_of pid)

for kind in kernel launches; do
    echo "== $kind"
    holding hold client endless $kind hold hold sync -
    rm hold
    wait_until workspace_is_charged
    client multiply 64 multiply 300
    sleep 2 # past --device-timeout
    is_running "$holder"
    kill_client "$holder"
    wait_until status_has '.clients == 0 and .users == []'
    wait_until at_rest
    status_is pid "$server"
done

echo "== a workspace counts against the quota, with all else that the user holds"
expect 1 'workspace of [0-9]+ bytes.*max-device-memory of 1100 MiB' \
    client alloc 300 convolve 31 sync -
wait_until status_has '.users == []'

echo "== what lacks room only because of a running call waits for it"
holding hold client endless kernel hold hold sync -
endless=$holder
rm hold
wait_until workspace_is_charged
client alloc 1099 &
waiter=$!
wait_until is_running "$waiter"
client multiply 64
is_running "$waiter"
holding hold client endless kernel hold hold sync - # must not get before it
rm hold
wait_until is_running "$holder"
kill_client "$endless"
wait "$waiter"
kill_client "$holder"
status_is pid "$server"

# One core needs many seconds for this. A GPU would finish before the client could be killed.
if status_is 'devices[0].type' cpu; then
    echo "== a factorisation is left unfinished when its client dies"
    stop_daemon
    POCL_MAX_PTHREAD_COUNT=1 start_daemon --no-precompile
    holding hold client factor 8000 hold hold sync -
    rm hold
    wait_until workspace_is_charged
    client multiply 64
    is_running "$holder"
    calls=$(status_of calls)
    kill_client "$holder"
    wait_until status_has '.clients == 0 and .users == []'
    wait_until at_rest
    status_is calls "$calls"
fi
