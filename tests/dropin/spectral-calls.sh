#!/bin/bash
# Eigenproblems, SVDs and gelsd reach the daemon with every job flag, through either library. What
# is no computation is the host's, even in require mode.

# shellcheck source=tests/dropin/lapack/common.sh
. "${srcdir:?}/tests/dropin/lapack/common.sh"
# shellcheck source=tests/dropin/lapack/spectral.sh
. "$sources/spectral.sh"

start_daemon
export LD_LIBRARY_PATH=$system_libraries/lapack:$system_libraries/blas
build_spectral "$REFERENCE_LAPACK"

echo "== every case in double precision, and each list of arguments in the others"
all_served require 20 'd*'
all_served require 20 '[scz]*@(-VL|-VU|-V??|-1VL|-3VU|-o-wide|-SO|lsd-tall)'
all_served require 20 'dsyevr*' null
all_served require 20 'dgelsd*' deficient tolerant

echo "== each routine can be a process's first, by which the width of its integers is learnt"
for first in {dsy,zhe}{evd-VL,ev-VU,evr-VAL,gvd-1VL,gv-3VU} {d,z}ge{sdd-S,svd-SO,lsd}; do
    all_served require 20 "$first"
done

echo "== a B that is not positive definite leaves A and w alone"
spectral require failed 20 'dsygv*' indefinite
[[ $(grep -c 'info 23$' "$work/cases") == 5 && $(grep -c ': daemon' "$work/stderr") == 5 ]] ||
    fail "$(cat "$work/cases" "$work/stderr")"

# left_to_host INFO PATTERN VARIATION
left_to_host() {
    spectral require untouched 20 "${@:2}"
    said
    ! grep -v "info $1" "$work/cases" || fail "info is not $1 with $3"
}

echo "== queries and wrong arguments"
calls=$(status_of calls)
left_to_host 0 '*' query
left_to_host - '*' short-work
left_to_host - '[cz]he@(evd|evr|gvd)*' short-rwork
left_to_host - '???@(evd-V|evr|gvd-?V)*' short-iwork
left_to_host - '!(?gelsd*)' wrong
status_is calls "$calls" || fail "one of those reached the daemon"

echo "== a LAPACK with 64-bit integers"
build libwide.so wide -shared -fPIC -DHOST="\"$REFERENCE_LAPACK\"" -ldl
build_spectral -DINT=int64_t "$work/libwide.so"
all_served require 20 'd@(syevr*|gelsd*)'

echo "== our liblapack.so.3, above OpenBLAS"
build_spectral "$BLASD_BUILD/.libs/liblapack.so.3" -Wl,-rpath-link,"$BLASD_BUILD/.libs"
export LD_LIBRARY_PATH=$BLASD_BUILD/.libs:$system_libraries/openblas-pthread
preload='' all_served require 20 'd*@(-VL|-VU|-V??|-1VL|-3VU|-S-tall|-AA|lsd)'
