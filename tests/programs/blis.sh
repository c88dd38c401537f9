#!/bin/bash
# BLIS, by its own name and as the system NumPy's libblas.so.3.

# shellcheck source=tests/programs/common.sh
. "${srcdir:?}/tests/programs/common.sh"

python=${SYSTEM_PYTHON:-/usr/bin/python3}
blis=$system_libraries/blis-pthread
need_modules "$python" numpy
[[ -e $blis/libblis.so.4 ]] || skip "BLIS is missing: install the package libblis4-pthread"

start_daemon
export LD_LIBRARY_PATH=$blis:$system_libraries/lapack
check_products 5 "$blis/libblis.so.4"
same_answers 30 "$python" "$programs/answers.py"
expect 0 "host BLAS +$blis/" blasctl doctor -- "$python" "$programs/answers.py" >/dev/null
