#!/bin/bash
# LAPACK's routines under Oclgrind, which reports overruns and races.

# shellcheck source=tests/lapack/common.sh
. "${srcdir:?}/tests/lapack/common.sh"

# Small blocks in one precision, and the built-in values in another. See unchecked_values.c.
PATH=$BLASD_BUILD/tests/lapack:$PATH UNCHECKED_VALUES=$(small_blocks c) start_on_oclgrind
check properties --cases 3 --least 18 --size 24 "$(factorisations c)"
check properties --cases 2 --least 18 --size 20 cheevr chegvd cgesdd cgelsd
check properties --cases 8 --least 6 --size 10 cheevd cgesvd
grep -q 'compiled lu c .*PANEL=4' "$daemon_log"
grep -q 'compiled two_sided c .*PANEL=2' "$daemon_log"
check properties --cases 2 --size 10 dgesv dposv dgels dsyevd dgesdd
stop_on_oclgrind
