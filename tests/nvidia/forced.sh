#!/bin/bash
# On a real card, level 3 conforms with each core that other cards may get.

# shellcheck source=tests/nvidia/common.sh
. "${srcdir:?}/tests/nvidia/common.sh"

[[ $is_real ]] || skip "it needs an NVIDIA card of SM9.0 or later"
export NETLIB_DIR=${NETLIB_DIR:-$(dirname "$REFERENCE_BLAS")} TMPDIR=$work

# force SM CORE
force() {
    local level3=('?gemm' '?syr*k' '?hemm' '?tr[sm]m')

    echo "== $*"
    start_as "$1" "{\"kernel\": \"gemm\", \"values\": {\"CORE\": \"$2\"}}"
    conform properties api-device --cases 12 --size 300 "${level3[@]}"
    conform properties api-device --nonfinite --cases 12 --size 300 '?trmm'
    conform rows api-device --cases 8 --size 300 '?gemm'
    for least in 641 1601; do
        conform properties api-device --cases 2 --least $least --size $((least + 80)) \
            --work 60000000 '?gemm'
    done
    BLASD_MODE=require served_at_least 1000 \
        "$srcdir/tests/conformance/netlib-suite" "$libraries" xblat3{s,d,c,z}
    "$halves" 1 h 'gemm*'
    for precision in s d c z; do
        grep -q "compiled gemm_$2 $precision " "$daemon_log" || fail "it did not use gemm_$2"
    done
    ! grep 'is unusable' "$daemon_log" || fail "another core took the place of gemm_$2"
    stop_daemon
}

force 75 tiled
force 80 mma
