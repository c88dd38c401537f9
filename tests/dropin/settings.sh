#!/bin/bash
# BLASD_MODE and BLASD_LOG.

# shellcheck source=tests/dropin/common.sh
. "${srcdir:?}/tests/dropin/common.sh"

expect_fatal() {
    send call dgemm 8
    read -r -t 60 -u "$replies" reply && fail "$reply computed it, though the daemon is required"
    exits_with 1
    said "$1"
}

launch BLASD_MODE=require
expect_fatal "^blasd: .*$BLASD_SOCKET"

start_daemon
launch BLASD_MODE=require
must_compute daemon call dgemm 8
stop_daemon
expect_fatal "^blasd: "

start_daemon
launch BLASD_MODE=off SLOW_HOST=1
must_compute mock.so call dgemm "$large" 2
status_is clients 0 || fail "BLASD_MODE=off connected"
quit_silently

launch BLASD_MODE=require BLASD_LOG=calls
must_compute daemon call dgemm 3 2
quit
said '^blasd: dgemm m=3 n=3 k=3: daemon \(.+\)$'{,}

launch BLASD_LOG=calls
must_compute mock.so call dgemm 3
must_compute mock.so call ddot 8
quit
said '^blasd: dgemm m=3 n=3 k=3: host \(.+\)$' '^blasd: ddot n=8: host \(.+\)$'

launch BLASD_MODE=require BLASD_LOG=summary
must_compute daemon threads dgemm 8 10
said
quit
said '^blasd: '{,'dgemm: '}'80 calls: 80 on the daemon, 0 on the host$'

echo "== children that end without exit are counted too"
launch BLASD_MODE=require BLASD_LOG=summary
must_compute daemon forks dgemm 8 10
quit
said '^blasd: '{,'dgemm: '}'90 calls: 90 on the daemon, 0 on the host$'

launch BLASD_LOG=summary
must_compute mock.so threads ddot 8 10000
quit
said "^blasd: host BLAS: $mock$" \
    '^blasd: '{,'ddot: '}'80000 calls: 0 on the daemon, 80000 on the host$'
