#!/bin/bash
# What the daemon holds for its clients stays within its bounds, and the status shows whose it is.
# shellcheck source=tests/operations/common.sh
. "${srcdir:?}/tests/operations/common.sh"

use_pocl_alone
# Each load has a daemon of its own, so that none can use what another has freed.
for load in a_growing idle_buffers a_steady only_a_small half_sent large_frames a_handled unread \
    queued handles; do
    start_faulty_daemon --max-device-memory 64
    client multiply 16 convolve 2 sync -
    wait_until at_rest
    loads "$load*" 2>&1 | tee output
    grep -q 'PASSED.* 1 test' output
    stop_daemon
done

echo "== idle buffers are charged to the user who freed them"
start_daemon
client alloc 32
wait_until status_has ".memory.users[] | select(.uid == $EUID) | .idle == 32 * 1024 * 1024"
expect 0 "^  $(id -un) +1 sockets; 32.0 MiB in idle buffers" blasctl status
