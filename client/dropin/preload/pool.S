/* The stubs that the preload library hands out. */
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

/*
 * Jumps, as dlsym goes by its caller's address. Taking the functions' own addresses would not do:
 * they may lead through the program's linkage table, and so back to a stub.
 */
.macro jump_to name
    .hidden jump_to_\name
    function jump_to_\name
    .cfi_startproc
    BRANCH_TARGET
#ifdef __x86_64__
    jmp \name@PLT
#else
    b \name
#endif
    .cfi_endproc
.endm

    jump_to dlsym
    jump_to dladdr
