# shellcheck shell=bash
# What the tests of LAPACK's routines share.

# shellcheck source=tests/conformance/common.sh
. "${srcdir:?}/tests/conformance/common.sh"

# factorisations LETTERS, spectral LETTERS: print patterns for the routines in those precisions. The
# second kind find eigenvalues or singular values.
factorisations() {
    echo "[$1]"{'get*',gesv,'po*','tr*','*qr*',gels}
}

spectral() {
    echo "[$1]"{'?[ye][eg]v*','ges[dv]d',gelsd}
}

# check_together 'ARGUMENT...'...: runs the test program once for each list of arguments, all at the
# same time, and checks that the daemon did their work. CONFORMANCE_SEED chooses other random calls.
check_together() {
    local lists=("$@") pids=() arguments i least most ratio served
    local before all_least=0 all_most=0 failed=0 began=$SECONDS

    before=$(status_of calls)
    for i in "${!lists[@]}"; do
        read -ra arguments <<<"${lists[i]}"
        "$BLASD_BUILD/tests/lapack/lapack" --seed "${CONFORMANCE_SEED:-1}" "${arguments[@]}" \
            >"$work/report.$i" 2>&1 &
        pids+=($!)
    done
    for i in "${!lists[@]}"; do
        if wait "${pids[i]}"; then
            read -r least most ratio < <(tail -n 1 "$work/report.$i")
            all_least=$((all_least + least)) all_most=$((all_most + most))
            echo "${lists[i]}: $most calls, ratios up to $ratio, after $((SECONDS - began)) s"
        else
            grep -vE '^\[ +(RUN|OK) +\]' "$work/report.$i"
            failed=$((failed + 1))
        fi
    done
    ((failed == 0)) || fail "$failed of: $*"
    served=$(($(status_of calls) - before))
    ((all_least <= served && served <= all_most)) ||
        fail "the daemon served $served calls, not from $all_least to $all_most"
}

# check ARGUMENT...: likewise for one run.
check() {
    check_together "$*"
}

# Keeps malloc from giving each freed matrix back to the system.
keep_freed_memory() {
    export MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=$((1 << 34))
}

# small_blocks PRECISION: prints parameters with which a matrix of order 40 has many blocks. A
# panel of up to 16 rows then has one work-group, and a taller one has several.
small_blocks() {
    cat <<END
{"blasd": 1, "sets": [
  {"kernel": "lu", "precision": "$1",
   "values": {"WGS": 4, "WPT": 2, "PANEL": 4, "ROWS": 16, "RESIDENT": 0}},
  {"kernel": "cholesky", "precision": "$1", "values": {"WGS": 8, "BLOCK": 4, "WPT": 2}},
  {"kernel": "qr", "precision": "$1",
   "values": {"WGS": 8, "WPT": 1, "PANEL": 4, "ROWS": 16, "RESIDENT": 0, "BLOCK": 8}},
  {"kernel": "auxiliary", "precision": "$1", "values": {"WGS": 4}},
  {"kernel": "two_sided", "precision": "$1",
   "values": {"WGS": 4, "TILE": 8, "VW": 2, "WPT": 2, "PANEL": 2, "ROWS": 2}},
  {"kernel": "secular", "values": {"WGS": 4, "BLOCK": 4}}]}
END
}
