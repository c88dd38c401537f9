#!/bin/bash
# MKL's batched GEMMs reach the daemon, under both widths of integer.

# shellcheck source=tests/dropin/binding/common.sh
. "${srcdir:?}/tests/dropin/binding/common.sh"

start_daemon --staged
for integer in int32_t int64_t; do
    library host.so tiny -DINT=$integer -DSLOW
    program batches batches -DINT=$integer "$work/host.so"
    BLASD_MODE=off BLASD_LOG=summary expect 0 '3 calls: 0 on the daemon' blasctl run ./batches 1

    # Five groups in each of two calls, and a strided batch.
    calls=$(status_of calls)
    BLASD_MODE=require blasctl run ./batches 1
    status_is calls $((calls + 11)) || fail "the daemon served $(status_of calls) calls"

    # The small groups stay on the host, in the same calls whose large ones leave it.
    BLASD_LOG=calls expect 0 'm=70 .*batch_count=40: daemon' blasctl run ./batches 3
    grep -q 'dgemm m=150 .*: daemon' "$work/output" || fail "a single large product stayed"
    grep -q 'm=3 .*: host (small)' "$work/output" || fail "no small group stayed"
done
