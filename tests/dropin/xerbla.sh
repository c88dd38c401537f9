#!/bin/bash
# A bad argument reaches the program's own handler, or is reported; the next call works either way.
# Netlib's programs check the number of every argument of every routine.

# shellcheck source=tests/dropin/common.sh
. "${srcdir:?}/tests/dropin/common.sh"

handled=$BLASD_BUILD/tests/dropin/handled
export BLASD_MODE=require
start_daemon

"$handled" "$drop_in" | diff - <(
    cat <<'END'
xerbla 'DGEMM ' 13
xerbla 'DGEMM ' 5
xerbla 'DGEMM ' 2
cblas_xerbla 'cblas_dsyr' 6
untouched: 5
computed: 42
END
)

# With only xerbla_ replaced, CBLAS errors go there, as with the reference.
"$handled-in-fortran" "$drop_in" | diff - <("$handled-in-fortran" "$REFERENCE_BLAS")

# Preloaded, it leaves the report to the program's own BLAS.
"$handled" "$REFERENCE_BLAS" >"$work/own"
LD_PRELOAD=$preload "$handled" "$REFERENCE_BLAS" | diff - "$work/own"

"$BLASD_BUILD/tests/dropin/unhandled" "$drop_in" 2>"$work/stderr" | diff - <(tail -n 2 "$work/own")
said '^blasd: DGEMM: argument '{13,5,2}' has an illegal' '^blasd: cblas_dsyr: argument 6 has an'
status_is calls 4 || fail "the daemon served $(status_of calls) calls"
