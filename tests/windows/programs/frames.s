# The kinds of frame and epilogue that MSVC makes, and that gcc and clang seldom or never do.
    .intel_syntax noprefix
    .text
    .globl frames
    .seh_proc frames
frames:
    push rbx
    .seh_pushreg rbx
    sub rsp, 32
    .seh_stackalloc 32
    .seh_endprologue
    mov ecx, 2
    call work
    call with_frame_register
    add rsp, 32
    pop rbx
    ret
    .seh_endproc

# The stack pointer moves after the prologue, so only rbp finds the frame.
    .seh_proc with_frame_register
with_frame_register:
    push rbp
    .seh_pushreg rbp
    push r12
    .seh_pushreg r12
    sub rsp, 72
    .seh_stackalloc 72
    lea rbp, [rsp + 48]
    .seh_setframe rbp, 48
    .seh_endprologue
    sub rsp, 160
    call saves_by_move
    call chained
    call ends_in_tail_call
    call ends_in_indirect_tail_call
    lea rsp, [rbp + 24]
    pop r12
    pop rbp
    ret
    .seh_endproc

# Both this and the next destroy their caller's frame register.
    .seh_proc saves_by_move
saves_by_move:
    sub rsp, 0x1008
    .seh_stackalloc 0x1008
    mov [rsp + 64], rbp
    .seh_savereg rbp, 64
    movaps [rsp + 32], xmm6
    .seh_savexmm xmm6, 32
    .seh_endprologue
    xor ebp, ebp
    call bare_leaf
    mov rbp, [rsp + 64]
    add rsp, 0x1008
    rep ret
    .seh_endproc

    .seh_proc chained
chained:
    push rsi
    .seh_pushreg rsi
    sub rsp, 48
    .seh_stackalloc 48
    .seh_endprologue
    nop
    .seh_startchained
    mov [rsp + 40], rbp
    .seh_savereg rbp, 40
    .seh_endprologue
    xor ebp, ebp
    call bare_leaf
    jmp 1f
    ud2
1:  mov rbp, [rsp + 40]
    add rsp, 48
    pop rsi
    ret
    .seh_endchained
    .seh_endproc

    .seh_proc ends_in_tail_call
ends_in_tail_call:
    push r15
    .seh_pushreg r15
    sub rsp, 32
    .seh_stackalloc 32
    .seh_endprologue
    lea rax, [rip + 1f]
    jmp rax # as a switch does, in the middle of the frame
1:  add rsp, 32
    pop r15
    jmp chained
    .seh_endproc

    .seh_proc ends_in_indirect_tail_call
ends_in_indirect_tail_call:
    push rdi
    .seh_pushreg rdi
    .seh_endprologue
    lea rax, [rip + bare_leaf]
    pop rdi
    rex64 jmp rax
    .seh_endproc

bare_leaf:
    xor eax, eax
    ret
