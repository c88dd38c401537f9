#!/bin/bash
# In auto mode, a slow host's LAPACK calls go to the daemon. But the host redoes, from the intact
# input, any call whose data is unusual or that the daemon cannot finish.

# shellcheck source=tests/dropin/lapack/common.sh
. "${srcdir:?}/tests/dropin/lapack/common.sh"

start_daemon --staged
for routine in "${routines[@]}"; do # so that the kernels are ready
    BLASD_MODE=require "${with_blasd[@]}" "$routine" 300 >/dev/null
done
BLASD_MODE=require "${with_blasd[@]}" dgels 300 wide >/dev/null

echo "== a host that is faster keeps its calls"
if status_is 'devices[0].type' cpu; then
    LD_LIBRARY_PATH=$system_libraries/openblas-pthread compare 3 dgesv 300
    said 'dgesv .*: host'
fi

mkdir slow
build slow/libblas.so.3 slow_blas -shared -fPIC "$system_libraries/libopenblas.so.0"
export LD_LIBRARY_PATH=$work/slow:$system_libraries/lapack

echo "== a process's first call is served, whatever lies where LAPACK does not read"
for routine in "${routines[@]}"; do
    served "$routine" 300
done
served dgels 300 wide
for routine in dposv dtrtri dtrtrs; do
    served $routine 300 upper
done

echo "== so are matrices that are badly scaled, or ill-conditioned but safely definite"
served dpotrf 300 scaled
served dgetrf 300 scaled
for triangle in lower upper; do
    BLASD_LOG=calls expect 0 'dpotrf .*: daemon' "${with_blasd[@]}" dpotrf 300 twin jitter $triangle
done

# redone REASON ROUTINE ARGUMENT...: the bits are the host's, and none of its inner calls is routed.
redone() {
    compare 3 "${@:2}"
    said "^blasd: $2 .*: host \(.*$1"
}

echo "== unusual data, in calls that take one round trip and in longer ones"
for n in 200 300; do
    redone singular dgesv $n zero
    redone singular dgetrf $n twin
    redone singular dposv $n twin
    redone NaN dgeqrf $n nan
done
calls=$(status_of calls)
redone 'not positive definite' dpotrf 300 zero upper
status_is calls "$calls" || fail "the daemon factorised a matrix with a 0 on its diagonal"
redone singular dgels 300 twin
redone singular dgels 300 twin wide
redone singular dgetri 300 zero
redone 'operand holds .* NaN' dgetrs 300 nan
redone 'operand holds .* NaN' dormqr 300 nan

# By then the daemon may already have sent all the rest, so this is tried until it has not.
killed_in_time() {
    BLASD_MODE=require "${with_blasd[@]}" dgesv 1000 >/dev/null
    server=$(status_of pid)
    BLASD_LOG=calls "${with_blasd[@]}" dgesv 1000 kill="$server" >ours 2>"$work/stderr"
    wait_until replaced "$server"
    grep -q 'dgesv .*: host (the daemon is away' "$work/stderr"
}

echo "== the daemon is killed after part of the result has overwritten the input"
wait_until killed_in_time
./caller dgesv 1000 | cmp - ours
stop_daemon

echo "== it has no room, and the host's inner calls are routed in turn"
start_daemon --staged --max-device-memory 2
declined() {
    compare 1 dgetrf 600
    grep -q 'dgetrf .*: host (the daemon has no room' "$work/stderr"
}
wait_until declined
grep -q '^blasd: dgemm ' "$work/stderr" || fail "no inner call was routed"
