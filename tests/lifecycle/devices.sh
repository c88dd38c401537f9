#!/bin/bash
# Finding, choosing and sharing out devices. PoCL can pose as several.
# shellcheck source=tests/lifecycle/common.sh
. "${srcdir:?}/tests/lifecycle/common.sh"

mkdir "$work/no-drivers"
OCL_ICD_VENDORS=$work/no-drivers expect 1 'no OpenCL device.*pocl-opencl-icd' blasd
OCL_ICD_VENDORS=$work/no-drivers expect 1 'no OpenCL device.*pocl-opencl-icd' blasctl start
[[ ! -e $BLASD_SOCKET ]] || fail "a daemon that did not start left its socket"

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
