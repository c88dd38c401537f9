# shellcheck shell=bash
# A specialised GEMM core that fails on a device gives way to the portable one, and says so.
# shellcheck source=tests/params/common.sh
. "${srcdir:?}/tests/params/common.sh"

# The self-check is part of compiling, so the specialised cores must not be in the cache.
start_daemon --device 0
core=$(blasctl params --json | jq -r '.devices[0].kernels[0].values.CORE')
[[ $core == cpu ]] || skip "the device has no cpu core"
blasctl cache list --json >cached.json
stop_daemon
rm "$state/programs"
mkdir "$state/programs"
jq -r '.entries[] | select(.program | strings | test("^(gemm_tiled|copy|transpose) s ")) | .file' \
    cached.json | xargs -I{} cp "$BLASD_TEST_CACHE/{}" "$state/programs/"

write_sets "$state/params/tile.json" "$tile_a"

# gives_way FAULT PATTERN
gives_way() {
    : >"$daemon_log"
    echo -DMV= >"$SPY/$1"
    start_daemon --device 0
    blasctl params >/dev/null # waits until the file is in force
    launches sgemm '^gemm: .* -DMWG=16 '
    logged "building gemm_cpu s .*$2"
    logged 'gemm_cpu is unusable in precision s; the portable core takes its place'
    expect 0 'CORE=tiled +\(in place of a core that failed\)' blasctl params
    also 'CORE=cpu +\(built-in\)'
    stop_daemon
    rm "$SPY/$1"
}

gives_way bad-build 'not_a_function'
gives_way miscompute 'self-check: sgemm .*: wrong result'
