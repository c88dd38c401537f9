#!/bin/bash
# LAPACK's routines under Oclgrind, which reports overruns and races.

# shellcheck source=tests/lapack/common.sh
. "${srcdir:?}/tests/lapack/common.sh"

# Small blocks in one precision, and the built-in values in another. See unchecked_values.c.
PATH=$BLASD_BUILD/tests/lapack:$PATH UNCHECKED_VALUES=$(small_blocks c) start_on_oclgrind
check properties --cases 3 --least 18 --size 24 'c*'
grep -q 'compiled lu c .*PANEL=4' "$daemon_log"
check properties --cases 2 --size 10 dgesv dposv dgels
stop_on_oclgrind
