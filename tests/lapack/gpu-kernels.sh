#!/bin/bash
# LAPACK's kernels as they are built for a GPU, with its parameters, on whatever device is here.

# shellcheck source=tests/lapack/common.sh
. "${srcdir:?}/tests/lapack/common.sh"

LD_PRELOAD=$BLASD_BUILD/tests/conformance/.libs/as_gpu.so start_daemon --staged --no-precompile
status_is 'devices[0].type' gpu || fail "the device does not pass for a GPU"

check properties --first 300 --cases 12 --size 150 --length 1500 "$(factorisations dz)"
check properties --first 400 --cases 2 --least 520 --size 600 dgesv dposv dgels
check faults --cases 2 --least 70 --size 140 "$(factorisations dz)"
check properties --first 300 --cases 16 --size 140 --length 600 dsyevd dgesdd dgelsd zheevr zgesvd
check properties --first 300 --cases 16 --size 140 --length 600 ssyevd sgesdd
check properties --first 400 --cases 1 --least 300 --size 330 dsyevd dgesdd
