/*
 * Entry points to the C library's own versions of the functions that we intercept. Taking those
 * functions' addresses would not do, as an address may lead through the program's PLT, and so back
 * to us. These jump rather than call, because dlsym's result depends on its return address.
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
