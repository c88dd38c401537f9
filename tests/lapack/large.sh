#!/bin/bash
# LU, Cholesky and QR of large matrices. It is meant for a machine with a GPU, 16 cores and 32 GiB.

# shellcheck source=tests/lapack/common.sh
. "${srcdir:?}/tests/lapack/common.sh"

# The reference LAPACK takes most of the time, so each precision and group of routines has a process.
runs=()
for precision in s d c z; do
    for group in 'getrf gesv' 'getr[si] tr*' 'po* geqrf' '??[gm]qr gels'; do
        runs+=("$precision${group// / $precision}")
    done
done

keep_freed_memory
start_daemon --no-precompile
check_together "${runs[@]/#/properties --cases 12 --least 200 --size 600 --length 10000 }"
check_together "${runs[@]/#/properties --first 12 --cases 6 --least 1000 --size 1500 --length 70000 }"
