#!/bin/bash
# The HPC Challenge benchmark, with HPL, on two ranks that share one daemon.

# shellcheck source=tests/programs/common.sh
. "${srcdir:?}/tests/programs/common.sh"

need mpirun.openmpi openmpi-bin
need hpcc hpcc
example=/usr/share/doc/hpcc/examples/_hpccinf.txt
[[ -r $example ]] || skip "$example is missing"

start_daemon
cd "$work" || fail "cannot enter $work"
sed -E 's/^[0-9]+( +Ps)/1\1/; s/^[0-9]+( +Qs)/2\1/' "$example" >hpccinf.txt
served_at_least 2000 two_ranks hpcc

# It exits with 0 even on wrong answers.
grep -qx Success=1 hpccoutf.txt || fail "hpcc reports no success"
if grep FAILED hpccoutf.txt; then
    fail "hpcc reports a failure"
fi
