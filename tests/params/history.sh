# shellcheck shell=bash
# The history holds each version of a file once. LOAD_SCALE multiplies the files and the reloads.
# shellcheck source=tests/params/common.sh
. "${srcdir:?}/tests/params/common.sh"

files=$((10 * ${LOAD_SCALE-1})) reloads=$((16 * ${LOAD_SCALE-1})) mib=$((1 << 20))

# write_large FILE TRAIT: the most sets that a file may have, all but one for other devices.
write_large() {
    jq -nc --argjson first "$map_a" --arg trait "$2" '{blasd: 1, sets: ([$first] + [range(1023) |
        {device: {name: "\(.)\($trait)", vendor: $trait}, kernel: "map", values: {WGS: 4}}])}' >"$1"
}

write_sets small.json "$map_a"
mkdir large huge
for ((i = 0; i < files; i++)); do
    write_large "large/$i.json" "v$i"
done
start_daemon --device 0
blasctl reload small.json
resident=$(status_of memory.resident)

echo '== small reloads over large files cost little, in memory and on disk'
blasctl reload --json large | jq -e '.files[0].notes | length == 33 and (last | test("left out"))'
held=$(status_of memory.parameters) stored=$(stat -c %s "$state/accepted.json")
((held > files * 1024 * 100))
for ((i = 0; i < reloads; i++)); do
    cp small.json "small-$i.json"
    blasctl reload "small-$i.json" >/dev/null
done
growth=$(($(status_of memory.resident) - resident))
echo "the files take $((held / mib)) MiB; resident memory grew by $((growth / mib)) MiB"
(($(status_of memory.parameters) < held + mib))
[[ $BLASD_CC == *-fsanitize* ]] || ((growth < held + 24 * mib))
(($(stat -c %s "$state/accepted.json") < stored + (files + reloads) * 16 * 200))

echo '== nor do small changes to a folder whose large files are read again'
for ((i = 0; i < 4; i++)); do
    cp small.json "large/small-$i.json"
    blasctl reload large >/dev/null
done
(($(status_of memory.parameters) < held + mib))
for ((i = 0; i < 4; i++)); do
    blasctl params rollback >/dev/null
done

echo '== the history survives a restart, with the files that only it holds'
blasctl params reset
stop_daemon
start_daemon --device 0
all_built_in
blasctl params rollback
expect 0 "small-$((reloads - 1)).json" blasctl params
blasctl params rollback
expect 0 "small-$((reloads - 2)).json" blasctl params
jq -e --argjson count "$files" \
    '[.files[].content.sets | select(length == 1024)] | length == $count' "$state/accepted.json"

echo '== files past the limit are refused'
write_large huge/0.json "$(printf %500s '' | tr ' ' x)"
for i in {1..32}; do
    ln huge/0.json "huge/$i.json"
done
refused 'at most 64 MiB of .* memory' huge
