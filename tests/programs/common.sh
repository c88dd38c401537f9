# shellcheck shell=bash
# What the tests of other people's programs add to the harness.

# shellcheck source=tests/conformance/common.sh
. "${srcdir:?}/tests/conformance/common.sh"

# shellcheck source=tests/dropin/lapack/spectral.sh
. "$srcdir/tests/dropin/lapack/spectral.sh"

skip_if_sanitized
preload=$libraries/libblasd-preload.so
programs=$(realpath "$srcdir/tests/programs")
# shellcheck disable=SC2034
system_libraries=${REFERENCE_BLAS%/*/*}
export BLASD_MODE=require PYTHONDONTWRITEBYTECODE=1

scipy_lapack_tests=(TestSolve TestInv TestDet TestLU TestQR test_gels trtri trtrs potri getri orgqr
    ormqr TestEigh TestSVD TestLstsq TestPinv test_gelsd test_orth test_null_space test_subspace_angles)
# These demand that an A which LAPACK may destroy has changed. The daemon works on a copy.
scipy_wants_a_destroyed='test_overwrite and (TestSVD and True-2-F or test_overwrite[F and gelsd- and -True])'
numpy_lapack_tests='Eigh or Eigvalsh or SVD or Lstsq or Pinv or MatrixRank or Cond'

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

# conda_environment NAME PACKAGE...: sets $environment, which is kept from one run to the next.
conda_environment() {
    environment=$BLASD_BUILD/tests/programs/$1-environment
    [[ ! -d $environment/bin ]] || return 0
    need micromamba micromamba
    micromamba create --quiet --yes --prefix "$environment" --override-channels \
        --channel conda-forge "${@:2}" || skip "micromamba cannot install ${*:2}"
}

# pip_environment NAME PACKAGE...: likewise.
pip_environment() {
    environment=$BLASD_BUILD/tests/programs/$1-environment
    need python3 python3
    python3 -m venv "$environment" || skip "cannot make an environment: install python3-venv"
    "$environment/bin/python" -m pip install --quiet "${@:2}" || skip "pip cannot install ${*:2}"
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

# check_products COUNT COMPILER-ARGUMENT...: products.c prints the same in every mode.
check_products() {
    compile -I"$srcdir" -o "$work/products" "$programs/products.c" "${@:2}"
    same_answers "$1" "$work/products"
    for mode in auto off; do
        BLASD_MODE=$mode blasctl run -- "$work/products" | cmp - "$work/own"
        BLASD_MODE=$mode BLASD_LOG=calls blasctl run -- "$work/products" | cmp - "$work/own"
    done
}

# check_set_mode LANGUAGE PRODUCT INTERPRETER...: runs the manual's example of blasd_set_mode and
# blasd_summary between two products.
check_set_mode() {
    local example

    example=$(sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/^\`/!p}" "$srcdir/docs/drop-in.md")
    printf '%s\n' "$2" "$example" "$2" >"$work/example"
    BLASD_LOG=summary blasctl run -- "${@:3}" "$work/example" >"$work/out" 2>"$work/log"
    grep -E 'dgemm: 1 calls: 1 on the daemon' "$work/out" || fail "no summary in mid-run"
    grep -E 'dgemm: 2 calls: 1 on the daemon, 1 on' "$work/log" || fail "the mode did not change"
}

# check_numpy PYTHON
check_numpy() {
    same_answers 30 "$1" "$programs/answers.py"
    served_each 1 dgesv dpotrf dgeqrf dorgqr dsyevd dgesdd dgelsd
}

# check_lapack COMPILER-ARGUMENT...: the daemon does each LAPACK routine, with that host's results.
check_lapack() {
    local routine own

    compile -D_GNU_SOURCE -I"$srcdir" -o "$work/lapack" "$srcdir/tests/dropin/lapack/caller.c" \
        "$@" -pthread -lm
    for routine in dge{trf,trs,sv,tri,qrf,ls} dpo{trf,trs,sv,tri} dtr{trs,tri} dor{g,m}qr; do
        own=$("$work/lapack" "$routine" 60)
        served_at_least 1 blasctl run -- "$work/lapack" "$routine" 60 >"$work/ours"
        [[ $(head -n 1 "$work/ours") == "${own%%$'\n'*}" ]] || fail "$routine differs from: $own"
        served_each 1 "$routine"
    done
    build_spectral "$@"
    all_served require 20 '*'
    spectral auto hosts 128 '[dz]*@(-VL|-VVU|-1VL|-S-tall)'
}

# check_python PYTHON: NumPy's answers, and its and SciPy's own tests of the routines that we serve.
check_python() {
    local modules=(scipy.linalg.tests.test_{basic,decomp,decomp_cholesky,lapack})
    local lu=scipy.linalg.tests.test_decomp_lu # in an older SciPy, its tests are in test_decomp

    need_modules "$1" numpy scipy pytest
    if "$1" -c "import $lu" 2>/dev/null; then modules+=("$lu"); fi
    start_daemon
    check_numpy "$1"
    cd "$work" || fail "cannot enter $work"
    served_at_least 500 blasctl run -- "$1" -m pytest -q -p no:cacheprovider \
        --pyargs scipy.linalg.tests.test_{blas,fblas,cython_blas}
    blasctl run -- "$1" -m pytest -q -p no:cacheprovider --pyargs "${modules[@]}" \
        -k "($(printf '%s or ' "${scipy_lapack_tests[@]}")test_decomp_cholesky) and not band \
            and not ($scipy_wants_a_destroyed)"
    served_each 1 {s,d,c,z}{getr{f,s},potrf,geqrf,gels} dor{g,m}qr zun{g,m}qr
    served_each 1 {s,d,c,z}ge{sdd,svd,lsd} {ssy,dsy,che,zhe}evr {dsy,zhe}{ev,evd} dsygv{,d}
    served_at_least 500 blasctl run -- "$1" -m pytest -q -p no:cacheprovider \
        --noconftest --pyargs numpy.linalg.tests.test_linalg -m 'not slow' -k "$numpy_lapack_tests"
}

# two_ranks COMMAND...: the command line from docs/mpi.md, confined to this machine, and allowed
# more ranks than cores.
two_ranks() {
    mpirun.openmpi --allow-run-as-root --oversubscribe \
        --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo \
        -np 2 -x BLASD_SOCKET -x BLASD_MODE blasctl run -- "$@"
}

# check_driver FILTER: the conformance suites on $environment's driver, which jq's filter recognises.
check_driver() {
    local suite

    export OCL_ICD_VENDORS=$environment/etc/OpenCL/vendors/ PATH=$PATH:$environment/bin
    unset OCL_ICD_FILENAMES BLASD_MODE
    start_daemon
    blasctl devices --json | jq -e "all($1)" || fail "another driver serves"
    stop_daemon
    for suite in netlib entries tiles rows large; do
        bash "$srcdir/tests/conformance/$suite.sh" || fail "$suite.sh exited with status $?"
    done
}
