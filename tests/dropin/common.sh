# shellcheck shell=bash
# What the drop-in tests add to the harness: functions that send commands to the program in
# caller.c, and check its replies.

# shellcheck source=tests/harness.sh
. "${srcdir:?}/tests/harness.sh"

preload=$BLASD_BUILD/.libs/libblasd-preload.so
export drop_in=$BLASD_BUILD/.libs/libblas.so.3
mock=$BLASD_BUILD/tests/dropin/.libs/mock.so
export large=384 # an order at which the daemon beats the slow mock by far

# run_caller [VARIABLE=VALUE...] [-- [LIBRARY]]: by default, blasd preloaded over the mock.
run_caller() {
    local settings=() library=$mock

    while (($#)) && [[ $1 != -- ]]; do
        settings+=("$1")
        shift
    done
    (($# == 0)) || library=${2-}
    exec env LD_PRELOAD="$preload" "${settings[@]}" "$BLASD_BUILD/tests/dropin/caller" \
        ${library:+"$library"}
}

# launch ARGUMENT...: starts run_caller, for the functions below to talk to.
launch() {
    echo "launching with: $*"
    coproc run_caller "$@" 2>"$work/stderr"
    caller_pid=$!
    # Bash closes a coprocess's own descriptors as soon as it exits.
    local input=${COPROC[1]}
    exec {commands}>&"$input" {replies}<&"${COPROC[0]}" {input}>&-
}

# send VERB ROUTINE ORDER [NUMBER]
send() {
    echo "$1 $2 $3 ${4-1}" >&"$commands"
}

# Sets $reply.
receive() {
    read -r -t 120 -u "$replies" reply || fail "the program died or hangs: $(cat "$work/stderr")"
}

# computed_by PLACE COMMAND...: sends the command, and tests whether the reply names PLACE.
computed_by() {
    send "${@:2}"
    receive
    [[ $reply == "$1" ]]
}

must_compute() {
    computed_by "$@" || fail "computed by $reply, not $1: ${*:2}; $(cat "$work/stderr")"
}

# exits_with STATUS: ends the program's input, and checks how it exits.
exits_with() {
    local status=0

    exec {commands}>&- {replies}<&-
    wait "$caller_pid" || status=$?
    cat "$work/stderr"
    ((status == $1)) || fail "the program exited with status $status"
}

quit() {
    exits_with 0
}

quit_silently() {
    quit
    [[ ! -s $work/stderr ]] || fail "the program wrote to stderr"
}

# replaced PID: whether another serving process answers.
replaced() {
    local pid

    pid=$(status_of pid 2>/dev/null) && ((pid != $1))
}

# said [PATTERN...]: the program's stderr is exactly one line for each pattern.
said() {
    local lines i

    mapfile -t lines <"$work/stderr"
    ((${#lines[@]} == $#)) || fail "${#lines[@]} lines on stderr, not $#: ${lines[*]}"
    for ((i = 1; i <= $#; i++)); do
        [[ ${lines[i - 1]} =~ ${!i} ]] || fail "\"${lines[i - 1]}\" does not match \"${!i}\""
    done
}

# summarised ROUTINE ON-DAEMON ON-HOST LIBRARY: the program's stderr is that summary.
summarised() {
    local calls="$(($2 + $3)) calls: $2 on the daemon, $3 on the host"
    local seconds='[0-9]+\.[0-9]{3} s on the daemon, [0-9]+\.[0-9]{3} s on the host'

    said "^blasd: pid $caller_pid: "{{caller,"$1"}": $calls; $seconds","host BLAS: $4"}'$'
}
