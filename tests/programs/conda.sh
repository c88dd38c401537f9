#!/bin/bash
# conda-forge's NumPy and SciPy, which find their own BLAS by RPATH.
# CONDA_PYTHON may name an interpreter that has them and pytest.

# shellcheck source=tests/programs/common.sh
. "${srcdir:?}/tests/programs/common.sh"

if [[ -z ${CONDA_PYTHON-} ]]; then
    environment=$BLASD_BUILD/tests/programs/conda-environment
    CONDA_PYTHON=$environment/bin/python
    if [[ ! -x $CONDA_PYTHON ]]; then
        need micromamba micromamba
        micromamba create --quiet --yes --prefix "$environment" --override-channels \
            --channel conda-forge numpy scipy scipy-tests pytest hypothesis ||
            skip "micromamba cannot install NumPy and SciPy"
    fi
fi
check_python "$CONDA_PYTHON"
