#!/bin/bash
# ScaLAPACK's own test of LU, on two ranks that share one daemon.

# shellcheck source=tests/programs/common.sh
. "${srcdir:?}/tests/programs/common.sh"

need mpirun.openmpi openmpi-bin
folder=$(dirname "$REFERENCE_BLAS")/../scalapack/openmpi-tests
need "$folder/xdlu" scalapack-mpi-test

start_daemon
cd "$work" || fail "cannot enter $work"
# Grids of 1 by 2 and 2 by 1. No condition estimates: with any BLAS they sometimes hang.
sed -E '/number of process grids/s/^[0-9]+/2/
        /values of P/s/^[0-9 ]+/1 2/
        /values of Q/s/^[0-9 ]+/2 1/
        /Cond\. Est\./s/^T/F/' "$folder/LU.dat" >LU.dat
served_at_least 5000 two_ranks "$folder/xdlu" >report

# It exits with 0 even on wrong answers.
tail report
grep -qE '^ *120 tests completed and passed' report || fail "not all 120 tests passed"
grep -qE '^ *0 tests completed and failed' report || fail "some tests failed"
