#!/bin/bash
# The system's NumPy and SciPy, which use the system's BLAS.

# shellcheck source=tests/programs/common.sh
. "${srcdir:?}/tests/programs/common.sh"

check_python "${SYSTEM_PYTHON:-/usr/bin/python3}"
