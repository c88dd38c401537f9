#!/bin/bash
# Julia, which finds its BLAS by dlsym, gives the same answers through the daemon, and can change
# blasd's mode. JULIA may name the program.

# shellcheck source=tests/programs/common.sh
. "${srcdir:?}/tests/programs/common.sh"

if [[ -z ${JULIA-} ]]; then
    conda_environment julia julia
    JULIA=$environment/bin/julia
fi
export JULIA_DEPOT_PATH=$work/julia:

start_daemon
same_answers 24 "$JULIA" "$programs/answers.jl"
served_each 1 dgetr{f,s,i} dpotr{f,s}
BLASD_LOG=summary expect 0 'zgemm: 2 calls: 2 on the daemon' \
    blasctl run -- "$JULIA" "$programs/answers.jl" >/dev/null
check_set_mode julia 'a = ones(300, 300); a * a' "$JULIA"

echo "an interrupt that is forced into a call does not end offloading"
expect 0 'sgemm: 1 calls: 1 on the daemon' blasctl run -- "$JULIA" "$programs/interrupt.jl"
grep -qx true "$work/output" || fail "a wrong product"
