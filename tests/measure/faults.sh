#!/bin/bash
# Bad candidates, clients and slowness do not spoil a measurement.
# shellcheck source=tests/measure/common.sh
. "${srcdir:?}/tests/measure/common.sh"

echo "== candidates that are wrong, crash or hang are passed over"
echo 's MWG=128 NWG=128 KWG=8 ' >"$MOCK/hang"
echo 's MWG=64 NWG=64 KWG=8 ' >"$MOCK/wrong"
echo 'c MWG=128 ' >"$MOCK/crash"
echo 'c MWG=64 NWG=64 KWG=16 ' >"$MOCK/rarely-wrong"
echo 'z MWG=64 NWG=64 KWG=8 MDIMC=16 NDIMC=16 ' >"$MOCK/no-memory"
start --no-precompile --trial-timeout 1
pid=$(status_of pid)
measure incomplete
status_is pid "$pid"
logged 'gemm_tiled s large failed: the trial hung'
logged 'gemm_tiled c large failed: the trial crashed'
logged "gemm_tiled s medium failed: the mock's result is wrong"
! grep -Ff <(cat "$MOCK"/{hang,wrong,crash}) "$MOCK/trials" | grep ^time || fail "one was timed"
has gemm_tiled s large 'KWG=16(measured)'
has gemm_tiled s medium 'KWG=16(measured)'
has gemm_tiled c small 'MWG=32(measured)'

echo "== a want of memory decides nothing"
logged 'zgemm m=2048 .* could not be measured'
has gemm z large 'CORE=mma(built-in)'
has gemm z small 'CORE=mma(measured)'
rm "$MOCK"/{hang,wrong,crash,rarely-wrong,no-memory}

echo "== nor does a build that takes too long, or a failure of every candidate"
echo 'z MWG=64 NWG=64 KWG=8 MDIMC=16 NDIMC=16 ' >"$MOCK/slow-build"
echo ' c ' >"$MOCK/wrong"
echo 's MWG=128 NWG=64 ' >"$MOCK/crash"
echo 's MWG=128 NWG=128 KWG=8 ' >"$MOCK/rarely-wrong"
: >"$daemon_log"
measure incomplete
logged 'gemm_tiled z large failed: the trial hung: building .* took more than 2.* s'
has gemm z large 'CORE=mma(built-in)'
logged 'cgemm m=512 .* could not be measured'
rm "$MOCK"/{slow-build,wrong,crash,rarely-wrong}

echo "== the earlier winners stay where nothing is decided"
has gemm_tiled c small 'MWG=32(measured)'
jq -e 'any(.sets[]; .precision == ["c"] and .size == ["small"])' "$state"/trials/*/winners-*.json

echo "== if the built-in values fail, the best candidate that works wins"
logged 'sgemm m=2048 .* the built-in ones fail'
has gemm_tiled s large 'NWG=128(measured)' 'KWG=16(measured)'

echo "== a client ends the trials, and the timings before it do not count"
echo 60 >"$MOCK/fp64"
echo 'gemm_mma s ' >"$MOCK/slow-full-check"
blasctl params measure
await grep -q '^full check gemm_mma s ' "$MOCK/trials"
measurement_is running
compute saxpy
echo 1 >"$MOCK/fp64"
rm "$MOCK/slow-full-check"
await measurement_is 'done'
logged 'waits until the device is idle again'
has gemm s large 'CORE=tiled(measured)'

echo "== stopping ends them too, and keeps the winners so far"
rm -r "$state/trials"
: >"$MOCK/trials"
echo 'gemm_tiled c ' >"$MOCK/slow-full-check"
: >"$daemon_log"
blasctl params measure
await logged 'dgemm m=512 '
stop_daemon
rm "$MOCK/slow-full-check"
start --no-precompile
measurement_is incomplete
has gemm s small 'CORE=tiled(measured)'
has gemm c large 'CORE=tiled(built-in)'

echo "== it ends in time on a slow device, and an earlier winner outlasts that"
echo 20 >"$MOCK/cost"
echo 's MWG=128 NWG=128 ' >"$MOCK/hang"
measure incomplete
logged 'the rest is left for the next start'
has gemm_tiled s large 'KWG=8(measured)'
wait_until has_no_trial

# Starts again, without any winners.
forget() {
    stop_daemon
    rm -rf "$state/trials"
    start --no-precompile
}

echo "== slow builds do not fix the built-in values"
forget
rm "$MOCK"/{cost,hang}
echo ' s ' >"$MOCK/slow-build"
measure incomplete
has gemm_tiled s large 'KWG=16(built-in)'
rm "$MOCK/slow-build"

echo "== a slow problem with no challenger keeps the built-in values"
echo 20 >"$MOCK/cost"
echo 's MWG=128 NWG=128 ' >"$MOCK/hang"
measure incomplete
has gemm_tiled s large 'NWG=64(measured)' 'KWG=16(measured)'
has gemm d large 'CORE=mma(built-in)'
rm "$MOCK/hang"

echo "== one with a challenger is finished"
forget
echo 5 >"$MOCK/cost"
measure incomplete
has gemm_tiled s large 'KWG=8(measured)'
stop_daemon

echo "== the next start measures only the rest"
rm "$MOCK/cost"
start
await measurement_is 'done'
! logged 'sgemm m=2048 ' || fail "it began again"
logged 'cgemm m=512 '
