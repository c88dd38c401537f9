#!/bin/bash
# blasctl bench for LAPACK, and the part `lapack` of `make bench`. Nothing here judges a time.
# shellcheck source=tests/harness.sh
. "${srcdir:?}/tests/harness.sh"

/sbin/ldconfig -p | grep 'liblapack\.so\.3 ' || skip "there is no liblapack.so.3"
export BLASD_HOST_LAPACK=liblapack.so.3 OPENBLAS_NUM_THREADS=1

expect 2 'takes no --queue' blasctl bench getrf --queue 2
expect 2 'getrf takes no --nrhs' blasctl bench getrf --nrhs 2
expect 2 'at most m' blasctl bench orgqr --m 4 --n 5
expect 2 'nothing to time' blasctl bench gesv --nrhs 0
expect 2 'jobz .* must be BLASD_NO_VECTORS or BLASD_VECTORS' blasctl bench syevd --jobz s
expect 2 'iu .* must be from 1 to 8' blasctl bench syevr --n 8 --range index --iu 9

start_daemon
quick=(blasctl bench --precision s --n 40 --runs 1)
expect 1 'cublas: it has no LAPACK routines' "${quick[@]}" getrf --peers cublas
expect 1 'cusolver: it has no BLAS routines' "${quick[@]}" gemm --peers cusolver
expect 1 'host: .*no row-major' "${quick[@]}" getrf --layout row --peers host

for memory in shared device; do
    calls=$(status_of calls)
    expect 0 '^sgesv,host,.*,true$' "${quick[@]}" gesv --peers host --memory $memory --csv
    (($(status_of calls) >= calls + 3)) || fail "the daemon did not do the work"
done

# The residuals accept two independent libraries' answers, and find a fault in each output.
while IFS='|' read -r call argument fault reason; do
    read -ra words <<<"$call"
    "${quick[@]}" "${words[@]}" --peers host
    expect 1 "from host is wrong.*: $reason" \
        env BLASD_HOST_LAPACK="$BLASD_BUILD/tests/bench/.libs/faulty_lapack.so" \
        FAULTY_ARGUMENT="$argument" FAULT="$fault" "${quick[@]}" "${words[@]}" --peers host
    grep -q 'blasd .* correct' "$work/output" || fail "blasd was blamed"
done <<'END'
getrf --m 60 --lda 63|3|0.01|A is not P L U
getrf --m 9|3|nan|A is not P L U
getrf|3|2.5|a pivot is not the largest
getrf|5|-40|a pivot is out of range
getrs --trans c --nrhs 3|7|0.01|op.A. X is not B
gesv|5|-40|a pivot is out of range
gesv|6|0.5|op.A. X is not B
getri|2|0.01|inverse
potrf --uplo lower|3|0.01|A is not L L
potrs|6|0.01|A X is not B
posv --uplo lower|4|0.01|A (is not L L|X is not B)
posv|6|0.01|A X is not B
potri --uplo lower|3|0.01|inverse
trtrs --trans t --diag unit|8|0.01|op.A. X is not B
trtri --uplo lower|4|0.01|inverse
geqrf --m 60|3|0.01|(A is not Q R|Q is not unitary)
geqrf --m 9|5|0.01|(A is not Q R|Q is not unitary)
orgqr --m 60 --k 30|4|0.01|A is not the product
ormqr --m 60 --trans t|9|0.01|C is not the product
ormqr --m 9 --side right|9|0.01|C is not the product
gels --m 60|7|0.01|X is not the least-squares solution
gels --m 60 --trans t|7|0.01|(op.A. X is not B|X is not the solution of least norm)
gels --m 9|5|0.1|X is not the solution of least norm
syevd|4|0.01|(A Z is not Z W|Z is not orthonormal)
syevd --uplo lower|6|0.01|A Z is not Z W
syevd --jobz n|6|0.01|the values do not (add up|have the norm)
syev|6|nan|the values do not ascend
syevr|14|0.5|(A Z is not Z W|Z is not orthonormal)
syevr --range value --vl -1 --vu 3|13|0.01|A Z is not Z W
sygvd|5|0.01|(A Z is not B Z W|Z' B Z is not I)
sygvd --itype 2 --uplo lower|7|0.01|B is not L L
sygv --itype 3|9|0.01|B A Z is not Z W
gesdd --m 60|7|0.01|(A is not U S V|U is not orthonormal)
gesdd --m 9 --jobz s|9|0.01|(A is not U S V|V is not orthonormal)
gesdd --m 60 --jobz o|4|0.01|(A is not U S V|U is not orthonormal)
gesdd --jobz n|6|0.01|the values do not have the norm
gesvd --jobu n --jobvt o|5|0.01|(the vectors are not singular|V is not orthonormal)
gelsd --m 60 --nrhs 3|6|0.01|X is not the least-squares solution
gelsd --m 60 --rcond 0.3|6|100.5|X is not the least-squares solution
gelsd --m 9|6|0.01|A X is not B
END

# Only a comparison can test some of the values without their vectors.
subset=("${quick[@]}" syevr --jobz n --range index --il 3 --iu 9 --peers host)
"${subset[@]}"
expect 1 'from host is wrong.*: another library finds other values' \
    env BLASD_HOST_LAPACK="$BLASD_BUILD/tests/bench/.libs/faulty_lapack.so" \
    FAULTY_ARGUMENT=13 FAULT=0.01 "${subset[@]}"
stop_daemon

python=${SYSTEM_PYTHON:-/usr/bin/python3}
expect 0 '^sgeqrf, m 60, n 20, ordinary .* x host ' "$python" -B "$srcdir/client/bench/goals/goals.py" \
    --parts lapack --precisions s --shapes 40 60x20 --memories ordinary --runs 1
(($(grep -c 'x host' "$work/output") == 10)) || fail "not one figure for each routine and shape"
