/* The code of the preload library's stubs. stub.c assigns them to functions at run time. */
#include "client/dropin/stub.inc"

    .hidden stub_pool
    function stub_pool
    .cfi_startproc
    .set number, 0
    .rept MAX_STUBS
    stub number
    .set number, number + 1
    .endr
    .cfi_endproc
    .size stub_pool, . - stub_pool
