# shellcheck shell=bash
# Values that pass every rule, and then fail in the trial, cost the clients nothing.
# shellcheck source=tests/params/common.sh
. "${srcdir:?}/tests/params/common.sh"

write_sets good.json "$reduce_a"
write_sets bad.json "$map_a"

# suffer FAULT PATTERN
suffer() {
    echo -DWPT=5 >"$SPY/$1"
    refused "bad.json: sets\[0\]: map s small on .*: $2" good.json bad.json
    rm "$SPY/$1"
    compute saxpy sdot
}

start_daemon --device 0
server=$(status_of pid)
suffer crash 'the trial crashed: its process was killed by signal 9 .* while running saxpy'
suffer miscompute 'saxpy n=[0-9]+: wrong result: y\[0\] is '
(($(status_of pid) == server))
stop_daemon

start_daemon --device 0 --trial-timeout 1
suffer hang 'the trial hung: running saxpy n=[0-9]+ took more than 1 s'

echo '== a pause of the daemon does not count against a trial'
: >"$SPY/hanging"
echo -DWPT=5 >"$SPY/hang"
server=$(status_of pid)
blasctl reload --dry-run bad.json &
reload=$!
wait_until test -s "$SPY/hanging"
kill -STOP "$server"
sleep 1.5
kill -CONT "$server"
sleep 0.2
rm "$SPY/hang"
wait $reload
stop_daemon

start_daemon --device 0
echo '== calls go on while a build is held up; stopping does not wait for it'
echo -DWPT=7 >"$SPY/slow-build"
write_sets bad.json "$(small map '"WPT": 7')"
blasctl reload bad.json >report 2>&1 &
reload=$!
wait_until logged 'spy: holding up a build'
compute saxpy sdot
stop_daemon
wait $reload && fail 'the reload succeeded'

start_daemon --device 0
all_built_in
mv "$SPY/slow-build" "$SPY/bad-build"
refused 'bad.json: sets\[0\]: map s small on .*: building map s .*not_a_function' bad.json
