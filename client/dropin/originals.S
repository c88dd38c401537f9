/*
 * Ways to the C library's functions that we stand in front of. Their own addresses would not do, as
 * those may lead through the program's linkage table, and so back to us. They are jumps, because
 * dlsym goes by its caller's address.
 */
#include "client/dropin/stub.inc"

    .irp name, dlsym, dladdr, longjmp, _longjmp, siglongjmp, __longjmp_chk, setcontext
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
    .endr
