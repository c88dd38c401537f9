#!/bin/bash
# LAPACK's own test programs, in require mode. Their matrices are small, so the blocks are made
# smaller still. LAPACK_PRECISIONS, LAPACK_PATHS and LAPACK_SIZES are lapack-suite's -p, -t and -s.

# shellcheck source=tests/conformance/common.sh
. "${srcdir:?}/tests/conformance/common.sh"

skip_if_sanitized
export LAPACK_DIR=${LAPACK_DIR:-${REFERENCE_BLAS%/*/*}/lapack}
[[ -x $LAPACK_DIR/xlintstd ]] || skip "LAPACK's programs are missing: install liblapack-test"
precisions=$(fold -w1 <<<"${LAPACK_PRECISIONS:-d}")
paths=${LAPACK_PATHS:-SVD EV SEP SG LS GE PO TR QR} # the longest first

start_daemon
# Groups of 8 or 16 rows. A CPU's groups have one item each.
jq -n --arg precisions "$precisions" '{blasd: 1, sets: [
    {kernel: "lu", values: {WGS: 16, WPT: 1, PANEL: 4, ROWS: 16}},
    {kernel: "qr", values: {WGS: 16, WPT: 1, PANEL: 4, ROWS: 16, BLOCK: 8}},
    {kernel: "cholesky", values: {WGS: 16, BLOCK: 8, WPT: 1}},
    {kernel: "two_sided", values: {WGS: 16, TILE: 8, VW: 1, WPT: 2, PANEL: 4, ROWS: 4}},
    {kernel: "secular", values: {WGS: 16, BLOCK: 8}},
    {kernel: ("lu", "qr", "cholesky"), device: {type: "cpu"}, values: {WGS: 1, WPT: 8}},
    {kernel: ("two_sided", "secular"), device: {type: "cpu"}, values: {WGS: 1}}
    | .precision = ($precisions / "\n")
    | if .kernel == "secular" then .precision |= (map({c: "s", z: "d"}[.] // .) | unique) else . end
    ]}' >"$work/small-blocks.json"
expect 0 'PANEL .* 4' blasctl reload "$work/small-blocks.json"

# run_path PRECISION PATH
run_path() {
    local preloaded=("$libraries/libblasd-preload.so")

    # These paths make millions of tiny BLAS calls. The reference BLAS gets them by coming first.
    if [[ $2 =~ ^(LS|SEP|EV|SG|SVD)$ ]]; then
        preloaded=("$REFERENCE_BLAS" "$libraries/libblas.so.3" "$libraries/liblapack.so.3")
    fi
    BLASD_MODE=require TMPDIR=$work "$srcdir/tests/conformance/lapack-suite" \
        -p "$1" -t "$2" -s "${LAPACK_SIZES:-few}" "${preloaded[@]}" || touch "$work/failed"
}

# The programs mostly wait for replies, so more of them run at once than there are cores.
pids=()
for path in $paths; do
    for precision in $precisions; do
        while (($(jobs -pr | wc -l) > $(nproc) + 3)); do
            sleep 0.1
        done
        run_path "$precision" "$path" &
        pids+=($!)
    done
done
wait "${pids[@]}"
[[ ! -e $work/failed ]] || fail "LAPACK's tests failed"

# routines_of PRECISION PATH
routines_of() {
    local sy=sy or=or

    [[ $1 == [sd] ]] || sy=he or=un
    case $2 in
    GE) echo "$1"ge{trf,trs,sv,tri} ;;
    PO) echo "$1"po{trf,trs,sv,tri} ;;
    TR) echo "$1"tr{trs,tri} ;;
    QR) echo "$1geqrf" "$1$or"{g,m}qr ;;
    LS) echo "$1"gels{,d} ;;
    SEP | EV) echo "$1$sy"ev{,d,r} ;;
    SG) echo "$1$sy"gv{,d} ;;
    SVD) echo "$1"ges{dd,vd} ;;
    esac
}

for path in $paths; do
    for precision in $precisions; do
        read -ra routines < <(routines_of "$precision" "$path")
        served_each 10 "${routines[@]}"
    done
done
