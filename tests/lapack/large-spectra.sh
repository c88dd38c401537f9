#!/bin/bash
# Eigenvalues, the SVD and gelsd, up to order 2000. It is meant for a machine with a GPU, 16 cores
# and 48 GiB.

# shellcheck source=tests/lapack/common.sh
. "${srcdir:?}/tests/lapack/common.sh"

# The checks take most of the time, so each precision and pair of routines has a process.
runs=()
for precision in s d c z; do
    for pair in '??gvd ??ev' '??gv ??evd' 'gesdd ??evr' 'gesvd gelsd'; do
        runs+=("$precision${pair// / $precision}")
    done
done

keep_freed_memory
start_daemon --no-precompile
check_together "${runs[@]/#/properties --cases 16 --least 280 --size 520 --length 8000 }"
check_together "${runs[@]/#/properties --first 16 --cases 2 --least 2000 --size 2000 --length 6000 }"
