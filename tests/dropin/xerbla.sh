#!/bin/bash
# A bad argument reaches the program's own handler, or is reported; the next call works either way.
# Netlib's programs check the number of every argument of every routine.

# shellcheck source=tests/dropin/binding/common.sh
. "${srcdir:?}/tests/dropin/binding/common.sh"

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

# In auto mode the host checks the arguments, and finds the handler of a module that dlopen loaded.
openblas=${REFERENCE_BLAS%/*/*}/openblas-pthread
program loader loader
library lenient.so lenient "$openblas/libblas.so.3"
for path in "$openblas" "$(dirname "$drop_in"):$openblas"; do
    BLASD_MODE=auto LD_LIBRARY_PATH=$path prints 'DGEMM 5 ok' ./loader now=./lenient.so call=./lenient.so
done
