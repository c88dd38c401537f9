#!/bin/bash
# MKL, with both widths of integer and under all its spellings, and conda-forge's NumPy on it.

# shellcheck source=tests/programs/common.sh
. "${srcdir:?}/tests/programs/common.sh"

conda_environment mkl numpy 'libblas=*=*mkl'
lib=$environment/lib
export MKL_THREADING_LAYER=SEQUENTIAL
start_daemon

# with_mkl INTEGER LIBRARY...
with_mkl() {
    local flags=(-DMKL -DINT="$1" "-Wl,--no-as-needed,-rpath,$lib" "${@:2}" -lm)

    check_products 8 "${flags[@]}"
    check_lapack "${flags[@]}"
    compile -I"$srcdir" -o "$work/batches" "$srcdir/tests/dropin/binding/batches.c" "${flags[@]}"
    "$work/batches" 1
    served_at_least 11 blasctl run -- "$work/batches" 1
    BLASD_MODE=auto BLASD_LOG=calls blasctl run -- "$work/batches" 2
}

with_mkl int32_t "$lib"/libmkl_rt.so.?
MKL_INTERFACE_LAYER=ILP64 with_mkl int64_t "$lib"/libmkl_rt.so.?
with_mkl int32_t "$lib"/libmkl_{intel_lp64,sequential,core}.so.?
with_mkl int64_t "$lib"/libmkl_{intel_ilp64,sequential,core}.so.?
stop_daemon
start_daemon
check_numpy "$environment/bin/python"

echo "as BLASD_HOST_BLAS, its results reach a caller that has other conventions"
BLASD_HOST_BLAS=$(echo "$lib"/libmkl_rt.so.?) check_products 5 "$REFERENCE_BLAS"
