#!/bin/bash
# In auto mode it does not show which side found the eigenvectors or singular vectors, and the host
# redoes, from the intact input, any call whose data is unusual.

# shellcheck source=tests/dropin/lapack/common.sh
. "${srcdir:?}/tests/dropin/lapack/common.sh"
# shellcheck source=tests/dropin/lapack/spectral.sh
. "$sources/spectral.sh"

export LD_LIBRARY_PATH=$system_libraries/openblas-pthread
build_spectral "$REFERENCE_LAPACK"

echo "== with no daemon, the host's vectors follow the sign rule from order 128, and only then"
spectral auto hosts 128 '@(d*|[scz]*@(-VL|-V??|-1VL|-A|-o-wide|-SN-tall))'
spectral auto untouched 127 'd@(sy*|gesdd-S)'
spectral auto untouched 90 'dgesdd-S-wide'
spectral off untouched 128 'dsyevd-VL'

start_daemon --staged
each='d*@(-VL|-NU|-VU|-V??|-nvl|-1VL|-3VU|-S-tall|-o-wide|-AN|lsd-tall|lsd-wide)'
all_served require 20 "$each" # so that the kernels are ready

if status_is 'devices[0].type' cpu; then
    echo "== a host that is faster keeps its calls"
    spectral auto hosts 200 'd@(syevd-VL|gesdd-S|gelsd)'
    ! grep ': daemon' "$work/stderr" || fail "the daemon got a call"
fi

mkdir slow
build slow/libblas.so.3 slow_blas -shared -fPIC -DONLY_SAMPLE "$system_libraries/libopenblas.so.0"
export LD_LIBRARY_PATH=$work/slow:$system_libraries/lapack

echo "== beside one that seems slow, first calls are served, whatever lies where LAPACK does not read"
for order in 128 260; do # one round trip, and several
    all_served auto $order "$each"
done
all_served auto 260 dgelsd deficient tolerant

# redone REASON EXPECTATION ORDER CASE VARIATION: none of the host's inner calls is routed.
redone() {
    spectral auto "${@:2}"
    said "^blasd: ${4%%-*} .*: host \(.*$1"
}

echo "== unusual data"
for order in 128 260; do
    redone rank hosts $order dgelsd deficient
    redone interval hosts $order dsyevr-VVU edge
    redone 'not positive definite' untouched $order dsygvd-1VL indefinite
    redone 'nearly singular' hosts $order dsygvd-3NL barely
done
redone NaN untouched 128 dsyevd-NU nan
redone NaN untouched 260 dgesdd-o nan
redone Inf untouched 260 dsyev-NL inf
redone Inf values 260 dgesvd-NS huge vt-in-a

# graded CASE VARIATION...
graded() {
    spectral auto values 128 "$@"
    grep -q "^blasd: ${1%%-*} .*: host (the matrix is graded" "$work/stderr" || fail "not graded: $*"
}

echo "== a variable in other units than the rest"
for size in large small; do
    graded dsyevr-VAL $size-row $size-column
    graded dsyevd-NU $size-row $size-column
    graded dgesdd-S-tall $size-column
    graded dgesdd-S-wide $size-row
    graded dgesvd-NN $size-row
done

# The call may be over before it is seen, so this is tried until it is not.
killed_in_time() {
    local server caller

    server=$(status_of pid)
    spectral auto same 400 dgesdd-o &
    caller=$!
    while kill -0 $caller 2>/dev/null; do
        if status_is 'connections | any(.device_memory > 1e6 and .queued > 0)' true; then
            kill -KILL "$server"
            wait_until replaced "$server"
            break
        fi
    done
    wait $caller || fail "wrong results after the daemon was killed"
    grep -q 'dgesdd .*: host (the daemon is away' "$work/stderr"
}

echo "== the daemon is killed during a call"
wait_until killed_in_time
stop_daemon

echo "== the daemon has no room, and the host's sygvd calls syevd"
start_daemon --staged --max-device-memory 2
declined() {
    spectral auto same 400 dsygvd-1VL
    grep -q 'dsygvd .*: host (the daemon has no room' "$work/stderr"
}
wait_until declined
grep -q '^blasd: dsyevd ' "$work/stderr" || fail "the inner call was not routed"
