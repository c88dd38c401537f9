#!/bin/bash
# Debian's OpenBLAS and reference BLAS with 64-bit integers, which have the usual names.

# shellcheck source=tests/programs/common.sh
. "${srcdir:?}/tests/programs/common.sh"

start_daemon
for library in openblas64-pthread/libopenblas64.so.0 blas64/libblas64.so.3; do
    library=$system_libraries/$library
    [[ -e $library ]] || skip "install the packages libopenblas64-0-pthread and libblas64-3"
    check_products 5 -DINT=int64_t "$library" -Wl,-rpath,"${library%/*}"
    expect 0 'host BLAS .*64-bit integers' blasctl doctor -- "$work/products"
done
library=$system_libraries/openblas64-pthread/libopenblas64.so.0
check_lapack -DINT=int64_t "$library" -Wl,-rpath,"${library%/*}"
