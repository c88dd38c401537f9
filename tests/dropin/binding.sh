#!/bin/bash
# Each caller reaches the host that it would have reached without blasd, however it is linked.

# shellcheck source=tests/dropin/binding/common.sh
. "${srcdir:?}/tests/dropin/binding/common.sh"

start_daemon
program loader loader
library narrow.so tiny -DNAME='"narrow"'
library other.so tiny -DNAME='"other"'
library wide.so tiny -DNAME='"wide"' -DINT=int64_t
library partial.so tiny -DNAME='"partial"' -DINT=int64_t -DNO_DDOT
library a.so plugin "$work/narrow.so"
library b.so plugin "$work/wide.so" -DINT=int64_t

echo "== programs"
for flags in '' '-Wl,-z,now' '-fno-plt' '-fno-pie -no-pie' '-DBY_POINTER -fno-pie -no-pie' -pg; do
    # shellcheck disable=SC2086
    program main plugin -DMAIN -DINT=int64_t "$work/wide.so" $flags
    unchanged 'wide ok' ok ./main
done

echo "== two libraries with the same names and different integers"
library pointer.so plugin "$work/wide.so" -DINT=int64_t -DBY_POINTER
unchanged 'wide ok narrow ok wide ok' 'ok ok ok' ./loader \
    now=./a.so now=./b.so now=./pointer.so call=./b.so call=./a.so call=./pointer.so
unchanged 'narrow ok wide ok narrow ok' 'ok wide ok ok' ./loader \
    lazy=./a.so call=./a.so lazy=./b.so call=./b.so call=./a.so

echo "== a global library takes the calls that are bound after it is loaded, and no others"
unchanged 'other ok' ok ./loader global=./other.so now=./a.so call=./a.so
unchanged 'wide ok' ok ./loader now=./b.so global=./other.so call=./b.so
unchanged 'other ok' 'other ok' ./loader lazy=./a.so global=./other.so call=./a.so
unchanged 'other ok' 'other ok' ./loader now=./other.so lazy=./a.so global=./other.so call=./a.so
if [[ $BLASD_CC != *-fsanitize* ]]; then # which forbids RTLD_DEEPBIND
    unchanged 'wide ok' 'wide ok' ./loader global=./other.so deep=./b.so call=./b.so
fi

echo "== a library that names no BLAS gets that of the module that loaded it"
library bare.so plugin -DINT=int64_t
library root.so namesakes "$work/bare.so" "$work/wide.so"
unchanged 'wide ok narrow ok' 'ok ok' ./loader now=./a.so now=./root.so call=./root.so call=./a.so
unchanged 'wide ok wide ok' 'wide ok wide ok' ./loader \
    lazy=./root.so lazy=./bare.so call=./bare.so close=./root.so call=./bare.so

echo "== a module takes the place of one that was unloaded"
unchanged 'narrow ok wide ok' 'ok ok' ./loader \
    lazy=./a.so call=./a.so close=./a.so lazy=./b.so call=./b.so
unchanged 'wide ok' ok ./loader now=./a.so close=./a.so now=./b.so call=./b.so
library own.so plugin "$sources/tiny.c" -DNAME='"narrow"'
library own64.so plugin "$sources/tiny.c" -DNAME='"wide"' -DINT=int64_t
unchanged 'narrow ok wide ok' 'ok ok' ./loader \
    now=./own.so call=./own.so close=./own.so now=./own64.so call=./own64.so

echo "== what only shares a name is left alone, and no BLAS appears where there was none"
library namesakes.so namesakes -Wl,-z,now,-z,relro
program main namesakes -DMAIN "$work/namesakes.so"
found='60 text none narrow.so dgemm_ same error'
unchanged "$found" "$found" ./main ./narrow.so

echo "== the first call leaves no trace in the loader, and does not wait for it"
library early.so early "$sources/plugin.c" "$work/narrow.so" -pthread
for way in now lazy; do
    unchanged 'narrow ok error ok' 'ok error ok' \
        timeout 60 ./loader $way=./early.so close=./early.so
done

echo "== a host's numbers may be wider than their names say"
library real8.so real8
program main real8 -DMAIN "$work/real8.so"
unchanged 6 6 ./main

echo "== a host with unknown conventions gets every call, and doctor says so"
program main plugin -DMAIN -DINT=int64_t "$work/partial.so"
unchanged 'partial ok' 'partial ok' ./main
BLASD_MODE=require expect 0 '^blasd: calls to .*partial.so go there untouched' blasctl run ./main
expect 0 'warning +host BLAS +.*partial.so: .*untouched.*no ddot' blasctl doctor ./main
BLASD_MODE=require expect 1 'problem +host BLAS +.*partial.so' blasctl doctor ./main

echo "== BLASD_HOST_BLAS takes only the calls that it can read"
export BLASD_HOST_BLAS=$work/other.so
prints 'other ok wide ok' blasctl run ./loader now=./a.so now=./b.so call=./a.so call=./b.so
expect 1 'problem +settings +BLASD_HOST_BLAS: .*other.so .*32 bits' \
    blasctl doctor ./loader now=./b.so call=./b.so
unset BLASD_HOST_BLAS

echo "== a program that is built with a sanitizer starts"
if [[ $BLASD_CC != *-fsanitize* ]]; then
    for sanitizer in address thread; do
        program main plugin -DMAIN "$work/narrow.so" -fsanitize=$sanitizer
        # ThreadSanitizer does not know every kernel's address space.
        [[ $sanitizer == address ]] || ./main >/dev/null || continue
        unchanged 'narrow ok' ok ./main
        LD_PRELOAD=$preload prints 'narrow ok' ./main
    done
fi
