#!/bin/bash
# LAPACK's routines through the C API, with the built-in parameters.

# shellcheck source=tests/lapack/common.sh
. "${srcdir:?}/tests/lapack/common.sh"

start_daemon --no-precompile
check properties --cases 24 --size 100
check properties --first 24 --cases 8 --size 250 --length 20000 dgetrf dgeqrf dormqr dgels
check faults --cases 4 --least 70 --size 140
check arguments --cases 8
check device
