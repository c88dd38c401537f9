#!/bin/bash
# Octave, both with blasd preloaded and with blasd as its libblas.so.3 and liblapack.so.3.

# shellcheck source=tests/programs/common.sh
. "${srcdir:?}/tests/programs/common.sh"

need octave-cli octave
octave=(octave-cli --norc --no-history --quiet)
start_daemon
same_answers 20 "${octave[@]}" "$programs/answers.m"
routines=(d{ge,po}tr{f,s,i} dtrtrs dgeqrf dorgqr dsyev dsygv dgesvd dgelsd)
served_each 1 "${routines[@]}"
stop_daemon
start_daemon

# Octave does not even start if its LAPACK misses a symbol.
export LD_LIBRARY_PATH=$libraries
served_at_least 20 "${octave[@]}" "$programs/answers.m" >"$work/ours"
cmp "$work/own" "$work/ours" || fail "other answers with blasd as libblas.so.3"
served_each 1 "${routines[@]}"
solution=$("${octave[@]}" --eval 'printf("%g ", [4 2; 2 3] \ [6; 5])')
[[ $solution == "1 1 " ]] || fail "a 2 by 2 system has the solution $solution"
