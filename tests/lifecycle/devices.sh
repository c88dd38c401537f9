#!/bin/bash
# Finding, choosing and sharing out devices. PoCL can pose as several.
# shellcheck source=tests/harness.sh
. "${srcdir:?}/tests/harness.sh"

multiply=$BLASD_BUILD/tests/lifecycle/multiply

served() {
    blasctl devices --json | jq -e "$1" || fail "the devices are not: $1"
}

mkdir "$work/no-drivers"
OCL_ICD_VENDORS=$work/no-drivers expect 1 'no OpenCL device.*pocl-opencl-icd' blasd
OCL_ICD_VENDORS=$work/no-drivers expect 1 'no OpenCL device.*pocl-opencl-icd' blasctl start
[[ ! -e $BLASD_SOCKET ]] || fail "a daemon that did not start left its socket"

echo "a precision that the device lacks is refused"
LD_PRELOAD=$BLASD_BUILD/tests/lifecycle/.libs/single_precision.so start_daemon
served 'all(.double == false)'
expect 1 '^status 5: .*double' "$multiply" # BLASD_UNSUPPORTED
expect 0 'leaves double precision to the host' blasctl doctor
stop_daemon

use_pocl_alone
export POCL_DEVICES='basic pthread'
expect 1 'no device matches.*abacus' blasd --device abacus
expect 1 'there is device 1: (pthread|cpu)' blasd --device 2

start_daemon
name=$(status_of 'devices[0].name[:9]')
stop_daemon
start_daemon --device 1
served 'map(.index) == [1]'
stop_daemon
start_daemon --device "${name^^}"
served 'map(.index) == [0]'
stop_daemon

echo "each connection gets the least busy device, up to the limit"
POCL_DEVICES='pthread pthread' start_daemon --max-connections 4
"$multiply" 4
served 'map(.calls) == [2, 2]'
wait_until status_is clients 0
expect 1 'full.*max-connections' "$multiply" 5
wait_until status_is clients 0
"$multiply"
