#!/bin/bash
# Calls that other BLAS libraries are known to have got wrong.

# shellcheck source=tests/conformance/common.sh
. "${srcdir:?}/tests/conformance/common.sh"

start_daemon
for entry in fortran api-device; do
    conform faults "$entry"
done

# With these values, shipped for the Apple M1, CLBlast's GEMM is silently wrong.
values='GEMMK=1 KREG=8 KWG=1 KWI=1 MDIMA=32 MDIMC=32 MWG=64 NDIMB=8 NDIMC=8 NWG=128'
cat >"$work/m1.json" <<END
{"kernel_family": "xgemm_12", "precision": "32", "device": "Apple M1", "best_time": "1.0",
 "best_parameters": "$values SA=0 SB=0 STRM=0 STRN=0 VWM=2 VWN=4 PRECISION=32", "results": []}
END
expect 1 'GEMMK=1' blasctl reload --any-device "$work/m1.json"
status_is generation 0 || fail "a refused file changed the parameters"

# shellcheck source=tests/conformance/probed-hosts.sh
. "$srcdir/tests/conformance/probed-hosts.sh"
for entry in fortran preload-cblas64 api-ordinary; do
    conform far "$entry" --cases 4
done
