# shellcheck shell=bash
# What the tests of the cores for NVIDIA's tensor cores share.

# shellcheck source=tests/conformance/common.sh
. "${srcdir:?}/tests/conformance/common.sh"

halves=$BLASD_BUILD/tests/extensions/routines
[[ -x $halves ]] || skip "cmocka is not installed"

start_daemon --no-precompile
is_real=$(blasctl devices --json | jq -r '.. | .architecture? // empty | select(test("^SM(9|1)"))')
stop_daemon
if [[ -z $is_real ]]; then
    use_pocl_alone
    skip_if_sanitized
    command -v clang >/dev/null || skip "clang is not installed"
    export HOST_KERNELS=$work
fi

# A core is checked as it is built, so none may come from the shared cache.
rm "$state/programs"

# start_as SM SET...: on a real card of SM9.0 or later, or else with the emulation. The sets are
# given at the start, where they are checked but not timed.
start_as() {
    local preloaded=$BLASD_BUILD/tests/nvidia/.libs/as_nvidia.so

    [[ $is_real ]] || preloaded+=:$BLASD_BUILD/tests/nvidia/.libs/emulated_cores.so
    jq -s '{blasd: 1, sets: .}' <<<"${*:2}" >"$state/params/sets.json"
    rm -f "$state/accepted.json"
    : >"$daemon_log"
    AS_SM=$1 LD_PRELOAD=$preloaded \
        start_daemon --device 0 --staged --no-precompile --trial-timeout 600
    WAIT_SECONDS=600 wait_until grep -q 'sets\.json' "$daemon_log"
    grep -q 'sets\.json: applies' "$daemon_log" || fail "the sets were refused"
}

# ran KERNEL PRECISION: that core was built, and no other core did the work in its place.
ran() {
    grep -q "compiled $1 $2 " "$daemon_log" || fail "it did not compile $*"
    ! grep -E "is unusable|compiled gemm_tiled ${2/h/s} " "$daemon_log" ||
        fail "another core took the place of $*"
}
