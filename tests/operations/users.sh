#!/bin/bash
# What a second, real user may do, and what is kept from them.
# shellcheck source=tests/operations/common.sh
. "${srcdir:?}/tests/operations/common.sh"

((EUID == 0)) || skip "only root can act as another user"
other=$(id -u nobody) group=$(id -g nobody)

# The build may be where they cannot go, and so may a sanitizer's suppressions.
export LSAN_OPTIONS=detect_leaks=0
chmod 755 "$work"
cp "$BLASD_BUILD"/{blasd,blasctl,tests/operations/client} .
install -d -o nobody theirs
as_nobody=(setpriv --reuid "$other" --regid "$group" --clear-groups env PATH="$work:/usr/bin:/bin")

echo "== a daemon is private unless it is given a group"
start_daemon
expect 1 'may not use the daemon' "${as_nobody[@]}" client
stop_daemon
start_daemon --group "$group" --max-user-connections 2 --max-device-memory 8 --max-shared-memory 8
[[ $(stat -c '%a %g' "$BLASD_SOCKET") == "660 $group" ]]
"${as_nobody[@]}" client multiply 64
expect 1 'may not use the daemon' setpriv --reuid "$other" --regid 12345 --clear-groups ./client

echo "== members compute and watch, but do not manage"
server=$(status_of pid)
echo '{"blasd": 1, "sets": [{"kernel": "map", "values": {"WGS": 4}}]}' >file.json
for command in stop reload 'reload file.json' 'params reset' 'params rollback' 'cache clear' \
    'cache warm' 'tune saxpy'; do
    # shellcheck disable=SC2086
    expect 1 "only root and the daemon's owner" "${as_nobody[@]}" blasctl $command
done
status_has ".pid == $server and .generation == 0"
"${as_nobody[@]}" blasctl params >/dev/null

echo "== what one user reports of a host BLAS steers nobody else"
"${as_nobody[@]}" client report 3 recall 0 report 2 recall 2 report 5 recall 2 report 4 recall 4
client recall 0 report 7 report 7 recall 7
"${as_nobody[@]}" client recall 4
# shellcheck disable=SC2046
client report 7 $(printf 'recall 7 %.0s' {1..15}) recall 0 recall 7 # withheld, to have it checked
for cost in nan inf 0 -1; do
    expect 1 'cost must be a finite number above 0' client report $cost
done
wait_until status_is clients 0

echo "== each user has limits of their own"
holding theirs/hold "${as_nobody[@]}" client alloc 6 shared 6 hold theirs/hold
expect 0 "^nobody +$holder +0 +0 +6.0 +6.0 +0$" "${as_nobody[@]}" blasctl status
expect 1 "uid $other holds.*--max-device-memory" "${as_nobody[@]}" client alloc 6
wait_until status_is clients 1
expect 1 "uid $other holds.*--max-shared-memory" "${as_nobody[@]}" client shared 6
wait_until status_is clients 1
first=$holder
holding theirs/second "${as_nobody[@]}" client hold theirs/second
expect 1 "full for uid $other.*--max-user-connections" "${as_nobody[@]}" client
client alloc 6 shared 6
rm theirs/hold && wait "$first"
release theirs/second
wait_until status_has '.users == []'

echo "== and names of their own"
client alloc 1 publish secret
expect 1 'no matrix named "secret"' "${as_nobody[@]}" client open secret
expect 0 'no named matrices' "${as_nobody[@]}" blasctl matrices
expect 1 'no matrix named' "${as_nobody[@]}" blasctl matrices remove secret
expect 1 'only root' "${as_nobody[@]}" blasctl matrices remove --user root secret
"${as_nobody[@]}" client alloc 2 publish secret
expect 0 '^nobody +0 +2.0 +0 +secret' blasctl matrices
expect 1 "uid $other holds.*--max-device-memory" "${as_nobody[@]}" client alloc 7
blasctl matrices remove --user nobody secret
wait_until "${as_nobody[@]}" client alloc 7
client open secret
stop_daemon

echo "== a daemon of another user's gets no operands, even from root"
export BLASD_SOCKET=$work/theirs/socket
"${as_nobody[@]}" blasctl start --state-dir "$work/theirs/state"
expect 1 "runs as uid $other, which is not you" client

echo "== but root may manage it"
blasctl reload
blasctl stop

echo "== a user's own socket needs a folder that is theirs alone"
install -d -o nobody -m 700 theirs/blasd
expect 1 'must be a folder that you own' env -u BLASD_SOCKET XDG_RUNTIME_DIR="$work/theirs" blasd
