#!/bin/bash
# Programs that do not build. The flags redefine a name in the source, and so break it.
# shellcheck source=tests/harness.sh
. "${srcdir:?}/tests/harness.sh"

multiply=$BLASD_BUILD/tests/lifecycle/multiply
use_pocl_alone

echo "the CPU core gives way to the portable one"
POCL_EXTRA_BUILD_FLAGS=-Dmultiply_panel=1 start_daemon --state-dir "$work/cold"
"$multiply"
grep 'gemm_cpu is unusable.*the portable core takes its place' "$daemon_log"
expect 0 gemm_tiled blasctl cache list
stop_daemon

echo "with only GEMM cached, other calls fail, and the daemon carries on"
POCL_EXTRA_BUILD_FLAGS=-Dget_group_id=1 start_daemon --state-dir "$work/cold"
"$BLASD_BUILD/tests/unit/api/queued"
expect 1 'building' blasctl cache warm
