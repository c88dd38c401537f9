# shellcheck shell=bash
# Tunes of saxpy, in which the spy makes chosen values slow or faulty. No real speed matters.
# shellcheck source=tests/params/common.sh
. "${srcdir:?}/tests/params/common.sh"

# The same few candidates each time. It ends when they do, whatever the machine's speed.
few=(--strategy random --fraction 1e-5 --seed 3 --budget 999)

# A tune removes the folder of its programs. Of a link it leaves the target, for the next to use.
tune_few() {
    mkdir -p programs
    ln -sfn "$work/programs" "$state/candidates"
    blasctl tune "${few[@]}" "$@"
}

tune() {
    tune_few saxpy -n 10000 "$@"
}

# candidates FILE FILTER: the results of the search, less that of the values in force.
candidates() {
    jq -c "[.results[] | select(.stage == \"search\" and .values.WPT != 13)] | $2" "$1"
}

# The build option that singles out a candidate.
option_of() {
    echo "-DGROUPS=$(candidates first.json "map(.values.GROUPS) | sort[-$1]")"
}

source_of_map() {
    blasctl params --json |
        jq -r '.devices[0].kernels[] | select(.kernel == "map") | .sources.WGS' | grep -v built-in
}

start_daemon --device 0 --trial-timeout 3
write_sets poor.json "$(small map '"WPT": 13')" # no candidate's option begins as this one's does
blasctl reload poor.json
echo -DWPT=13 >"$SPY/slow"
generation=$(status_of generation)

echo '== --output writes all results, and installs nothing'
expect 0 '^map s small \(saxpy n=10000\): [0-9.]+ → [0-9.]+ GB/s' tune --output first.json
also 's left, best '
count=$(candidates first.json 'map(select(.speed > 0)) | length')
((count == 4))
tried=$(candidates first.json 'map(.values) | sort')
(($(status_of generation) == generation))
expect 0 'first.json: applies' blasctl reload --dry-run first.json

echo '== candidates that crash, hang or miscompute are recorded and skipped'
server=$(status_of pid)
option_of 1 >"$SPY/crash"
option_of 2 >"$SPY/hang"
option_of 3 >"$SPY/miscompute"
expect 0 "$((count + 1)) tried, 3 failed" tune --output faults.json
[[ $(candidates faults.json 'map(.values) | sort') == "$tried" ]]
expect 0 'the trial crashed' candidates faults.json 'map(.error)'
also 'the trial hung'
also 'wrong result: y\[0\]'
(($(status_of pid) == server))
rm "$SPY/crash" "$SPY/hang"

echo '== --max-l2-norm admits a candidate to the timing, but never to service'
expect 0 ' 1 failed' tune --max-l2-norm 1e-3 --output tight.json
expect 0 'L2 norm is .*, above 0.001' candidates tight.json 'map(.error)'
echo -DGROUPS >"$SPY/miscompute"
expect 0 'nothing to install' tune --max-l2-norm 99
also "$((count + 1)) tried, 3 failed"
rm "$SPY/miscompute"

echo '== the best candidate is not installed if it loses the rerun'
tune --fraction 1e-9 --output one.json
echo "-DGROUPS=$(candidates one.json '.[0].values.GROUPS')" >"$SPY/slow"
expect 0 'the values in force stay, at [0-9.]+ GB/s against 0.0$' tune --fraction 1e-9
(($(status_of generation) == generation))
echo -DWPT=13 >"$SPY/slow"

echo '== clients are served meanwhile, and the timings that they disturb are repeated'
compute saxpy
compute --until stop saxpy >calls &
client=$!
wait_until status_is clients 1
tune_few --observed --json >observed.json
touch stop
wait $client
jq -e 'length == 1 and (.[0] | .problem == "saxpy n=10000" and .repeats > 0)' observed.json
[[ $(source_of_map) == 'tune of map s small on '* ]]
launches saxpy "-DGROUPS=$(jq '.[0].sets[0].values.GROUPS' observed.json) "
blasctl params rollback

echo '== winners that cannot be installed for good are kept in a file'
rm "$state/accepted.json" && mkdir "$state/accepted.json"
expect 0 'a restart may undo.*accepted.json' tune
rmdir "$state/accepted.json"
mv "$(grep -o '/tmp/blasd-tune.*json' "$work/output")" rescued.json
blasctl params rollback
expect 0 'WPT 13 → ' blasctl reload --dry-run rescued.json

echo '== an interrupt keeps the best so far, even if it has ended the reader of the output'
blasctl tune saxpy -n 10000 --budget 999 --jobs 1 > >(:) 2>interrupted &
tuner=$!
wait_until grep -Eqs ' ([2-9]|[0-9]{2,}) tried' interrupted
expect 1 'another tune is under way' blasctl tune
kill -INT $tuner
wait $tuner || (($? == 1))
expect 0 'keeping the best so far' cat interrupted
also 'writing the output'
[[ $(source_of_map) == 'tune of map s small on '* ]]

echo '== a terminal gets a bar, and the budget ends the search'
expect 0 $'\r\\[#* *\\] [0-9]+ s left, best ' \
    script -qec 'blasctl tune saxpy -n 10000 --budget 1 --output short.json' /dev/null </dev/null

echo '== a tune ends with its blasctl, and does not hold up the daemon'
blasctl tune saxpy --budget 999 2>killed &
wait_until grep -qs 's left' killed
kill -KILL $!
wait_until logged 'the tune was abandoned'
blasctl tune saxpy --budget 999 2>stopped &
tuner=$!
wait_until grep -qs 's left' stopped
stop_daemon
if wait $tuner; then
    fail 'a tune outlived its daemon'
fi
