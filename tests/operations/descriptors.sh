#!/bin/bash
# A daemon that is short of file descriptors says so, and fails only what needs one.
# shellcheck source=tests/operations/common.sh
. "${srcdir:?}/tests/operations/common.sh"

# A state folder of its own has no programs, so the daemon has to compile.
start_daemon --state-dir "$work/own"
server=$(status_of pid)
shortage
status_is pid "$server"
! logged 'takes its place' || fail "a core was blamed for the shortage"
