#!/bin/bash
# While the daemon is absent, full or gone, a program prints one line on stderr and gets the right
# answers from the host. It uses the daemon again once that is back.

# shellcheck source=tests/dropin/common.sh
. "${srcdir:?}/tests/dropin/common.sh"

# Never started, and nothing configured: the system's BLAS answers.
launch LD_PRELOAD= BLASD_LOG=summary -- "$drop_in"
send call dgemm 2
receive
quit
summarised dgemm 0 1 '/.*'

# Absent
launch SLOW_HOST=1
must_compute mock.so call dgemm 8
said
must_compute mock.so threads dgemm "$large" 5
said "^blasd: .*$BLASD_SOCKET.*blasctl start"
start_daemon --max-connections 1
wait_until computed_by daemon call dgemm "$large"
quit
said "blasctl start"

# Full
wait_until status_is clients 0
mkfifo "$work/hold"
run_caller BLASD_MODE=require <"$work/hold" >/dev/null &
holder=$!
exec {hold}>"$work/hold"
echo "call dgemm 8 1" >&"$hold"
wait_until status_is clients 1
launch SLOW_HOST=1
must_compute mock.so call dgemm "$large" 2
kill "$holder"
wait_until computed_by daemon call dgemm "$large"
quit
said "^blasd: .*full.*--max-connections"
stop_daemon

# With no room for one routine, but for another
start_daemon --staged --max-device-memory 2
# A slow first call would rightly send the next to the host, so another process makes it.
launch BLASD_MODE=require
must_compute daemon call dgemm "$large"
quit_silently
wait_until status_is clients 0
launch SLOW_HOST=0.5
wait_until computed_by daemon call dgemm "$large"
declined() { must_compute mock.so call dtrsm "$large" && [[ -s $work/stderr ]]; }
wait_until declined
must_compute daemon call dgemm "$large"
quit
said '^blasd: .*for some calls.*--max-device-memory'
stop_daemon

# Stopped between two calls
start_daemon
launch SLOW_HOST=1
wait_until computed_by daemon call dgemm "$large"
stop_daemon
must_compute mock.so call dgemm "$large" 2
start_daemon --staged
wait_until computed_by daemon call dgemm "$large"
said "^blasd: .*$BLASD_SOCKET"

# Hung
server=$(status_of pid)
kill -STOP "$server"
computed_by mock.so call dgemm "$large" 2 || true
kill -CONT "$server"
[[ $reply == mock.so ]] || fail "a stopped daemon computed a product"
quit
said "^blasd: .*$BLASD_SOCKET"{,}

# Killed after part of a result has overwritten its input. By then the daemon may already have sent
# all the rest, so this is tried until the host has to finish the call.
killed_in() {
    launch SLOW_HOST=1
    wait_until computed_by daemon call "$1" "$large"
    wait_until computed_by daemon call "$1" 1024
    server=$(status_of pid)
    computed_by mock.so killing "$1" 1024 "$server" || true
    quit
    wait_until replaced "$server"
    [[ $reply == mock.so ]]
}

for routine in dgemm dtrsm; do
    wait_until killed_in "$routine"
    said "^blasd: .*lost"
done
