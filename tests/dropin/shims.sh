#!/bin/bash
# A library that forwards BLAS calls causes no endless loop, whether it comes before or after ours.

# shellcheck source=tests/dropin/binding/common.sh
. "${srcdir:?}/tests/dropin/binding/common.sh"

start_daemon
mkdir host before
ours=$(dirname "$drop_in")
library host/libblas.so.3 tiny -DNAME='"narrow"' -Wl,-soname,libblas.so.3
program main plugin -DMAIN host/libblas.so.3

for ddot in -UNO_DDOT -DNO_DDOT; do
    library shim.so shim $ddot
    library before/libblas.so.3 shim $ddot -DTARGET="\"$drop_in\""
    for path in host "$ours:host"; do
        for preloads in ./shim.so "$preload ./shim.so" "./shim.so $preload"; do
            prints 'shim narrow ok' env LD_LIBRARY_PATH="$path" LD_PRELOAD="$preloads" ./main
        done
    done
    for preloads in '' "$preload"; do
        prints 'shim narrow ok' env LD_LIBRARY_PATH="before:$ours:host" LD_PRELOAD="$preloads" ./main
    done
    prints 'narrow ok' env LD_LIBRARY_PATH="$ours:host" BLASD_HOST_BLAS=before/libblas.so.3 ./main
done

echo "== nor does one that looks for the first definition but its own"
for binding in -Bsymbolic-functions --hash-style=sysv; do
    library shim.so shim -DUNLESS_SELF -Wl,$binding
    prints 'shim narrow ok' env LD_LIBRARY_PATH=host LD_PRELOAD="$preload ./shim.so" ./main
done

echo "== nor does one that is found as the host, and leads back to us"
library before/libblas.so.3 shim -DTARGET="\"$drop_in\""
prints 'narrow ok' env LD_LIBRARY_PATH="$ours:before:host" ./main

echo "== libblas.so.3 finds the host where the program's own search path has it"
program runpath plugin -DMAIN host/libblas.so.3 -Wl,--enable-new-dtags,-rpath,"$work/host"
BLASD_LOG=calls LD_LIBRARY_PATH=$ours prints 'narrow ok' ./runpath 2>"$work/stderr"
said 'dgemm m=2'

echo "== with both of our libraries in a process, a call is routed and counted once"
calls=$(status_of calls)
LD_LIBRARY_PATH=$ours:host BLASD_MODE=require BLASD_LOG=summary \
    prints ok blasctl run ./main 2>"$work/stderr"
said 'main: 1 calls: 1 on the daemon' 'dgemm: 1 calls' 'host BLAS'
status_is calls $((calls + 1))
