#!/bin/bash
# conda-forge's NumPy and SciPy, which find their own BLAS by RPATH.
# CONDA_PYTHON may name an interpreter that has them and pytest.

# shellcheck source=tests/programs/common.sh
. "${srcdir:?}/tests/programs/common.sh"

if [[ -z ${CONDA_PYTHON-} ]]; then
    conda_environment conda numpy scipy scipy-tests pytest hypothesis
    CONDA_PYTHON=$environment/bin/python
fi
check_python "$CONDA_PYTHON"
