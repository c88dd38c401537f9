#!/bin/bash
# A program keeps its rounding mode, exceptions, descriptors and signals, and can change blasd's
# mode.

# shellcheck source=tests/dropin/common.sh
. "${srcdir:?}/tests/dropin/common.sh"

# scenario ROUTINE ORDER NAME
scenario() {
    echo "== $*" >&2
    SLOW_HOST=${SLOW_HOST-1} LD_PRELOAD=$preload "$BLASD_BUILD/tests/dropin/hazards" "$mock" "$@"
}

start_daemon --staged
scenario dgemm "$large" rounding

# In one round trip, in chunks, and in panels.
for order in 140 "$large"; do
    scenario dgemm "$order" overflow
    scenario dtrsm "$order" overflow
done
SLOW_HOST=4 scenario dgemm 1024 overflow

BLASD_LOG=calls scenario dgemm 256 overflow-often 2>"$work/log" || fail "$(cat "$work/log")"
discarded() {
    sed -n "$1p" "$work/log" | grep -c 'host (the result holds an Inf'
}
(($(discarded '/^always/,/^by turns/') == 1 && $(discarded '/^by turns/,$') == 1)) ||
    fail "data that keeps overflowing is paid for twice: $(cat "$work/log")"

scenario dgemm "$large" descriptors 2>"$work/stderr" || fail "$(cat "$work/stderr")"
said '^== '
scenario dgemm "$large" jumps
scenario dtrsm 140 jumps
[[ $BLASD_CC == *-fsanitize* ]] || scenario dgemm "$large" jump-unseen # sanitizers must see every jump
SLOW_HOST=1 BLASD_HOST_BLAS=$mock "$BLASD_BUILD/tests/dropin/hazards" "$drop_in" dgemm 256 jumps

expect 0 '^blasd: the mode cannot be "sometimes"' scenario dgemm "$large" mode-changes
grep -Eq '^blasd: pid [0-9]+: ddot: 1 calls: 1 on the daemon, 0 on the host' "$work/output"
grep -Eq 'dgemm: .* [1-9][0-9]* on the daemon, .* (0\.[1-9]|[1-9])[0-9.]* s on the host' "$work/output"

echo "== an exception that a handler throws passes through a call, and the next is routed"
c++ -I"$srcdir" -o "$work/thrower" "$srcdir/tests/dropin/thrower.cc" "$REFERENCE_BLAS" \
    -Wl,-rpath,"${REFERENCE_BLAS%/*}"
BLASD_MODE=off BLASD_LOG=calls LD_PRELOAD=$preload "$work/thrower" 2>"$work/stderr"
said 'dgemm m=1000 ' 'dgemm m=2 '

scenario dgemm "$large" stderr
wait "$daemon_pid"
start_daemon
exec {unread}> >(:)
wait $!
SLOW_HOST=1 LD_PRELOAD=$preload "$BLASD_BUILD/tests/dropin/hazards" "$mock" dgemm "$large" \
    broken-stderr 2>&"$unread"
wait "$daemon_pid"
daemon_pid=
