#!/bin/bash
# The rules of the C API, with and without the copies that a discrete GPU needs.
# shellcheck source=tests/harness.sh
. "${srcdir:?}/tests/harness.sh"

# libblasd must not print, exit, handle signals or start a daemon, so it must import no such
# function.
imports=$(nm -D --undefined-only --format=just-symbols "$BLASD_BUILD/.libs/libblasd.so")
grep -q '^sendmsg' <<<"$imports"
forbidden='std(out|err)|v?d?printf(_chk)?|puts|perror|v?(err|warn)x?|syslog|exit|signal|sigaction'
forbidden+='|v?fork|exec[lv]p?e?|posix_spawnp?|system|popen'
! grep -E "^_*($forbidden)(@|$)" <<<"$imports" || fail "libblasd imports a forbidden function"

start_daemon
"$BLASD_BUILD/tests/unit/api/rules"
stop_daemon

start_daemon --staged
"$BLASD_BUILD/tests/unit/api/rules"
