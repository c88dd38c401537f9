# shellcheck shell=bash
# 100 alternating reloads under 8 busy clients: no call is wrong or fails, and memory stays level.
# shellcheck source=tests/params/common.sh
. "${srcdir:?}/tests/params/common.sh"

write_sets 0.json "$map_a" "$reduce_a" "$(small gemm '"CORE": "tiled"')"
write_sets 1.json "$map_b"
kernels=('^map: 250 groups of 4' '^map: 105 groups of 8')

# Without the clients' shared memory.
resident_kib() {
    awk '/^RssAnon/ { print $2 }' "/proc/$server/status"
}

# alternate COUNT: after each reload, waits until the clients' calls use its values.
alternate() {
    for ((i = 0; i < $1; i++)); do
        : >"$SPY/launches"
        blasctl reload $((i % 2)).json >/dev/null
        wait_until grep -q "${kernels[i % 2]}" "$SPY/launches"
        cat "$SPY/launches" >>launched
    done
}

clients_are() {
    (($(status_of clients) == $1))
}

# Freed memory would otherwise stay with each thread's arena.
MALLOC_ARENA_MAX=1 start_daemon --device 0 --no-precompile
server=$(status_of pid)
compute saxpy sdot sgemm
# As exports, each file also undoes all of the other.
for file in 0.json 1.json; do
    blasctl reload $file
    blasctl params export $file
    blasctl params reset
done
compiles=$(status_of compiles) calls=$(status_of calls) generation=$(status_of generation)

clients=()
for n in {1..8}; do
    compute --until stop saxpy sdot sgemm >"calls.$n" &
    clients+=($!)
done
wait_until clients_are 8
alternate 20 # fills the history
before=$(resident_kib)
alternate 100
after=$(resident_kib)
touch stop
for client in "${clients[@]}"; do
    wait "$client" || fail 'a client failed'
done

made=$(awk '{ sum += $1 } END { print sum }' calls.*)
echo "$made calls; $before KiB resident before, $after KiB after"
(($(status_of calls) == calls + made))
(($(status_of generation) == generation + 120))
(($(status_of pid) == server))
(($(status_of compiles) == compiles)) || fail 'a call waited for the compiler'
grep -q '^gemm: .* -DMWG=' launched
# A sanitizer holds on to memory of its own.
grep -q 'lib[at]san' "/proc/$server/maps" || ((after - before < 4096)) || fail 'memory grew'
