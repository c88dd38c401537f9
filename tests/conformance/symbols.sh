#!/bin/bash
# What the two drop-in libraries export.

# shellcheck source=tests/conformance/common.sh
. "${srcdir:?}/tests/conformance/common.sh"

exports() {
    nm -D --defined-only "$1" | awk '{ sub(/@.*/, "", $3); print $3 }' | sort -u
}

exports "$REFERENCE_BLAS" >"$work/reference"
exports "$libraries/libblas.so.3" >"$work/drop-in"
exports "$libraries/libblasd-preload.so" >"$work/preload"
grep -qx dgemm_ "$work/reference" || fail "$REFERENCE_BLAS exports no dgemm_"
grep -qx dgemm_ "$work/preload" || fail "the preload library exports no dgemm_"

# LAPACK binds eagerly, so one missing symbol stops a program from starting.
missing=$(comm -23 "$work/reference" "$work/drop-in")
[[ -z $missing ]] || fail "libblas.so.3 lacks: $missing"

# It would displace the handlers with which NumPy and R turn a bad argument into an exception.
if grep xerbla "$work/preload"; then
    fail "the preload library exports an error handler"
fi
