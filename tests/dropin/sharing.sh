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
