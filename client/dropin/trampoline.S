/*
 * The trampoline saves every register that may hold an argument in a struct frame, calls dispatch,
 * and restores the registers. If dispatch returned a function, it jumps there, and that function
 * finds the registers and the stack as the caller left them. Otherwise it returns to the caller.
 */
#include "client/dropin/stub.inc"

/*
 * A shortcut jumps here for a call that is not small. This moves the binding from the
 * floating-point register, where the stub put it, to the register in which the trampoline expects
 * it.
 */
    .hidden back_to_trampoline
    function back_to_trampoline
    .cfi_startproc
    BRANCH_TARGET
#ifdef __x86_64__
    movq %xmm7, %r10
    jmp trampoline
#else
    fmov x9, d7
    b trampoline
#endif
    .cfi_endproc

    .hidden trampoline
    function trampoline
    .cfi_startproc

#ifdef __x86_64__
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    sub $192, %rsp
    .set offset, 0
    .irp register, rdi, rsi, rdx, rcx, r8, r9, rax, r11 /* mold's lazy binding reads r11 */
    mov %\register, offset(%rsp)
    .set offset, offset + 8
    .endr
    .irp i, 0, 1, 2, 3, 4, 5, 6, 7
    movups %xmm\i, 64 + 16 * \i(%rsp)
    .endr

    mov %rsp, %rdi
    mov %r10, %rsi
    call dispatch
    mov %rax, %r10

    .set offset, 0
    .irp register, rdi, rsi, rdx, rcx, r8, r9, rax, r11
    mov offset(%rsp), %\register
    .set offset, offset + 8
    .endr
    .irp i, 0, 1, 2, 3, 4, 5, 6, 7
    movups 64 + 16 * \i(%rsp), %xmm\i
    .endr
    leave
    .cfi_def_cfa %rsp, 8
    .cfi_restore %rbp
    test %r10, %r10
    jz 1f
    jmp *%r10
1:  ret

#else
    sub sp, sp, 224
    .cfi_def_cfa_offset 224
    stp x29, x30, [sp, 208]
    .cfi_offset x29, -16
    .cfi_offset x30, -8
    add x29, sp, 208
    stp x0, x1, [sp]
    stp x2, x3, [sp, 16]
    stp x4, x5, [sp, 32]
    stp x6, x7, [sp, 48]
    stp x8, x16, [sp, 64] /* the loader's lazy binding reads x16 */
    stp q0, q1, [sp, 80]
    stp q2, q3, [sp, 112]
    stp q4, q5, [sp, 144]
    stp q6, q7, [sp, 176]

    mov x0, sp
    mov x1, x9
    bl dispatch
    mov x17, x0

    ldp x0, x1, [sp]
    ldp x2, x3, [sp, 16]
    ldp x4, x5, [sp, 32]
    ldp x6, x7, [sp, 48]
    ldp x8, x16, [sp, 64]
    ldp q0, q1, [sp, 80]
    ldp q2, q3, [sp, 112]
    ldp q4, q5, [sp, 144]
    ldp q6, q7, [sp, 176]
    ldp x29, x30, [sp, 208]
    add sp, sp, 224
    .cfi_def_cfa_offset 0
    .cfi_restore x29
    .cfi_restore x30
    cbz x17, 1f
    br x17
1:  ret
#endif

    .cfi_endproc
    .size trampoline, . - trampoline
