#!/bin/bash
# OpenBLAS's LAPACK keeps LU and Cholesky to itself; `run --reference-lapack` exposes them.

# shellcheck source=tests/programs/common.sh
. "${srcdir:?}/tests/programs/common.sh"

python=${SYSTEM_PYTHON:-/usr/bin/python3}
need_modules "$python" numpy
[[ -f $(dirname "$REFERENCE_BLAS")/../lapack/liblapack.so.3 ]] ||
    skip "the reference LAPACK is missing: install the package liblapack3"

start_daemon
for factorisation in lu cholesky; do
    BLASD_LOG=calls served_at_least 200 blasctl run --reference-lapack -- \
        "$python" "$programs/factor.py" "$factorisation" 2>"$work/log"
    grep -q dtrsm "$work/log" || fail "$factorisation made no level 3 call"
done
