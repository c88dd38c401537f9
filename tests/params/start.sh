# shellcheck shell=bash
# What the daemon reads when it starts.
# shellcheck source=tests/params/common.sh
. "${srcdir:?}/tests/params/common.sh"

mkdir "$state/params"
write_sets "$state/params/good.json" "$reduce_a"
write_sets "$state/params/miscomputes.json" "$map_b"
write_sets "$state/params/zero.json" "$(small ger '"WPT": 0')"
echo '{"kernel_family": "xdot_1"' >"$state/params/cut.json"
echo -DWPT=3 >"$SPY/miscompute"

echo '== bad files are reported and skipped'
start_daemon --device 0
expect 0 'WGS1=4 WGS2=2 +\(.*/params/good.json\)' blasctl params
logged 'skipping .*/miscomputes.json: sets\[0\]: .* wrong result'
logged 'skipping .*/zero.json: sets\[0\]: ger: WPT=0 must be from 1 to'
logged 'skipping .*/cut.json: line 2'
launches sdot ' -DWGS1=4 -DWGS2=2 '
compute saxpy
device=$(status_of 'devices[0].name')

echo '== a restart does not undo a reset'
blasctl params reset
stop_daemon
rm "$state"/params/{miscomputes,zero,cut}.json
start_daemon --device 0
all_built_in
stop_daemon

echo '== the override holds while it is set'
jq -n --arg device "$device" '{kernel_family: "xaxpy", precision: "32", device: $device,
    results: [{time: 1, parameters: {PRECISION: 32, VW: 2, WGS: 4, WPT: 5}}]}' >xaxpy.json
CLBLAST_JSON_FILE_OVERRIDE="$work/missing.json;$work/xaxpy.json" start_daemon --device 0
expect 0 'WGS=4 WPT=5 VW=2 +\(CLBLAST_JSON_FILE_OVERRIDE=.*/xaxpy.json\)' blasctl params
logged 'skipping .*/missing.json: No such file'
launches saxpy '^map: 250 groups of 4: '
blasctl reload
stop_daemon
start_daemon --device 0
expect 0 'params/good.json' blasctl params
grep xaxpy.json output && fail 'the override has stayed'
stop_daemon

echo '== a damaged store is set aside, and the folder read afresh'
truncate -s 40 "$state/accepted.json"
start_daemon --device 0
expect 0 'params/good.json' blasctl params
logged 'skipping .*/accepted.json, now kept as '
(($(stat -c %s "$state"/accepted.json.*) == 40))
