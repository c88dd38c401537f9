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

# served_each COUNT ROUTINE...: so far the daemon has served at least that many calls of each.
served_each() {
    local status routine served

    status=$(blasctl status --json)
    for routine in "${@:2}"; do
        served=$(jq "[.routines[] | select(.name == \"$routine\").calls] | add // 0" <<<"$status")
        ((served >= $1)) || fail "the daemon served $served calls of $routine, not $1 or more"
        echo "the daemon served $served calls of $routine" >&2
    done
}

# For tests that put our libraries into programs that were built without AddressSanitizer.
skip_if_sanitized() {
    if [[ $(ldd "$libraries/libblas.so.3") == *libasan* ]]; then
        skip "a library built with AddressSanitizer cannot be loaded into other programs"
    fi
}

# Oclgrind simulates a device, and reports overruns and races.
start_on_oclgrind() {
    local preloaded

    skip_if_sanitized
    command -v oclgrind >/dev/null || skip "oclgrind is not installed"

    # The harness finds the daemon on PATH. At -O2, LLVM makes integers too wide for the simulator.
    mkdir "$work/bin"
    preloaded=$BLASD_BUILD/tests/conformance/.libs/one_at_a_time.so:$(oclgrind printenv LD_PRELOAD)
    cat >"$work/bin/blasd" <<END
#!/bin/sh
exec oclgrind --data-races --build-options -O1 --log '$work/oclgrind.log' \
    env LD_PRELOAD='$preloaded' '$(command -v blasd)' "\$@"
END
    chmod +x "$work/bin/blasd"

    # With an empty cache, no program is loaded in the background while a kernel runs.
    PATH=$work/bin:$PATH start_daemon --state-dir "$work/fresh" --no-precompile
    [[ $(blasctl devices) == *Oclgrind* ]] || fail "the daemon is not running on Oclgrind"
}

# Oclgrind exits with 0 whatever it finds.
stop_on_oclgrind() {
    stop_daemon
    if [[ -s $work/oclgrind.log ]]; then
        head -n 100 "$work/oclgrind.log"
        fail "Oclgrind found errors"
    fi
}
