#!/bin/bash
# blasctl start, status, devices and stop.
# shellcheck source=tests/lifecycle/common.sh
. "${srcdir:?}/tests/lifecycle/common.sh"

for command in status devices stop 'cache list'; do
    # shellcheck disable=SC2086
    expect 1 "$BLASD_SOCKET.*blasctl start" blasctl $command
done

# The daemon keeps none of our pipes open, or this would never return.
blasctl start --max-connections 7 --no-precompile 2>&1 3>&1 | grep "started.*$BLASD_SOCKET.log"
grep "serves $BLASD_SOCKET" "$BLASD_SOCKET.log"
[[ $(stat -c %a "$BLASD_SOCKET") == 600 ]] || fail "others can use the socket"
pid=$(status_of pid)
grep -zx 7 "/proc/$pid/cmdline" || fail "blasd did not get the option"

blasctl status --json | jq -e '.clients == 0 and .calls == 0 and .compiles == 0 and
    (.generation | type) == "number" and (.devices | length) > 0'
expect 0 "pid $pid" blasctl status
blasctl devices | grep -F "$(blasctl devices --json | jq -er '.[0].name')"
expect 1 'writing the output' bash -c 'blasctl status >/dev/full'

expect 0 'already serves' blasctl start
expect 1 'already serves.*blasctl stop' blasctl start --staged
expect 1 'already serves' blasd
[[ $(status_of pid) == "$pid" ]] || fail "a second start disturbed the daemon"

blasctl stop
[[ ! -e /proc/$pid && ! -e $BLASD_SOCKET ]] || fail "stop returned before the daemon was gone"

# Without BLASD_SOCKET it is the user's own daemon. A start may follow a stop at once.
socket=$BLASD_SOCKET
BLASD_SOCKET=$XDG_RUNTIME_DIR/blasd/socket
for _ in 1 2; do
    env -u BLASD_SOCKET blasctl start
    [[ $(env -u BLASD_SOCKET blasctl status --json | jq -r .socket) == "$BLASD_SOCKET" ]]
    blasctl stop
done

BLASD_SOCKET=$socket
BLASD_SOCKET=$work/unused blasctl start --socket "$socket"
BLASD_SOCKET=$work/unused blasctl --socket "$socket" stop

expect 2 'cache-size takes a whole number' blasctl start --cache-size lots
expect 2 '1 to 107 bytes' blasctl start --socket "$work/$(printf '%0200d' 0)"
echo precious >"$work/file"
expect 1 'is not a socket' blasctl start --socket "$work/file"
grep precious "$work/file"
