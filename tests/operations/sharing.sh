#!/bin/bash
# Clients that take too much, or behave badly, beside one that does not. The daemon has little room.
# shellcheck source=tests/operations/common.sh
. "${srcdir:?}/tests/operations/common.sh"

# cap_memory MIB: the serving process may grow by no more than that.
cap_memory() {
    local size

    size=$(awk '/^VmSize/ { print $2 }' "/proc/$server/status")
    prlimit --pid "$server" --as=$(((size + $1 * 1024) * 1024)):
}

start_with_cap() {
    MALLOC_ARENA_MAX=1 start_daemon "$@"
    server=$(status_of pid)
    client multiply 256 queue 1 batches 3000 convolve 2 sync -
    wait_until at_rest
    cap_memory 192
}

echo "== each limit's refusal names it, and comes before any memory is taken"
start_with_cap --staged --max-connections 4 --max-user-connections 8 --max-frame 64 \
    --max-queued 64 --max-shared-memory 64 --max-device-memory 64
expect 1 'max-device-memory of 64 MiB' client alloc 1024
expect 1 'max-shared-memory of 64 MiB' client shared 65
expect 1 'max-shared-memory of 64 MiB' client shared 40 shared 40
expect 1 "a batch's lists.*max-shared-memory" client shared 62 batches 70000 sync -
wait_until status_has '.users == []'
client shared 63 batches 3000 sync - # they take turns in what is left
wait_until status_has '.users == []'
client shared 62 multiply 600 # the ring makes do with what is left
expect 1 'workspace.*max-device-memory of 64 MiB' client convolve 31 sync -
wait_until status_has '.users == []'
neighbours
client multiply 256
status_is pid "$server"
stop_daemon

echo "== within the limits, a lack of memory is an error for that call alone"
start_with_cap
holding hold client hold hold multiply 256
expect 1 'out of memory' client alloc 256
expect 1 'out of memory' client shared 256
release hold

echo "== idle buffers make way for an allocation that they do not suit"
client alloc 110
wait_until status_has '.users == []'
client alloc 130

echo "== a client that is killed leaves nothing"
holding hold client shared 8 alloc 8 queue 500 hold hold
kill -KILL "$holder"
wait "$holder" || true
wait_until status_has '.clients == 0 and .users == []'
! grep memfd:blasd "/proc/$server/maps" || fail "its shared memory is still mapped"
status_is pid "$server"
