#!/bin/bash
# The program cache, starting from an empty one.
# shellcheck source=tests/harness.sh
. "${srcdir:?}/tests/harness.sh"

multiply=$BLASD_BUILD/tests/lifecycle/multiply
programs=$work/cold/programs

restart() {
    stop_daemon
    start_daemon --no-precompile --state-dir "$work/cold" "$@"
}

expect_compiles() {
    "$multiply"
    (($(status_of compiles) == $1)) || fail "$(status_of compiles) compiles, not $1"
}

listed() {
    blasctl cache list --json | jq -e "$1"
}

echo "eight clients at once: each program is compiled once"
start_daemon --no-precompile --state-dir "$work/cold"
clients=()
for _ in {1..8}; do
    "$multiply" &
    clients+=($!)
done
wait_until status_is compiling 1
for client in "${clients[@]}"; do
    wait "$client"
done
(($(status_of calls) == 8)) || fail "the daemon did not serve every call"
status_is compiling 0
count=$(listed '.entries | length')
((count > 0)) || fail "nothing was cached"
expect_compiles "$count"
expect 0 'KiB +gemm' blasctl cache list

echo "a restart compiles nothing"
restart
expect_compiles 0

echo "a damaged entry is a miss, and is replaced"
entries=("$programs"/*.program)
entry=${entries[0]}
size=$(stat -c %s "$entry")
cp "$entry" "$work/whole"
truncate -s $((size / 2)) "$entry"
expect 0 'damaged' blasctl cache list
cp "$work/whole" "$entry"
printf damage | dd of="$entry" bs=1 seek=$((size - 500)) conv=notrunc status=none
expect 0 'damaged' blasctl cache list
restart --cache-size 1
expect_compiles 1
listed 'all(.entries[]; .program)'

echo "clear empties the disk and the memory"
# A program stays in memory while it is in use, as when the daemon measures the device.
wait_until status_is 'devices[0].backlog' 0
expect 0 "removed $count programs" blasctl cache clear
listed '.entries == []'
head -c $((1024 * 1024 - 1)) /dev/zero >"$programs/old.program"
touch -d yesterday "$programs/old.program"
expect_compiles $((1 + count))

echo "the size is bounded, and the least recently used entry goes first"
listed "(.entries | length) == $count and ([.entries[].bytes] | add) <= .max_bytes"
[[ ! -e $programs/old.program ]] || fail "the oldest entry was kept"

echo "a state folder that cannot be made costs only the cache"
restart --state-dir /dev/null/state
expect_compiles "$count"
grep 'stays uncached' "$daemon_log"
