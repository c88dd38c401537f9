#!/bin/bash
# Help, versions, and mistakes on the command line.
# shellcheck source=tests/harness.sh
. "${srcdir:?}/tests/harness.sh"

for program in blasd blasctl; do
    expect 0 "^usage: $program" $program --help
    expect 0 "^$program [0-9]+\.[0-9]+" $program --version
    expect 2 'frobnicate' $program --frobnicate
    expect 2 "$program --help" $program frobnicate
done

commands=$(blasctl --help | sed -nE 's/^  ([a-z]+) .*/\1/p')
[[ $commands == run*cache* ]] || fail "the help lists no commands"
for command in $commands; do
    expect 0 "^usage: blasctl $command" blasctl "$command" --help
    expect 2 'frobnicate' blasctl "$command" --frobnicate
    [[ $(blasctl help "$command") == "$(blasctl "$command" --help)" ]] || fail "help $command"
done
[[ $(blasctl help) == "$(blasctl --help)" ]] || fail "help lists no commands"
expect 2 'no command "frobnicate"' blasctl help frobnicate
expect 2 'unexpected argument "stop"' blasctl help run stop

expect 2 'a command is needed' blasctl
expect 2 'needs a value' blasctl --socket
expect 2 'needs a command' blasctl run --
expect 2 'list, clear or warm' blasctl cache
expect 2 'unexpected argument "now"' blasctl stop now
expect 2 '"a\\x1b\\x0ab"' blasctl $'a\e\nb'
expect 2 'max-connections takes a whole number' blasd --max-connections 0
expect 2 'cache-size takes a whole number' blasd --cache-size 99999999999999999999
expect 2 'empty' blasd --state-dir ''
expect 2 'device takes an index or' blasd --device ''
[[ ! -e $BLASD_SOCKET ]] || fail "a mistake started a daemon"
