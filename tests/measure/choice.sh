#!/bin/bash
# On a GPU that it does not know, the daemon chooses GEMM's cores by timing them, and remembers.
# shellcheck source=tests/measure/common.sh
. "${srcdir:?}/tests/measure/common.sh"

best='gemm_tiled s MWG=128 NWG=128 KWG=8 '

# The loop thread's voluntary context switches count its wake-ups.
is_asleep() {
    local file before

    file=/proc/$(status_of pid)/status
    sleep 0.1
    before=$(grep ^voluntary "$file")
    sleep 0.3
    [[ $(grep ^voluntary "$file") == "$before" ]]
}

echo "== a card that is slow in double precision is measured after the background compiling"
echo "$best" >"$MOCK/slow-full-check"
start
has gemm s large 'CORE=tiled(built-in)'
has gemm c small 'CORE=tiled(built-in)'
has gemm d large 'CORE=mma(built-in)'
rm "$MOCK/slow-full-check"
await measurement_is 'done'
# Three size classes have four variants each.
awk '/compiled gemm_tiled s/ { n++ } /measuring its GEMM/ { exit n != 12 }' "$daemon_log" ||
    fail "it measured before its programs were ready"
for size in small medium large; do
    has gemm s $size 'CORE=tiled(measured)'
    has gemm c $size 'CORE=tiled(measured)'
    has gemm d $size 'CORE=mma(measured)'
done
has gemm_tiled s large 'MWG=128(measured)' 'KWG=8(measured)'
has gemm_tiled s medium 'MWG=64(measured)' 'KWG=8(measured)'
grep -q '^time gemm_mma s ' "$MOCK/trials" || fail "the tensor cores were not tried"
grep -q "^full check $best" "$MOCK/trials" || fail "the winner was not checked in full"
awk '/^check / { checked[substr($0, 7)] } /^time / && !(substr($0, 6) in checked) { exit 1 }' \
    "$MOCK/trials" || fail "a candidate was timed before it was checked"
status_is generation 0
[[ ! -e $state/accepted.json && ! -e $state/shortlist ]] || fail "it left more than its record"

echo "== the winners' programs are compiled, and then it rests"
await status_is compiling 0
logged "compiled $best.*A_BY_DEPTH=1 B_BY_DEPTH=1"
! logged 'compiled gemm_mma [sc] ' || fail "single precision went to the tensor cores"
wait_until has_no_trial
wait_until is_asleep
stop_daemon

echo "== after a restart the winners are in force at once, and the background compiles for them"
rm -r "$state/programs"
start
measurement_is 'done'
has gemm_tiled s large 'KWG=8(measured)'
await logged "compiled $best"
! logged 'compiled gemm_tiled s MWG=128 NWG=64 ' || fail "it compiled the built-in values"
[[ ! -s $MOCK/trials ]] || fail "it measured again"
stop_daemon

echo "== a user's file wins, and what it leaves out is built in"
start --no-precompile
write_sets mine.json '{"kernel": "gemm_tiled", "precision": "s", "size": "large", "values": {"KWI": 4}}'
blasctl reload mine.json
has gemm_tiled s large "KWI=4($work/mine.json)" 'KWG=16(built-in)'
has gemm_tiled s medium 'NWG=64(measured)'
blasctl params reset
has gemm_tiled s large 'KWG=8(measured)'

echo "== measuring again: with fast doubles the tensor cores win, once the client has left"
echo 60 >"$MOCK/fp64"
compute --until "$work/leave" &
client=$!
wait_until status_is clients 1
kill -STOP $client
measure ready
expect 0 'take effect when it has no client' blasctl params
wait_until is_asleep
has gemm s large 'CORE=tiled(measured)'
touch "$work/leave"
kill -CONT $client
wait $client
await measurement_is 'done'
has gemm s large 'CORE=mma(measured)'
stop_daemon

echo "== it can be turned off"
start --no-precompile --no-measure
measurement_is off
all_built_in
expect 1 'started with --no-measure' blasctl params measure
stop_daemon

echo "== another driver has a record of its own"
echo 0.1 >"$MOCK/driver"
start --no-precompile
measurement_is incomplete
all_built_in
stop_daemon
rm "$MOCK/driver"

echo "== a damaged record is skipped"
record=$(echo "$state"/trials/*/winners-*.json)
sed -i 's/"STAGES": 3/"STAGES": 7/' "$record"
start --no-precompile
logged 'skipping .*winners-.* is not one of the candidates'
all_built_in
stop_daemon

echo "== so is one that cannot be read or written, and two like cards are measured once"
rm "$record"
mkdir "$record"
POCL_DEVICES='pthread pthread' start --no-precompile
logged 'skipping .*winners-'
measure
logged 'device 0: the next start will measure again'
logged 'device 1: the measured values are in force'
! logged 'device 1: measuring' || fail "the second card was measured too"
stop_daemon

echo "== an A100 does doubles on its tensor cores, and halves with more than 99 KiB of local memory"
echo 'NVIDIA A100' >"$MOCK/name"
echo 80 >"$MOCK/sm"
echo 19 >"$MOCK/fp64"
start --no-precompile
has gemm d large 'CORE=tiled(built-in)'
has gemm_hmma h large 'TILE_M=128(built-in)'
measure
has gemm d large 'CORE=mma(measured)'
has gemm s large 'CORE=tiled(measured)'
has gemm_hmma h large 'TILE_M=256(measured)' 'DEPTH=64(measured)'
stop_daemon

echo "== a GeForce card has no room for those"
echo 'NVIDIA GeForce RTX 4090' >"$MOCK/name"
echo 89 >"$MOCK/sm"
start --no-precompile
measure
has gemm_hmma h large 'TILE_M=256(measured)' 'DEPTH=32(measured)'
stop_daemon

echo "== a known card is not measured"
echo 90 >"$MOCK/sm"
echo 'NVIDIA H100 PCIe' >"$MOCK/name"
start
measurement_is off
has gemm s large 'CORE=mma(built-in)'
expect 1 'no device needs measuring' blasctl params measure
