/* What the assembly files share. */
#include "client/dropin/stubs.h"

#ifdef __x86_64__
#include <cet.h>
#define BRANCH_TARGET _CET_ENDBR
#else
#define BRANCH_TARGET hint 34 /* bti c */
#endif

/*
 * A stub jumps to its binding's shortcut (see binding.h), and passes the binding's address as an
 * eighth floating-point argument. If there is no shortcut it jumps to the trampoline, with that
 * address in a register that neither functions nor PLT code read.
 */
.macro stub number
    .hidden bindings, trampoline
    .balign STUB_BYTES
    BRANCH_TARGET
#ifdef __x86_64__
    lea bindings + BINDING_BYTES * \number(%rip), %r10
    cmpq $0, (%r10)
    je trampoline
    movq %r10, %xmm7
    jmp *(%r10)
#else
    adrp x9, bindings + BINDING_BYTES * \number
    add x9, x9, :lo12:bindings + BINDING_BYTES * \number
    ldar x17, [x9]
    cbz x17, 1f
    fmov d7, x9
    br x17
1:  b trampoline
#endif
.endm

.macro function name
    .balign STUB_BYTES
    .globl \name
    .type \name, %function
\name:
.endm

.macro exported_stub name, number
    function \name
    .cfi_startproc
    stub \number
    .cfi_endproc
    .size \name, . - \name
.endm

.macro unnamed_stub number
    .balign STUB_BYTES
    .cfi_startproc
    stub \number
    .cfi_endproc
.endm

    .section .note.GNU-stack, "", %progbits
    .text
