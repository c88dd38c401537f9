#!/bin/bash
# What a device can do decides which clients get it, and how it is used.
# shellcheck source=tests/lifecycle/common.sh
. "${srcdir:?}/tests/lifecycle/common.sh"

use_pocl_alone
unset OCL_ICD_FILENAMES
compile -o "$work/scale" "$srcdir/tests/lifecycle/scale.c" "$REFERENCE_BLAS" \
    -Wl,-rpath,"$(dirname "$REFERENCE_BLAS")"

# scale PRECISIONS: a drop-in program's calls, one for each letter.
scale() {
    BLASD_MODE=require blasctl run -- "$work/scale" "$1"
}

echo "== the only device lacks a precision"
start_odd_daemon single
served 'all(.double == false)'
expect 1 '^status 5: .*double' "$multiply" # BLASD_UNSUPPORTED
expect 0 'leaves double precision to the host' blasctl doctor
stop_daemon
start_odd_daemon flushing
served 'all(.denormals == false)'
scale d
expect 1 'flushes denormals' scale s
expect 0 'leaves single precision to the host' blasctl doctor
stop_daemon

echo "== another device has it"
export POCL_DEVICES='pthread pthread'
start_odd_daemon 'gpu single'
"$multiply"
served 'map(.calls) == [0, 1]'
scale sdsds
served 'map(.calls) == [3, 3]'
expect 0 'leaves double precision to another device' blasctl doctor
stop_daemon
start_odd_daemon 'gpu flushing'
scale dsd
served 'map(.calls) == [2, 1]'
stop_daemon

echo "== of one kind, the faster gets more clients"
start_odd_daemon slow
"$multiply" 3
served 'map(.calls) == [0, 3]'
stop_daemon

echo "== llvmpipe comes last, and may compile at a launch"
start_odd_daemon 'llvmpipe late' --device-timeout 1
served '.[1].name | startswith("llvmpipe")'
stop_daemon
unset POCL_DEVICES
start_odd_daemon 'llvmpipe late' --device-timeout 1
scale d
stop_daemon

echo "== work-groups that the device limits"
start_odd_daemon 'gpu narrow' --staged
conform properties api-device --cases 4 --least 40 --size 70 saxpy sdot sgemv sger ssymm strsv
! grep 'smaller work-groups' "$daemon_log" || fail "the built-in values did not fit"
stop_daemon

echo "== work-groups that a kernel limits"
start_odd_daemon 'gpu narrow spilling' --staged
conform properties api-device --cases 4 --least 40 --size 70 sdot sger
grep 'reduce gets smaller work-groups' "$daemon_log"
echo '{"blasd": 1, "sets": [{"kernel": "ger", "precision": "s", "size": "small",
    "values": {"WGS1": 32, "WGS2": 1}}]}' >"$work/large.json"
expect 1 'needs work-groups of 32 items, and .* allows it 16' blasctl reload "$work/large.json"
