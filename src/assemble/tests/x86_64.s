# What people write by hand, and compilers do not.
        .text
        .globl start
start:  .cfi_startproc
        push %rbp
        .cfi_adjust_cfa_offset 8
        .cfi_rel_offset %rbp, 0
        MOVQ %RSP, %RBP
        .cfi_def_cfa_register rbp
        mov $length, %edx
        mov $message + 1, %rsi
        movabs $message, %rax
        mov $0xffffffff, %eax
        mov $0x100000000, %rax
        mov message(, %rcx, 8), %al
        mov (8 * 2)(%rax, %rbx), %r8w
        movzbl (%r13), %eax
        movslq %fs:0x28, %rax
        movsx %al, %ecx
        lea -1(%edi), %eax
        imul $10, %eax
        shl %eax
        shld %cl, %eax, %ebx
        xchg %eax, %eax
        xchg %rbx, %rax
        test (%rax), %ebx
        lock; incl (%rax)
        lock cmpxchg %rcx, 8(%rdx)
        rep movsb
        repne scasb
        rep stos %eax, %es:(%rdi)
        cmovnzl %eax, %ebx
        setnae %dl
        cqto
        int $3
        enter $16, $0
1:      loop 1b
        jrcxz 1b
        jnge 2f
        call *%rax
        call *table(%rip)
        jmp *table(, %rax, 8)
        .p2align 4
2:      call start
        jmp elsewhere
        call elsewhere@PLT
        mov elsewhere@GOTPCREL(%rip), %rax
        cmpb $1, message(%rip)
        cmpltsd %xmm1, %xmm0
        movd %rax, %xmm0
        cvtsi2sdl (%rax), %xmm0
        fldt 16(%rbp)
        fildll (%rax)
        fsub %st(1)
        fsubr %st, %st(2)
        fdivrp
        fxch
        fsub
        inc (%rax)
        div %ecx, %eax
        jecxz 2b
        counter = %rdi
        mov 8(counter), counter
        fucomip
        fstsw %ax
        .cfi_endproc

        .intel_syntax noprefix
        mov eax, [rbx + 4 * rcx - 8]
        mov byte ptr [rsp + rax], 'x'
        mov rax, qword ptr fs:[40]
        mov ecx, dword ptr table[rip + 4]
        mov edi, offset message
        mov eax, table[rbx * 8]
        movzx eax, word ptr 2[rdi][rsi]
        add eax, length
        jmp qword ptr [rax]
        jz 2b
        rep stosd
        fsubp st(1), st
        push -1
        and eax, not 1 shl 4 or 7 mod 4
        fdivr
        .att_syntax
        jecxz .
        lodsb %fs:(%rsi), %al
        movsb %gs:(%esi), (%edi)
        xlat %fs:(%rbx)
        xchg %rax, %rax

        .data
message: .ascii "hello"
        length = . - message
table:  .quad 1b, start
