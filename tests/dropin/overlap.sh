#!/bin/bash
# Up to three of a process's calls are in flight at once. Where a limit leaves no room for that,
# they take turns. The mode is `require`, so any failure ends the program.

# shellcheck source=tests/operations/common.sh
. "${srcdir:?}/tests/operations/common.sh"

# run_caller [ULIMIT-ARGUMENT...]: what `launch` starts.
run_caller() {
    (($# == 0)) || ulimit "$@"
    exec env BLASD_MODE=require LD_PRELOAD="$preload" "$BLASD_BUILD/tests/dropin/overlap" "$mock"
}

obey() {
    must_compute 'done' "$@"
}

# connections_have FILTER: a condition, for jq, on the list of the program's connections.
connections_have() {
    status_has "[.connections[] | select(.pid == $caller_pid)] | $1"
}

# hold_in_flight N: stops the device while the program has N calls on it.
hold_in_flight() {
    wait_until connections_have "length == $1 and all(.calls > 0)"
    touch "$FAULTS/hung"
    wait_until connections_have "length == $1 and all(.queued > 0)"
}

# take_turns ROUTINE ORDER: eight threads make their calls, all on the first connection.
take_turns() {
    local calls

    calls=$(status_of calls)
    obey start "$1" "$2" 8
    obey stop - 0 2
    calls=$(($(status_of calls) - calls))
    connections_have "any(.calls == $calls)" || fail "calls overlapped: $(blasctl status)"
    wait_until connections_have 'length == 1'
    quit_silently
    wait_until status_is clients 0
}

has_one_thread() {
    local threads=(/proc/"$caller_pid"/task/*)

    ((${#threads[@]} == 1))
}

use_pocl_alone
POCL_DEVICES='pthread pthread' start_faulty_daemon --staged
launch

echo "== one thread has one connection"
obey call dgemm 8 1000
obey call dtrsm "$large" 2
connections_have 'length == 1 and .[0].calls == 1002'

echo "== two threads have two, and eight have three, on one device"
obey start dgemm 200 2
hold_in_flight 2
rm "$FAULTS/hung"
obey start dtrsm 200 6
hold_in_flight 3
connections_have 'map(.device) | unique | length == 1'

echo "== a child that is forked meanwhile makes its own"
obey fork dgemm 200 2
wait_until status_has "any(.connections[]; .pid != $caller_pid)"
connections_have 'length == 3'
rm "$FAULTS/hung"
obey stop - 0 3

echo "== an idle program keeps only its first connection, and no thread"
wait_until connections_have 'length == 1 and .[0].calls > 1002'
if [[ $BLASD_CC != *-fsanitize=thread* ]]; then # which has a thread of its own
    wait_until has_one_thread
    obey start dgemm 8 8
    wait_until connections_have 'length == 3'
    obey stop - 0 1
    obey alone - 0 0
    wait_until connections_have 'length == 1'
fi
quit_silently

# ThreadSanitizer delays a signal until the thread calls into the C library.
if [[ $BLASD_CC != *-fsanitize=thread* ]]; then
    echo "== jumps out of running and waiting calls, while another goes on"
    launch
    for threads in 2 8; do
        obey start dgemm 200 "$threads"
        hold_in_flight $((threads < 3 ? threads : 3))
        obey jump - 0 $((threads - 1))
        rm "$FAULTS/hung"
        obey stop - 0 3
        wait_until connections_have 'length == 1'
    done
    quit_silently
fi
wait_until status_is clients 0

echo "== the process has no descriptors to spare, or may not make the ring"
launch -n 8
take_turns dgemm 200
launch -f 512
take_turns dgemm 8
stop_daemon

for limit in 'connections 1' 'user-connections 1' 'user-connections 3' 'shared-memory 1'; do
    echo "== --max-$limit"
    start_daemon --staged "--max-${limit% *}" "${limit#* }"
    launch
    take_turns dtrsm "$large"
    stop_daemon
done

echo "== the device quota has room for one call at a time"
start_daemon --staged --max-device-memory 3
launch
take_turns dtrsm "$large"
stop_daemon

echo "== a call that fills the quota runs alone, among small ones that overlap"
start_daemon --staged --max-device-memory 37
launch
obey start dgemm 8 4
wait_until connections_have 'length == 3 and all(.calls > 0)'
obey call dtrsm 1540 1 # 36.2 MiB, and each connection keeps 0.5 MiB for small calls
wait_until connections_have 'length == 3 and all(.calls > 0)'
obey stop - 0 3
quit_silently
stop_daemon

echo "== a device that works on the client's memory gains nothing"
start_daemon
launch
take_turns dgemm 200
