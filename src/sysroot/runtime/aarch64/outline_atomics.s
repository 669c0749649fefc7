// The routines that gcc calls for atomic operations unless it may assume LSE, such as __aarch64_ldadd4_acq_rel.
// Each has the strongest order, whatever its name asks for. They may change only x0 and x15 to x17.

        .macro names operation, size
        .section .text.__aarch64_\operation\size, "ax", %progbits
        .irp order, relax, acq, rel, acq_rel, sync
        .globl __aarch64_\operation\size\()_\order
        .hidden __aarch64_\operation\size\()_\order
        .type __aarch64_\operation\size\()_\order, %function
__aarch64_\operation\size\()_\order:
        .endr
        .endm

        // Takes a value and an address, and gives the old value.
        .macro modify operation, instruction, size, suffix, r
        names \operation, \size
        mov \r\()16, \r\()0
1:      ldaxr\suffix \r\()0, [x1]
        .ifc \operation,swp
        mov \r\()17, \r\()16
        .else
        \instruction \r\()17, \r\()0, \r\()16
        .endif
        stlxr\suffix w15, \r\()17, [x1]
        cbnz w15, 1b
        dmb ish
        ret
        .endm

        .macro family size, r, extend, suffix
        modify swp, mov, \size, \suffix, \r
        modify ldadd, add, \size, \suffix, \r
        modify ldclr, bic, \size, \suffix, \r
        modify ldeor, eor, \size, \suffix, \r
        modify ldset, orr, \size, \suffix, \r
        // Takes the expected value, the new one and an address, and gives the old value.
        names cas, \size
        \extend \r\()16, \r\()0
1:      ldaxr\suffix \r\()0, [x2]
        cmp \r\()0, \r\()16
        b.ne 2f
        stlxr\suffix w15, \r\()1, [x2]
        cbnz w15, 1b
2:      dmb ish
        ret
        .endm

        family 1, w, uxtb, b
        family 2, w, uxth, h
        family 4, w, mov
        family 8, x, mov
