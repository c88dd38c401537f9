#!/bin/bash
# 64 clients, half of them drop-in programs, while they and the serving process are killed at random
# and parameters reload. Every answer is checked.
# shellcheck source=tests/operations/common.sh
. "${srcdir:?}/tests/operations/common.sh"

clients=64 hang_seconds=120

# attempt COMMAND...: kills one in four, and records how it ended.
attempt() {
    local status=0 life=0 output

    ((RANDOM % 4)) || life=$((RANDOM % 3)).$((RANDOM % 100 + 1))
    output=$(timeout "$hang_seconds" timeout --foreground -s KILL "$life" "$@" 2>&1) || status=$?
    grep -xE 'daemon|mock.so' <<<"$output" >>answered || true
    if ((status == 0)); then
        echo 'clients finished'
    elif ((status == 137)) && [[ $life != 0 ]]; then
        echo 'clients killed'
    elif ((status == 1)) && [[ $1 == client && $output == *'lost the daemon'* ]]; then
        echo 'C API clients told of a lost daemon'
    else
        echo "FAILED: status $status from $*: $output"
    fi >>endings
}

api_client() {
    attempt client mix "$RANDOM" queue 2 sync -
}

drop_in_client() {
    attempt env SLOW_HOST=1 LD_PRELOAD="$preload" "$BLASD_BUILD/tests/dropin/caller" "$mock" \
        < <(for _ in {1..15}; do printf 'call %s 1\n' 'dgemm 320' 'dtrsm 320'; done)
}

reload() {
    local file=$((++reloads % 2)).json output

    sleep $((RANDOM % 4))
    if output=$(timeout "$hang_seconds" blasctl reload $file 2>&1); then
        echo reloads
    elif [[ $output != *'lost the daemon'* ]]; then
        echo "FAILED: reload: $output"
    fi >>endings
}

kill_server() {
    local server

    sleep $((5 + RANDOM % 20))
    if server=$(pgrep -P "$daemon_pid") && kill -KILL "$server"; then
        echo 'serving processes killed' >>endings
    fi
}

repeat() {
    while ((SECONDS < end)); do
        "$1"
    done
}

use_pocl_alone
start_daemon --staged
cores=(tiled cpu)
for i in 0 1; do
    echo "{\"blasd\": 1, \"sets\": [{\"kernel\": \"gemm\", \"precision\": \"d\", \"size\": \"small\",
        \"values\": {\"CORE\": \"${cores[i]}\"}}]}" >$i.json
    blasctl reload $i.json
    client mix 1
    blasctl bench dtrsm --n 320 --peers none --runs 1
done

end=$((SECONDS + ${SOAK_SECONDS-300})) reloads=1 loops=()
for ((i = 0; i < clients / 2; i++)); do
    for client in api_client drop_in_client; do
        repeat $client &
        loops+=($!)
    done
done
for nuisance in reload kill_server; do
    repeat $nuisance &
    loops+=($!)
done
for loop in "${loops[@]}"; do
    wait "$loop"
done

sort endings answered | uniq -c
! grep -q FAILED endings || fail "a client went wrong"
for needed in finished 'clients killed' lost reloads 'processes killed'; do
    grep -q "$needed" endings || fail "the run had no \"$needed\""
done
grep -q daemon answered || fail "no drop-in call reached the daemon"
(($(grep -c 'starting it again' "$daemon_log") == $(grep -c 'processes killed' endings))) ||
    fail "the serving process died by itself"
client mix 2
wait_until status_has '.clients == 0 and .users == []'
