#!/bin/bash
# blasctl bench: its reports, its checks of results, and its refusals. Nothing here judges a time.
# shellcheck source=tests/harness.sh
. "${srcdir:?}/tests/harness.sh"

export BLASD_HOST_BLAS=$REFERENCE_BLAS

# holds JQ-CONDITION ARGUMENT...: runs the benchmark, and checks its JSON report.
holds() {
    blasctl bench "${@:2}" --peers host --runs 1 --json | tee "$work/report"
    jq -e "$1" "$work/report" || fail "not $1: ${*:2}"
}

expect 2 'no routine "gem"' blasctl bench gem
expect 2 'no routine "herk" in precision d' blasctl bench herk --precision d
expect 2 'dot takes no --m' blasctl bench dot --m 3
expect 2 'lda .* at least 8' blasctl bench gemm --n 4 --lda 4 --num-steps 2
expect 2 'takes n\|t\|c, not "x"' blasctl bench gemm --transa x
expect 2 'must be real' blasctl bench herk --alpha 1,1
expect 2 'nothing to time' blasctl bench gemm --alpha 0
expect 1 "$BLASD_SOCKET" blasctl bench gemm

start_daemon
generation=$(status_of generation)
expect 1 'do not fit' blasctl bench gemm --n 10000000 --peers none
expect 1 'host: .*absent.so' env BLASD_HOST_BLAS="$work/absent.so" blasctl bench gemm --peers host

for memory in ordinary shared device; do
    calls=$(status_of calls)
    holds ".results | map(.library) == [\"blasd\", \"host\"] and .[0].memory == \"$memory\" and
           (.[1].speedup * .[0].median / .[1].median - 1 | fabs) < 1e-6" \
        gemm --n 40 --k 9 --transa t --ldc 45 --offc 3 --beta 2 --memory $memory
    (($(status_of calls) >= calls + 3)) || fail "the daemon did not do the work"
done
holds '[.results[] | [.m, .n, .k]] | unique == [[8, 8, 5], [11, 11, 5]]' \
    dgemm --n 8 --k 5 --step 3 --num-steps 2

# The check accepts two independent libraries' answers, for each kind of formula and storage.
holds 'all(.results[]; .correct)' zher2k --n 20 --k 7 --trans c --layout row --alpha 1,2 --beta 3
holds 'all(.results[]; .correct)' dtrsm --n 20 --m 9 --side right --uplo lower --diag unit
holds 'all(.results[]; .correct)' dgbmv --n 30 --m 20 --kl 2 --ku 5 --incx -2 --beta 1
holds 'all(.results[]; .correct)' dspr2 --n 30 --uplo lower
holds 'all(.results[]; .correct)' drotm --n 30 --param 1,2,3,4,5
holds 'all(.results[]; .correct)' ddot --n 300 --memory device
holds 'all(.results[]; .correct)' idamax --n 300
blasctl bench zaxpy_batched --n 30 --batch_count 5 --alpha 1,2 --peers none --runs 1
expect 2 'takes no --beta' blasctl bench axpy_batched --beta 1

quick=(blasctl bench gemm --n 200 --k 8 --peers host --runs 2)
expect 0 'first ms +warm ms +min ms' "${quick[@]}" --first-call --full-statistics
expect 0 '^dgemm,host,ordinary,col,n,n,200,200,8,.*,true$' "${quick[@]}" --csv
expect 0 '' "${quick[@]}" --num-steps 2 --plot "$work/plot.svg"
(($(grep -c '<circle' "$work/plot.svg") == 4)) || fail "the plot lacks points"

# Parameters are tried on a daemon of the benchmark's own, and a bad file stops the run.
cd "$work" || exit
for values in '"WPT": 5' '"VW": 3'; do
    echo "{\"blasd\": 1, \"sets\": [{\"kernel\": \"map\", \"precision\": \"d\", \"values\": {$values}}]}" >"${values: -1}.json"
done
calls=$(status_of calls)
holds '.results[0].correct' daxpy --params 5.json --n 300 2>aside
grep -q 'map d.*: WPT [0-9]* → 5' aside
expect 1 '3.json.*VW' blasctl bench daxpy --params 5.json 3.json
expect 1 'absent.json' env CLBLAST_JSON_FILE_OVERRIDE='5.json;absent.json' blasctl bench daxpy
expect 2 'before --params' blasctl bench --params 5.json daxpy
status_is calls "$calls"
status_is generation "$generation"

# One wrong element in 40000 is found, and blamed on the library that made it.
BLASD_HOST_BLAS=$BLASD_BUILD/tests/bench/.libs/faulty_blas.so
expect 0 'host .* correct' "${quick[@]}"
for fault in 1e-12 nan; do
    expect 1 'host .* WRONG' env FAULT=$fault "${quick[@]}"
    grep -q 'blasd .* correct' "$work/output" || fail "blasd was blamed"
done
