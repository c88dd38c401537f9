#!/bin/bash
# What the drop-in libraries export.

# shellcheck source=tests/conformance/common.sh
. "${srcdir:?}/tests/conformance/common.sh"

exports() {
    nm -D --defined-only "$1" | awk '{ sub(/@.*/, "", $3); print $3 }' | sort -u
}

exports "$REFERENCE_BLAS" >"$work/reference"
exports "$libraries/libblas.so.3" >"$work/drop-in"
exports "$libraries/libblasd-preload.so" >"$work/preload"
grep -qx dgemm_ "$work/reference" || fail "$REFERENCE_BLAS exports no dgemm_"
grep -qx blasd_summary "$work/preload" || fail "the preload library exports no blasd_summary"

# LAPACK binds eagerly, so one missing symbol stops a program from starting.
missing=$(comm -23 "$work/reference" "$work/drop-in")
[[ -z $missing ]] || fail "libblas.so.3 lacks: $missing"

exports "$REFERENCE_LAPACK" >"$work/reference-lapack"
grep -qx dgesv_ "$work/reference-lapack" || fail "the reference LAPACK exports no dgesv_"
missing=$(exports "$libraries/liblapack.so.3" | comm -23 "$work/reference-lapack" -)
[[ -z $missing ]] || fail "liblapack.so.3 lacks: $missing"

# Callers of such a name would be bound to libblas.so.3, which does not know their LAPACK.
! grep -x dgesv_ "$work/drop-in" || fail "libblas.so.3 exports LAPACK's names"

# A BLAS symbol would change what the loader binds. An xerbla would displace NumPy's and R's.
if grep -v 'blasd_\|^__' "$work/preload"; then
    fail "the preload library exports more than its own functions"
fi
