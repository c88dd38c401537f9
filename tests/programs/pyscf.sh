#!/bin/bash
# PySCF finds the same energies through the daemon as without it.
# PYSCF_PYTHON may name an interpreter that has it.

# shellcheck source=tests/programs/common.sh
. "${srcdir:?}/tests/programs/common.sh"

if [[ -z ${PYSCF_PYTHON-} ]]; then
    pip_environment pyscf pyscf
    PYSCF_PYTHON=$environment/bin/python
fi
export OMP_NUM_THREADS=1
start_daemon
same_answers 20 "$PYSCF_PYTHON" "$programs/energy.py"
cat "$work/ours"
# Which routine it calls depends on its version.
blasctl status --json | jq -e '[.routines[] | select(.name | test("^dsy(ev|gv)")).calls] | add >= 5' ||
    fail "the daemon solved too few eigenproblems"
