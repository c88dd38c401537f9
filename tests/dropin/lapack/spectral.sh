# shellcheck shell=bash
# Builds and runs spectral.c. The script that sources this has set $preload.

spectral_sources=$(realpath "${srcdir:?}/tests/dropin/lapack")

# build_spectral COMPILER-ARGUMENT...
build_spectral() {
    compile -O1 -D_GNU_SOURCE -I"$spectral_sources/../../.." -rdynamic -o "${work:?}/spectral" \
        "$spectral_sources"/spectral{,_call}.c -Wl,--no-as-needed "$@" -ldl -lm
}

# spectral ARGUMENT...: leaves its output in $work/cases, and blasd's log in $work/stderr.
spectral() {
    BLASD_LOG=calls LD_PRELOAD=${preload?} "$work/spectral" "$@" >"$work/cases" 2>"$work/stderr" ||
        fail "spectral $*: $(tail -n 3 "$work/cases" "$work/stderr")"
    sed -i '/the mode is off/d' "$work/stderr"
}

# all_served MODE ORDER PATTERN [VARIATION...]: the daemon does each case, as the host would.
all_served() {
    local before

    before=$(status_of calls)
    spectral "$1" same "${@:2}"
    if grep ': host' "$work/stderr"; then fail "the host did some of: $*"; fi
    status_is calls $((before + $(wc -l <"$work/cases"))) || fail "not one call a case in: $*"
}
