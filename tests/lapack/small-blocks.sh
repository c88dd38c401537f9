#!/bin/bash
# LAPACK's routines with blocks so small that small matrices reach every path. Then likewise with
# every launch cut into parts, as a long call's are; see ../conformance/cut_finely.c.

# shellcheck source=tests/lapack/common.sh
. "${srcdir:?}/tests/lapack/common.sh"

start_daemon --staged --no-precompile
small_blocks c >"$work/small.json"
expect 0 'PANEL .* 4' blasctl reload "$work/small.json"
check properties --first 100 --cases 36 --size 50 --length 200 "$(factorisations c)"
check faults --cases 8 --least 20 --size 50 "$(factorisations c)"
check properties --first 100 --cases 16 --size 36 --length 100 "$(spectral c)"
check faults --cases 1 --least 10 --size 20 cheevd cgesdd
stop_daemon

# The state folder has kept the parameters.
PATH=$BLASD_BUILD/tests/conformance:$PATH start_daemon --staged --no-precompile
uses_small_blocks() { [[ $(blasctl params) == *PANEL=4* ]]; }
wait_until uses_small_blocks
check properties --first 200 --cases 6 --least 30 --size 70 "$(factorisations c)"
check properties --first 200 --cases 3 --least 100 --size 150 "$(factorisations d)"
check properties --first 200 --cases 2 --least 30 --size 50 cheevr chegvd cgesvd cgelsd
grep -q 'cut a launch into parts' "$daemon_log"
