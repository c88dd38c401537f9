#!/bin/bash
# The rules of the C API, with and without the copies that a discrete GPU needs.
# shellcheck source=tests/harness.sh
. "${srcdir:?}/tests/harness.sh"

# What a library cannot call, it cannot do: print, exit, handle signals or start a daemon.
imports=$(nm -D --undefined-only --format=just-symbols "$BLASD_BUILD/.libs/libblasd.so")
grep -q '^sendmsg' <<<"$imports"
rude='std(out|err)|v?d?printf(_chk)?|puts|perror|v?(err|warn)x?|syslog|exit|signal|sigaction'
rude+='|v?fork|exec[lv]p?e?|posix_spawnp?|system|popen'
! grep -E "^_*($rude)(@|$)" <<<"$imports" || fail "libblasd has no manners"

start_daemon
"$BLASD_BUILD/tests/unit/api/rules"
stop_daemon

start_daemon --staged
"$BLASD_BUILD/tests/unit/api/rules"
