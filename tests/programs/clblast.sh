#!/bin/bash
# Our extension routines compute the same as CLBlast's. The benchmark gives both libraries the same
# operands, and checks both results at the elements where they differ most.
# shellcheck source=tests/harness.sh
. "${srcdir:?}/tests/harness.sh"

# correct PEER ROUTINE [OPTION...]
correct() {
    blasctl bench "${@:2}" --peers "$1" --runs 1 --json | tee "$work/report"
    jq -e 'all(.results[]; .correct)' "$work/report" || fail "wrong: ${*:2}"
}

start_daemon
expect 2 'kernel_h .* is 60' blasctl bench convgemm --kernel_h 60
expect 2 'no n to sweep' blasctl bench im2col --num-steps 2

# CLBlast has half precision only where the device does.
correct none hgemm --n 70 --k 900 --transa t --beta 0.5
correct none hgemm_batched --n 9 --batch_count 50 --memory device
correct none hdot --n 5000

/sbin/ldconfig -p | grep libclblast.so.1 || skip "CLBlast is missing: install the package libclblast1"
export POCL_CACHE_DIR=$BLASD_TEST_CACHE/clblast

layer=(--channels 3 --height 13 --width 22 --kernel_h 2 --kernel_w 3 --pad_h 1 --pad_w 2
    --stride_h 2 --stride_w 1 --dilation_h 3 --dilation_w 2)
for mode in correlation convolution; do
    correct clblast sim2col "${layer[@]}" --mode $mode
    correct clblast scol2im "${layer[@]}" --mode $mode --stride_w 4
    correct clblast sconvgemm "${layer[@]}" --mode $mode --kernel_count 5 --batch_count 3
done
correct clblast csum --n 1001 --incx 2
correct clblast isamin --n 1001
correct clblast icmax --n 1001
correct clblast ismin --n 1001
correct clblast shad --n 1001 --alpha 2 --beta -3 --incy 2 --incz 3
correct clblast comatcopy --m 17 --n 30 --trans c --layout row --alpha 1,2 --ldb 19
correct clblast saxpy_batched --n 37 --incx 2 --batch_count 11
correct clblast sgemm_batched --m 7 --n 9 --k 5 --transa t --batch_count 11
correct clblast sgemm_batched --m 7 --n 9 --k 5 --transa t --batch_count 11 --alpha 3 --beta -0.5
correct clblast sgemm_strided_batched --m 7 --n 9 --k 5 --transa t --stride_a 0 --stride_c 70 \
    --beta 2 --batch_count 11
