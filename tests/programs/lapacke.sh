#!/bin/bash
# LAPACKE's callers are served, in either layout, through the Fortran routines that LAPACKE calls.

# shellcheck source=tests/programs/common.sh
. "${srcdir:?}/tests/programs/common.sh"

[[ -e $system_libraries/liblapacke.so ]] || skip "install the package liblapacke-dev"
compile -o "$work/lapacke" "$programs/lapacke.c" -llapacke
start_daemon
for host in lapack openblas-pthread; do
    LD_LIBRARY_PATH=$system_libraries/$host same_answers 4 "$work/lapacke"
done
LD_LIBRARY_PATH=$libraries served_at_least 4 "$work/lapacke" | cmp - "$work/own"
served_each 6 dgesv dgels
