#!/bin/bash
# Threads and forked children each get their own results.

# shellcheck source=tests/dropin/common.sh
. "${srcdir:?}/tests/dropin/common.sh"

start_daemon

launch BLASD_MODE=require
must_compute daemon call dgemm 8
must_compute daemon forks dgemm 8 1000
must_compute daemon call dgemm 8
must_compute daemon threads dgemm 8 1000
must_compute daemon threads dtrsm "$large" 2
status_is calls $((2 + 9 * 1000 + 8 * 1000 + 8 * 2)) ||
    fail "the daemon served $(status_of calls) calls"

# Operands this large start the threads that copy, which a child does not inherit.
must_compute daemon call dgemm 768
must_compute daemon forks dgemm 768
must_compute daemon call dgemm 768
quit_silently
wait_until status_is clients 0

launch SLOW_HOST=1
wait_until computed_by daemon call dgemm "$large"
for workers in threads forks; do
    wait_until computed_by daemon "$workers" dgemm "$large" 2
    must_compute mock.so "$workers" dgemm 8 100
done
quit_silently
stop_daemon

# On a device that operands are copied to, the threads' calls overlap.
start_daemon --staged
launch BLASD_MODE=require
for workers in threads forks threads; do
    must_compute daemon "$workers" dgemm 8 200
    must_compute daemon "$workers" dtrsm "$large" 2
done
quit_silently
status_is calls $(((8 + 9 + 8) * 202)) || fail "the daemon served $(status_of calls) calls"
stop_daemon

# The refusal of an extra connection is not taken for an outage, which would print a notice.
start_daemon --staged --max-user-connections 1
launch SLOW_HOST=1
wait_until computed_by daemon call dgemm "$large"
wait_until computed_by daemon threads dgemm "$large" 2
quit_silently
