#!/bin/bash
# In auto mode a call runs wherever it finishes sooner.

# shellcheck source=tests/dropin/common.sh
. "${srcdir:?}/tests/dropin/common.sh"

start_daemon --state-dir "$work/cold"

# Small calls neither connect nor make any other system call, however slow the host.
for routine in ddot dgemm dtrsm; do
    launch
    must_compute mock.so call "$routine" 8
    status_is clients 0 || fail "a small $routine connected"
    send sealed "$routine" 8 100000
    quit_silently
done

# The host answers while the kernels compile. Then the daemon takes over from a slow one.
launch SLOW_HOST=1
must_compute mock.so call dgemm "$large"
for routine in dgemm dtrsm; do
    wait_until computed_by daemon call "$routine" "$large"
    calls=$(status_of calls)
    must_compute daemon call "$routine" "$large" 3
    (($(status_of calls) >= calls + 3)) || fail "the daemon did not count the $routine calls"
done
must_compute mock.so call dgemm 8 100
quit_silently

# A new process's very first call goes to a daemon that is clearly faster.
launch SLOW_HOST=1
must_compute daemon call dgemm "$large"
quit_silently

# launch_claiming THREADS: a slow host, which looks fast because it claims so many threads. The
# process is left to run until connecting takes less than the share of its time for setting up.
launch_claiming() {
    launch SLOW_HOST=1 MOCK_THREADS="$1"
    must_compute mock.so call dtrsm 8
    sleep 0.1
}

# If the host only looks fast, two processes find that out, and the daemon tells the third.
for place in mock.so mock.so daemon daemon; do
    launch_claiming 100000
    must_compute "$place" call dtrsm 600
    quit_silently
done

# That says nothing about a host with another number of threads.
launch_claiming 200000
must_compute mock.so call dtrsm 600
quit_silently

# A fast host keeps the same calls, although the kernels are ready.
calls=$(status_of calls)
launch
must_compute mock.so call dgemm 1024 5
must_compute mock.so call dtrsm 1024 5
quit_silently
status_is calls "$calls" || fail "the daemon served a program whose own BLAS is faster"
