#!/bin/bash
# The serving process dies at chosen launches of an in-place product that it is doing in pieces.
# shellcheck source=tests/operations/common.sh
. "${srcdir:?}/tests/operations/common.sh"

# Each time anew, so that neither side waits before it tries again.
prepare() {
    start_faulty_daemon --max-device-memory 1 "$@"
    client multiply "$large"
    wait_until at_rest
    launch SLOW_HOST=1
    wait_until computed_by daemon call dgemm "$large"
}

for options in '' --staged; do
    prepare ${options:+"$options"}
    truncate -s 1000 "$FAULTS/fuse"
    calls=$(status_of calls)
    must_compute daemon call dgemm "$large"
    launches=$((1000 - $(stat -c %s "$FAULTS/fuse")))
    (($(status_of calls) > calls + 2)) || fail "it was not done in pieces"

    # In the first half of the result, and with all but the end of it written.
    for fatal in ${EVERY_LAUNCH:+$(seq 1 $((launches - 1)))} $((launches / 3)) "$launches"; do
        [[ $daemon_pid ]] || prepare ${options:+"$options"}
        echo "== at launch $fatal of $launches $options"
        truncate -s "$fatal" "$FAULTS/fuse"
        must_compute mock.so call dgemm "$large"
        quit
        said '^blasd: .*lost'
        stop_daemon
    done
done
