#!/bin/bash
# pip's NumPy and SciPy, each of which brings a private OpenBLAS under other names.
# PIP_PYTHON may name an interpreter that has them and pytest.

# shellcheck source=tests/programs/common.sh
. "${srcdir:?}/tests/programs/common.sh"

if [[ -z ${PIP_PYTHON-} ]]; then
    environment=$BLASD_BUILD/tests/programs/pip-environment
    PIP_PYTHON=$environment/bin/python
    need python3 python3
    python3 -m venv "$environment" || skip "cannot make an environment: install python3-venv"
    "$PIP_PYTHON" -m pip install --quiet numpy scipy pytest hypothesis ||
        skip "pip cannot install NumPy and SciPy"
fi
check_python "$PIP_PYTHON"
expect 0 'ok +LAPACK .*scipy_openblas64.*64-bit integers' \
    blasctl doctor -- "$PIP_PYTHON" -c 'import numpy; numpy.linalg.inv(numpy.eye(3))'
