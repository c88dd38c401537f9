#!/bin/bash
# Netlib's own 24 test programs, with every call sent to the daemon.

# shellcheck source=tests/conformance/common.sh
. "${srcdir:?}/tests/conformance/common.sh"

skip_if_sanitized
export NETLIB_DIR=${NETLIB_DIR:-$(dirname "$REFERENCE_BLAS")}
[[ -x $NETLIB_DIR/xblat1d ]] || skip "netlib's programs are missing: install libblas-test"

start_daemon
export BLASD_MODE=require TMPDIR=$work

# The programs mostly wait for replies, so the precisions run side by side.
all_programs() {
    local suite=$srcdir/tests/conformance/netlib-suite type pid pids=() status=0

    for type in s d c z; do
        "$suite" "$libraries" xblat{1,2,3}$type x${type}cblat{1,2,3} &
        pids+=($!)
    done
    for pid in "${pids[@]}"; do
        wait "$pid" || status=1
    done
    return $status
}

served_at_least 700000 all_programs
