# shellcheck shell=bash
# A reload, its report, and the ways back.
# shellcheck source=tests/params/common.sh
. "${srcdir:?}/tests/params/common.sh"

write_sets a.json "$map_a"
write_sets b.json "$map_b"
start_daemon --device 0 --no-precompile
all_built_in
expect 1 'no earlier parameters' blasctl params rollback

echo '== a dry run only reports'
expect 0 'map s small: WGS [0-9]+ → 4' blasctl reload --dry-run a.json
also 'speed of map s small \(saxpy n=[0-9]+\): [0-9.]+ → [0-9.]+ GB/s'
also 'dry run: generation 0 is in force'
all_built_in

echo '== the values reach the kernel, and the driver has nothing left to compile'
expect 0 'generation 1 is in force' blasctl reload a.json
unpacked=$(find "$(driver_folder)" -name '*.so' | sort)
launches saxpy '^map: 250 groups of 4: .* -DWGS=4 -DWPT=5 -DVW=2 '
[[ $(find "$(driver_folder)" -name '*.so' | sort) == "$unpacked" ]]
expect 0 "WGS=4 WPT=5 VW=2 +\($work/a.json\)" blasctl params
also '^ +GROUPS=0 .*\(built-in\)'
blasctl reload --json b.json >report.json
jq -e '.generation == 2 and .devices[0].checked == 1 and (.devices[0].changes[0] |
    .old == {WGS: 4, WPT: 5, VW: 2} and .new == {WGS: 8, WPT: 3, VW: 4})' report.json
launches saxpy '^map: 105 groups of 8: .* -DWGS=8 -DWPT=3 -DVW=4 '
(($(status_of generation) == 2))
expect 0 'no value changes' blasctl reload b.json
(($(status_of generation) == 2))

echo '== one bad file stops them all'
write_sets misspelt.json "$map_a" "$(small map '"WSG": 4')"
refused 'misspelt.json: sets\[1\]: map: unknown parameter "WSG"' a.json misspelt.json
write_sets tile.json "$(small gemm_tiled '"MWG": 36, "MDIMC": 8, "VWM": 4')"
refused 'tile.json: sets\[0\]: gemm_tiled s small on .*: MDIMC\*VWM \(32\) must divide MWG \(36\)' \
    a.json tile.json
write_sets local.json "$(small transpose '"TILE": 16, "WPT": 64')"
refused 'local.json: sets\[0\]: transpose .* bytes of local memory' a.json local.json
truncate -s $((16 * 1024 * 1024 + 1)) large.json
refused 'large.json: .* at most 16 MiB' a.json large.json
refused 'missing.json: No such file' a.json missing.json

echo '== what was accepted survives a restart, whatever becomes of the file'
mv b.json moved.json
stop_daemon
start_daemon --device 0 --no-precompile
launches saxpy '^map: 105 groups of 8: '

echo '== going back tries nothing again: any launch of these would end the trial'
echo -DWGS= >"$SPY/crash"
expect 0 'map s small: WGS 8 → 4' blasctl params rollback
also 'as measured earlier'
blasctl reload --json moved.json | jq -e '.devices[0].checked == 0'
blasctl params rollback
rm "$SPY/crash"
(($(status_of compiles) == 0))
launches saxpy '^map: 250 groups of 4: '

echo '== a loss of speed gets a warning'
echo -DWGS=2 >"$SPY/slow"
write_sets slow.json "$(small map '"WGS": 2')"
expect 0 'speed of map s small .*; warning: [0-9]+ % slower' blasctl reload --dry-run slow.json

echo '== export, reset, and read back'
blasctl params export saved.json
expect 0 'map s small: WGS 4 → ' blasctl params reset
all_built_in
blasctl reload saved.json
blasctl params export | cmp - saved.json
launches saxpy '^map: 250 groups of 4: '
blasctl params reset

echo '== the folder, by command and by signal'
cp a.json "$state/params/"
echo 'not a parameter file' >"$state/params/a.json~"
expect 0 'params/a.json: applies' blasctl reload
cp moved.json "$state/params/a.json"
kill -HUP "$daemon_pid"
wait_until logged 'map s small: WGS 4 → 8'
launches saxpy '^map: 105 groups of 8: '
echo '{' >"$state/params/cut.json"
refused 'params/cut.json: line 2, column 0: '
rm "$state"/params/*
blasctl reload
all_built_in

if ((EUID == 0)); then
    echo '== other users may look, but not change'
    chmod a+r a.json
    as_nobody 0 'built-in' params
    as_nobody 1 "only root and the daemon's owner" reload a.json
    as_nobody 1 "only root and the daemon's owner" reload
    as_nobody 1 "only root and the daemon's owner" params rollback
    all_built_in
fi
