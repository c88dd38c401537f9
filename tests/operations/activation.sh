#!/bin/bash
# The daemon on a socket that systemd made.
# shellcheck source=tests/operations/common.sh
. "${srcdir:?}/tests/operations/common.sh"

command -v systemd-socket-activate >/dev/null || skip "systemd is not installed"

systemd-socket-activate --listen "$BLASD_SOCKET" \
    env -u BLASD_SOCKET "$(command -v blasd)" --state-dir "$state" >>"$daemon_log" 2>&1 &
daemon_pid=$!
wait_until grep -qs "Listening on $BLASD_SOCKET" "$daemon_log" # the file is there before that
client multiply 64
status_is socket "$BLASD_SOCKET"

expect 1 'another daemon already serves' timeout 20 blasd

echo "== a new serving process gets the same socket"
server=$(status_of pid)
kill -KILL "$server"
wait_until replaced "$server"

echo "== stopping is left to systemd, which would only start it again"
expect 1 'systemctl stop blasd.socket' timeout 20 blasctl stop
client multiply 64
stop_daemon
[[ -S $BLASD_SOCKET ]] || fail "the daemon removed a socket that is not its own"
rm "$BLASD_SOCKET"

expect 1 'not a listening Unix socket' bash -c 'LISTEN_PID=$$ LISTEN_FDS=1 exec blasd 3</dev/null'

echo "== its own socket, by contrast, is in a folder that nobody else can enter"
mkdir -m 755 blasd
expect 1 'must be a folder that you own, with mode 700' env -u BLASD_SOCKET blasd
rmdir blasd && mkdir -m 700 elsewhere && ln -s elsewhere blasd
expect 1 'must be a folder that you own' env -u BLASD_SOCKET blasd
expect 1 'is for you alone' env -u BLASD_SOCKET blasd --group "$(id -g)"
