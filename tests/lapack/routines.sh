#!/bin/bash
# LAPACK's routines through the C API, with the built-in parameters.

# shellcheck source=tests/lapack/common.sh
. "${srcdir:?}/tests/lapack/common.sh"

start_daemon --no-precompile
check properties --cases 24 --size 100 "$(factorisations sdcz)"
check properties --first 24 --cases 8 --size 250 --length 20000 dgetrf dgeqrf dormqr dgels
check faults --cases 4 --least 70 --size 140 "$(factorisations sdcz)"
check properties --cases 16 --size 60 --length 300 "$(spectral sdcz)"
check properties --first 16 --cases 2 --least 260 --size 300 dsyevd sgesdd
check faults --cases 1 --least 20 --size 50 '?[sh][ye]evd' '?gesdd' '?gelsd' '[dc]??evr' '[sz]??gvd'
check arguments --cases 8
check device
