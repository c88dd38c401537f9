#!/bin/bash
# A client with nothing but the socket, and a daemon whose state folder fails it.
# shellcheck source=tests/operations/common.sh
. "${srcdir:?}/tests/operations/common.sh"

need_own_mounts

echo "== no driver, no /dev/shm, and a PID namespace of its own"
start_daemon
holding hold unshare --pid --fork --mount --ipc --net bash -ec '
    mount -t tmpfs -o ro none /dev/shm
    mount -t tmpfs -o ro none /etc/OpenCL
    mount -t proc proc /proc
    exec client multiply 300 shared 1 hold hold'
status_has ".connections[0].pid == $(pgrep -P "$holder") and .calls == 1"
release hold
stop_daemon

echo "== the state folder fills up while the daemon runs"
mkdir small
mount -t tmpfs -o size=4m none small
trap 'status=$?; umount -l "$work/small"; (exit $status) || finish; finish' EXIT
start_daemon --state-dir "$work/small"
cat /dev/zero >small/ballast || true
client multiply 16
logged 'stays uncached: .*No space left'

echo "== a reload takes effect all the same, and a later one saves it"
echo '{"blasd": 1, "sets": [{"kernel": "map", "precision": "s", "values": {"WPT": 5}}]}' >new.json
blasctl reload new.json 2>warning
grep -q 'a restart may undo.*No space left' warning
status_has '.generation == 1 and .unsaved'
rm small/ballast
blasctl reload new.json 2>warning
[[ ! -s warning ]] || fail "$(<warning)"
stop_daemon
start_daemon --state-dir "$work/small"
status_is generation 1
stop_daemon

echo "== it is read-only"
rm -r small/*
cp -r "$state/programs" small
mount -o remount,ro small
start_daemon --state-dir "$work/small"
client multiply 300
status_is compiles 0
blasctl reload --json new.json | jq -e '.generation == 1 and (.unsaved | test("Read-only"))'
