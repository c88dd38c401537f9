# shellcheck shell=bash
# Two daemons on one state folder, as on a cluster whose nodes share a home folder.
# shellcheck source=tests/params/common.sh
. "${srcdir:?}/tests/params/common.sh"

other_pid=
trap 'status=$?; [[ ! $other_pid ]] || kill "$other_pid"; (exit $status) || finish; finish' EXIT

other() {
    blasctl --socket "$work/other" "$@"
}

start_both() {
    blasd --device 0 --socket "$work/other" >>"$daemon_log" 2>&1 &
    other_pid=$!
    start_daemon --device 0
    wait_until other params >/dev/null 2>&1
    blasctl params >/dev/null
}

restart_both() {
    other stop
    wait "$other_pid"
    stop_daemon
    start_both
}

# stored NAME...: exactly these files are stored, from the lowest layer up.
stored() {
    [[ $(jq -r '.files | sort_by(.layer)[].name | sub(".*/"; "")' "$state/accepted.json" | xargs) == "$*" ]] ||
        fail "not just $*: $(<"$state/accepted.json")"
}

drafts() {
    find "$state/" -name '*.draft-*' | grep .
}

write_sets a.json "$map_a"
write_sets b.json "$map_b"
write_sets r.json "$reduce_a"
start_both

echo '== each keeps its own values, and both changes outlast a restart'
blasctl reload a.json
other reload r.json
stored a.json r.json
launches saxpy '^map: 250 groups of 4: '
BLASD_SOCKET=$work/other launches sdot ' -DWGS1=4 -DWGS2=2 '

echo "== the later reload wins; a rollback or a reset undoes only the daemon's own"
other reload b.json
stored a.json r.json b.json
other params rollback
stored a.json r.json
blasctl params reset
stored r.json
blasctl params rollback
stored a.json r.json
restart_both
expect 0 "\($work/a.json\)" other params
also "\($work/r.json\)"

echo "== one that withdraws a file leaves the other's newer version"
cp b.json a.json
other reload a.json
blasctl params reset
stored a.json
restart_both
launches saxpy '^map: 105 groups of 8: '

echo '== saves at the same moment take turns'
touch "$SPY/slow-save"
blasctl reload r.json &
first=$!
wait_until drafts
other reload b.json &
second=$!
sleep 0.5
(($(drafts | wc -l) == 1)) || fail 'both are saving'

echo "== a start leaves a living daemon's draft alone"
blasd --device 0 --socket "$work/third" >third.log 2>&1 &
wait_until grep -q serves third.log
kill $!
wait $!
drafts
rm "$SPY/slow-save"
wait $first
wait $second
stored a.json r.json b.json

echo "== a reread of params/ keeps a file for the other's device"
write_sets "$state/params/gpu.json" '{"device": {"name": "another"}, "kernel": "map", "values": {"WGS": 4}}'
blasctl reload
stored a.json r.json b.json gpu.json

echo '== a kill in the middle of a save loses nothing, and leaves no draft or lock'
touch "$SPY/slow-save" "$state/accepted.json.backup"
blasctl params reset &
first=$!
wait_until drafts
mkdir -p "$state/candidates"
touch "$state/candidates/0.program.draft-abcdef" "$(echo "$state"/trials/*)/0.json.draft-abcdef"
server=$(status_of pid)
kill -KILL "$server"
rm "$SPY/slow-save"
wait $first && fail 'the reset succeeded'
wait_until blasctl params >/dev/null
drafts && fail 'a draft is left'
[[ -e $state/accepted.json.backup ]]
stored a.json r.json b.json gpu.json
other params rollback
stored a.json r.json gpu.json

echo "== a reload is stored even if it changes nothing for the daemon that makes it"
restart_both
other params reset
stored
blasctl reload a.json
stored a.json
other reload r.json
blasctl reload a.json
stored r.json a.json

echo "== a rollback brings back the other's version"
write_sets t.json "$map_a"
other reload t.json
digest=$(jq '.files[] | select(.name | endswith("t.json")).digest' "$state/accepted.json")
write_sets t.json "$map_b"
blasctl reload t.json
blasctl params rollback
grep -q "$digest" <(jq .files "$state/accepted.json") || fail "the other's t.json is lost"

echo '== the files of params/ stay in one layer, and one that is deleted goes in any version'
write_sets "$state/params/10.json" "$map_a"
write_sets "$state/params/20.json" "$map_b"
restart_both
other reload r.json
echo >>"$state/params/10.json"
blasctl reload
jq -e '[.files[] | select(.name | test("params/")).layer] | unique | length == 1' "$state/accepted.json"
rm "$state/params/10.json"
other reload
jq -e 'all(.files[].name; endswith("10.json") | not)' "$state/accepted.json"

echo "== a later release's state is neither overwritten nor moved"
echo '{"version": 2}' | tee later >"$state/accepted.json"
restart_both
logged 'skipping .*accepted.json: a later release wrote it, in format version 2'
expect 0 'a restart may undo.*a later release' blasctl reload r.json
cmp later "$state/accepted.json"
other stop
wait "$other_pid"
other_pid=
