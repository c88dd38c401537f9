#!/bin/bash
# pip's NumPy and SciPy, each of which brings a private OpenBLAS under other names.
# PIP_PYTHON may name an interpreter that has them and pytest.

# shellcheck source=tests/programs/common.sh
. "${srcdir:?}/tests/programs/common.sh"

if [[ -z ${PIP_PYTHON-} ]]; then
    pip_environment pip numpy scipy pytest hypothesis
    PIP_PYTHON=$environment/bin/python
fi
check_python "$PIP_PYTHON"
expect 0 'ok +LAPACK .*scipy_openblas64.*64-bit integers' \
    blasctl doctor -- "$PIP_PYTHON" -c 'import numpy; numpy.linalg.inv(numpy.eye(3))'
