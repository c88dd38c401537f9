# shellcheck shell=bash
# What the tests of operating share.
# shellcheck source=tests/dropin/common.sh
. "${srcdir:?}/tests/dropin/common.sh"

export PATH=$BLASD_BUILD/tests/operations:$PATH FAULTS=$work/faults
mkdir "$FAULTS"
cd "$work" || exit

# start_faulty_daemon [OPTION...]: see faulty_device.c.
# shellcheck disable=SC2120
start_faulty_daemon() {
    LD_PRELOAD=$BLASD_BUILD/tests/operations/.libs/faulty_device.so \
        start_daemon --no-precompile "$@"
}

# holding FILE COMMAND...: starts a command that includes `hold FILE`, and waits until it is there.
holding() {
    "${@:2}" &
    holder=$!
    wait_until test -e "$1"
}

# release FILE: the holder goes on, and must succeed.
release() {
    rm "$1"
    wait "$holder"
}

logged() {
    grep -Eq -- "$1" "$daemon_log"
}

# status_has FILTER: a condition, for jq, on `blasctl status --json`.
status_has() {
    blasctl status --json | jq -e "$1" >/dev/null
}

# Whether the daemon's own measurements and compiles, which no client waits for, are over.
at_rest() {
    status_has '.compiling == 0 and all(.devices[]; .backlog == 0)'
}

# Runs the test again with a mount namespace of its own, as that namespace's root.
need_own_mounts() {
    [[ ! ${OWN_MOUNTS-} ]] || return 0
    unshare --map-root-user --mount true || skip "namespaces are not allowed here"
    cd "$OLDPWD" && rm -r "$work"
    OWN_MOUNTS=1 exec unshare --map-root-user --mount bash "$0"
}
