# shellcheck shell=bash
# What the tests of other people's programs add to the harness.

# shellcheck source=tests/conformance/common.sh
. "${srcdir:?}/tests/conformance/common.sh"

skip_if_sanitized
programs=$(realpath "$srcdir/tests/programs")
export BLASD_MODE=require PYTHONDONTWRITEBYTECODE=1

# need COMMAND PACKAGE
need() {
    command -v "$1" >/dev/null || skip "$1 is missing: install the package $2"
}

# need_modules PYTHON MODULE...
need_modules() {
    local python=$1 module

    shift
    for module; do
        "$python" -c "import $module" 2>/dev/null || skip "$python cannot import $module"
    done
}

# same_answers COUNT COMMAND...: it prints the same with blasd, which serves that many calls.
same_answers() {
    local least=$1

    shift
    "$@" >"$work/own" || fail "fails even without blasd: $*"
    [[ -s $work/own ]] || fail "prints nothing: $*"
    served_at_least "$least" blasctl run -- "$@" >"$work/ours"
    cmp "$work/own" "$work/ours" || fail "other answers with blasd: $*"
}

# check_python PYTHON: NumPy's answers, and SciPy's own tests of the BLAS.
check_python() {
    need_modules "$1" numpy scipy pytest
    start_daemon
    same_answers 30 "$1" "$programs/answers.py"
    cd "$work" || fail "cannot enter $work"
    served_at_least 500 blasctl run -- "$1" -m pytest -q -p no:cacheprovider \
        --pyargs scipy.linalg.tests.test_{blas,fblas,cython_blas}
}

# two_ranks COMMAND...: the line from docs/mpi.md, kept to this machine and allowed to crowd it.
two_ranks() {
    mpirun.openmpi --allow-run-as-root --oversubscribe \
        --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo \
        -np 2 -x BLASD_SOCKET -x BLASD_MODE blasctl run -- "$@"
}
