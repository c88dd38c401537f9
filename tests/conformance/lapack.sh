#!/bin/bash
# LAPACK's own test programs, with every call sent to the daemon. Their matrices are small, so the
# blocks are made smaller still. LAPACK_PRECISIONS and LAPACK_SIZES are lapack-suite's -p and -s.

# shellcheck source=tests/conformance/common.sh
. "${srcdir:?}/tests/conformance/common.sh"

skip_if_sanitized
export LAPACK_DIR=${LAPACK_DIR:-${REFERENCE_BLAS%/*/*}/lapack}
[[ -x $LAPACK_DIR/xlintstd ]] || skip "LAPACK's programs are missing: install liblapack-test"
precisions=$(fold -w1 <<<"${LAPACK_PRECISIONS:-d}")

start_daemon
# Groups of 8 or 16 rows. A CPU's groups have one item each.
jq -n --arg precisions "$precisions" '{blasd: 1, sets: [
    {kernel: "lu", values: {WGS: 16, WPT: 1, PANEL: 4, ROWS: 16}},
    {kernel: "qr", values: {WGS: 16, WPT: 1, PANEL: 4, ROWS: 16, BLOCK: 8}},
    {kernel: "cholesky", values: {WGS: 16, BLOCK: 8, WPT: 1}},
    {kernel: ("lu", "qr", "cholesky"), device: {type: "cpu"}, values: {WGS: 1, WPT: 8}}
    | .precision = ($precisions / "\n")]}' >"$work/small-blocks.json"
expect 0 'PANEL .* 4' blasctl reload "$work/small-blocks.json"

# The programs mostly wait for replies, so the paths run side by side.
pids=()
for path in GE PO TR QR LS; do
    BLASD_MODE=require TMPDIR=$work "$srcdir/tests/conformance/lapack-suite" \
        -p "${precisions//$'\n'/}" -t $path -s "${LAPACK_SIZES:-few}" \
        "$libraries/libblasd-preload.so" &
    pids+=($!)
done
failed=0
for pid in "${pids[@]}"; do
    wait "$pid" || failed=1
done
((!failed)) || fail "LAPACK's tests failed"

for precision in $precisions; do
    served_each 10 "$precision"{ge{trf,trs,sv,tri,qrf,ls},po{trf,trs,sv,tri},tr{trs,tri}}
    case $precision in
    s | d) served_each 10 "$precision"or{g,m}qr ;;
    *) served_each 10 "$precision"un{g,m}qr ;;
    esac
done
