#!/bin/bash
# The system's NumPy gives the same answers through the daemon as without it.

# shellcheck source=tests/programs/common.sh
. "${srcdir:?}/tests/programs/common.sh"

python=${SYSTEM_PYTHON:-/usr/bin/python3}
need_modules "$python" numpy
start_daemon
check_numpy "$python"

echo "and so it does with blasd as its libblas.so.3 and liblapack.so.3"
BLASD_LOG=summary LD_LIBRARY_PATH=$libraries "$python" "$programs/answers.py" 2>"$work/log" |
    cmp - "$work/own"
grep -E 'dgesv: 3 calls: 3 on the daemon' "$work/log" || fail "$(cat "$work/log")"

check_set_mode python 'import numpy; numpy.ones((300, 300)) @ numpy.ones((300, 300))' "$python"
