/* What the assembly files share. A stub passes its own number to the trampoline. */

#ifdef __x86_64__
#include <cet.h>
#define BRANCH_TARGET _CET_ENDBR
#else
#define BRANCH_TARGET hint 34 /* bti c */
#endif

/* Each takes 16 bytes, and changes only a register that neither functions nor linkage tables read. */
.macro stub number
    .balign 16
    BRANCH_TARGET
#ifdef __x86_64__
    mov $\number, %r10d
    jmp trampoline
#else
    mov w9, \number
    b trampoline
#endif
.endm

.macro function name
    .balign 16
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

    .section .note.GNU-stack, "", %progbits
    .text
