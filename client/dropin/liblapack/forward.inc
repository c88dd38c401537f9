/*
 * Each function of liblapack.so.3 jumps through its struct forward (liblapack.c), and leaves the
 * address of that in a register that functions do not read. The build lists them, sorted by name.
 */
#include "client/dropin/stub.inc"

.macro forward name
    .section .rodata
.Lname_\name:
    .asciz "\name"
    .data
.Lforward_\name:
    .quad jump_to_missing, .Lname_\name
    .text
    function \name
    .cfi_startproc
    BRANCH_TARGET
#ifdef __x86_64__
    lea .Lforward_\name(%rip), %r10
    jmp *(%r10)
#else
    adrp x9, .Lforward_\name
    add x9, x9, :lo12:.Lforward_\name
    ldr x17, [x9]
    br x17
#endif
    .cfi_endproc
    .size \name, . - \name
.endm

.macro label name
    .data
    .balign 8
    .globl \name
    .hidden \name
\name:
.endm

    .hidden jump_to_missing, die_for_missing
    function jump_to_missing
    .cfi_startproc
    BRANCH_TARGET
#ifdef __x86_64__
    mov %r10, %rdi
    jmp die_for_missing
#else
    mov x0, x9
    b die_for_missing
#endif
    .cfi_endproc
