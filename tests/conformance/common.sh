# shellcheck shell=bash
# What the conformance tests add to the harness.

# shellcheck source=tests/harness.sh
. "${srcdir:?}/tests/harness.sh"

libraries=$BLASD_BUILD/.libs
conformance=$BLASD_BUILD/tests/conformance/conformance

# conform ARGUMENT...: runs the conformance program, and checks that the daemon did its work.
# CONFORMANCE_SEED chooses other random calls.
conform() {
    local before least most served began=$SECONDS

    [[ -x $conformance ]] || fail "install libcmocka-dev and libffi-dev, and configure again"
    echo "conformance $*"
    before=$(status_of calls)
    if ! "$conformance" --libraries "$libraries" --seed "${CONFORMANCE_SEED:-1}" "$@" \
        >"$work/report" 2>&1; then
        grep -vE '^\[ +(RUN|OK) +\]' "$work/report"
        fail "conformance $*"
    fi
    read -r least most < <(tail -n 1 "$work/report")
    served=$(($(status_of calls) - before))
    ((least <= served && served <= most)) ||
        fail "the daemon served $served calls, not from $least to $most"
    echo "    passed: $served calls in $((SECONDS - began)) s"
}

# served_at_least COUNT COMMAND...: the command succeeds, and the daemon serves that many calls.
served_at_least() {
    local least=$1 before served

    shift
    before=$(status_of calls)
    "$@" || fail "exit status $? from: $*"
    served=$(($(status_of calls) - before))
    ((served >= least)) || fail "the daemon served $served calls, not $least or more, for: $*"
    echo "the daemon served $served calls for: $*" >&2
}

# For tests that put our libraries into programs that were built without AddressSanitizer.
skip_if_sanitized() {
    if [[ $(ldd "$libraries/libblas.so.3") == *libasan* ]]; then
        skip "a library built with AddressSanitizer cannot be loaded into other programs"
    fi
}
