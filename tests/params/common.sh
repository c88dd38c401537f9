# shellcheck shell=bash
# What the tests of parameters share. Their blasd is the one with spy.c linked in.
# shellcheck source=tests/harness.sh
. "${srcdir:?}/tests/harness.sh"

export PATH=$BLASD_BUILD/tests/params:$PATH SPY=$work/spy
unset CLBLAST_JSON_FILE_OVERRIDE
mkdir "$SPY"
cd "$work" || exit

# write_sets FILE SET...: a file in our own format.
write_sets() {
    local IFS=,

    echo "{\"blasd\": 1, \"sets\": [${*:2}]}" >"$1"
}

# small KERNEL VALUES: a set for small problems in single precision, such as compute has.
small() {
    echo "{\"kernel\": \"$1\", \"precision\": \"s\", \"size\": \"small\", \"values\": {$2}}"
}

# The tests use the same few sets, since each has to be compiled.
map_a=$(small map '"WGS": 4, "WPT": 5, "VW": 2')
map_b=$(small map '"WGS": 8, "WPT": 3, "VW": 4')
reduce_a=$(small reduce '"WGS1": 4, "WGS2": 2')
tile_a=$(small gemm_tiled '"MWG": 16, "NWG": 8, "KWG": 8, "KWI": 2, "MDIMC": 4, "NDIMC": 2,
    "MDIMA": 4, "NDIMB": 2, "VWM": 2, "VWN": 1, "STRM": 0, "STRN": 1, "SA": 0, "SB": 0')
export map_a map_b reduce_a tile_a

# also PATTERN: another line of the output that `expect` saw last.
also() {
    grep -Eq -- "$1" "$work/output" || fail "no \"$1\" in that output"
}

# launches ROUTINE PATTERN: the routine is right, and the daemon launches such a kernel for it.
launches() {
    : >"$SPY/launches"
    compute "$1"
    expect 0 "$2" cat "$SPY/launches"
    rm "$SPY/launches"
}

# refused PATTERN ARGUMENT...: a reload that fails with this message, and changes nothing.
refused() {
    local before

    before=$(blasctl params && cat "$state/accepted.json" 2>&1) || true
    expect 1 "$1" blasctl reload "${@:2}"
    [[ $(blasctl params && cat "$state/accepted.json" 2>&1) == "$before" ]] ||
        fail "a refused reload changed something"
}

# as_nobody STATUS PATTERN ARGUMENT...: for root, `expect` of another user's blasctl.
as_nobody() {
    chmod a+rx "$work"
    chmod a+rw "$BLASD_SOCKET"
    # That user may be unable to reach the build.
    expect "$1" "$2" setpriv --reuid=65534 --regid=65534 --clear-groups /dev/fd/9 "${@:3}" \
        9<"$(command -v blasctl)"
}

logged() {
    grep -Eq -- "$1" "$daemon_log"
}

all_built_in() {
    blasctl params --json | jq -e '[.devices[].kernels[].sources[]] | all(. == "built-in")'
}
