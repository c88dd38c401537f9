#!/bin/bash
# LAPACK's calls reach the daemon through either library, and with either width of integer. What is
# no computation is the host's, even in require mode.

# shellcheck source=tests/dropin/lapack/common.sh
. "${srcdir:?}/tests/dropin/lapack/common.sh"

start_daemon
export LD_LIBRARY_PATH=$system_libraries/lapack:$system_libraries/blas

echo "== a small call does not connect"
[[ $("${with_blasd[@]}" dgesv 60) == "$(./caller dgesv 60)" ]] || fail "a small call differs"
status_is calls 0

export BLASD_MODE=require
echo "== each routine, with the size of workspace that the host would like"
for routine in "${routines[@]}"; do
    served "$routine" 60
    [[ $(grep work <<<"$ours") == "$(./caller "$routine" 60 query | grep work)" ]] ||
        fail "$routine gives $ours"
done
compare 1 dpotrf 60 zero
said 'dpotrf .*: daemon'

echo "== queries and wrong arguments"
calls=$(status_of calls)
for call in {dgetri,dgeqrf,dorgqr,dormqr,dgels}\ 60\ {query,cramped} \
    {dgesv,dgetrs,dgetri,dorgqr,dormqr,dgels}\ 60\ wrong; do
    # shellcheck disable=SC2086
    compare 2 $call
    ! grep "${call%% *}" "$work/stderr" || fail "$call was routed"
    [[ $call == dgetr*wrong ]] || status_is calls "$calls" || fail "$call reached the daemon"
    calls=$(status_of calls)
done

echo "== a call that the host's LAPACK makes"
inner_call_is_served() {
    compare 1 dgeqp3 60
    grep 'dgeqrf .*: daemon' "$work/stderr" || fail "dgeqp3's call of dgeqrf was not served"
}
inner_call_is_served

echo "== a LAPACK with 64-bit integers and no BLAS"
build libhollow.so hollow -shared -fPIC
build wide caller -DINT=int64_t "$work/libhollow.so" "$REFERENCE_LAPACK"
with_blasd=(env LD_PRELOAD="$preload" ./wide)
for routine in dgetrf dgetri dpotrf; do
    served $routine 60
done
expect 0 '^work 77$' "${with_blasd[@]}" dgetri 60
BLASD_MODE=auto expect 0 '^info -1,' "${with_blasd[@]}" dpotrf 60
BLASD_LOG=summary expect 0 'host LAPACK: .*libhollow.so, with 64-bit' "${with_blasd[@]}" dpotrf 60

echo "== one that does not answer as LAPACK does gets every call"
build libhollow.so hollow -shared -fPIC -DMUTE
expect 0 '^info -99,' "${with_blasd[@]}" dgetrf 60
grep 'libhollow.so go there untouched: .*empty matrices' "$work/output"

echo "== our liblapack.so.3, above the reference and above OpenBLAS, and beside the preload library"
build linked caller "$BLASD_BUILD/.libs/liblapack.so.3" -Wl,-rpath-link,"$BLASD_BUILD/.libs"
for folders in "$LD_LIBRARY_PATH" "$system_libraries/openblas-pthread"; do
    export LD_LIBRARY_PATH=$folders
    for preloaded in '' "$preload"; do
        with_blasd=(env LD_PRELOAD="$preloaded" LD_LIBRARY_PATH="$BLASD_BUILD/.libs:$folders" ./linked)
        served dgesv 60
        served dgels 60
        compare 3 dormqr 60 wrong
        BLASD_MODE=auto compare 3 dgesv 60
        [[ $preloaded ]] || inner_call_is_served
    done
done

echo "== without our libblas.so.3 it passes every call on"
mkdir alone
cp "$BLASD_BUILD/.libs/liblapack.so.3" alone
with_blasd=(env LD_LIBRARY_PATH="$work/alone:$LD_LIBRARY_PATH" ./linked)
compare 3 dgesv 60
said
