# shellcheck shell=bash
# What the tests of LAPACK's routing add: a program, and a way to compare its runs.

# shellcheck source=tests/dropin/common.sh
. "${srcdir:?}/tests/dropin/common.sh"

sources=$(realpath "$srcdir/tests/dropin/lapack")
# shellcheck disable=SC2034
system_libraries=${REFERENCE_BLAS%/*/*}
# shellcheck disable=SC2034
routines=(dge{trf,trs,sv,tri,qrf,ls} dpo{trf,trs,sv,tri} dtr{trs,tri} dor{g,m}qr)
export OPENBLAS_NUM_THREADS=1
cd "$work" || fail "cannot enter $work"

# build FILE SOURCE [ARGUMENT...]
build() {
    compile -O2 -D_GNU_SOURCE -I"$sources/../../.." -o "$1" "$sources/$2.c" -Wl,--no-as-needed \
        "${@:3}" -pthread -lm
}

build caller caller "$REFERENCE_LAPACK"

# How `compare` runs the program with blasd.
with_blasd=(env LD_PRELOAD="$preload" ./caller)

# compare LINES ARGUMENT...: with blasd, the program begins with as many lines as it does alone.
# Its output is left in $ours, and blasd's log in $work/stderr.
compare() {
    local own

    own=$(./caller "${@:2}")
    ours=$(BLASD_LOG=calls "${with_blasd[@]}" "${@:2}" 2>"$work/stderr") ||
        fail "exit status $? for ${*:2}: $(cat "$work/stderr")"
    [[ $(head -n "$1" <<<"$ours") == "$(head -n "$1" <<<"$own")" ]] ||
        fail "${*:2} gives $ours, and not $own: $(cat "$work/stderr")"
}

# served ROUTINE ARGUMENT...: the daemon does the call, with the host's results to rounding.
served() {
    local before

    before=$(status_of calls)
    compare 1 "$@"
    said "^blasd: $1 .*: daemon"
    status_is calls $((before + 1)) || fail "the daemon did not count the call: $*"
}
