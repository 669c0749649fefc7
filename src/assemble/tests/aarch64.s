// What people write by hand, and compilers do not.
# A comment may also start a line like this.
        .arch armv8.1-a
total   .req w19
acc     .req v3
        .text
        .global start
start:  .cfi_startproc
        STP FP, LR, [SP, #-16]!
        .cfi_def_cfa_offset 16
        .cfi_offset x29, -16
        .cfi_offset lr, -8
        mov x2, length
        cmp total, #length
        ldr x0, [x1, #length + 3]
        mov x0, -1
        mov w0, #0xff00ff00
        mov x0, #'a'
        mov sp, x0
        add x0, x1, -8
        cmp w0, #-1
        sub sp, sp, #8192
        add x0, sp, x1, lsl 2
        add x0, x1, w2, sxtw
        bic w0, w0, #15
        uxtw x0, w1
        ldr w0, [x1, -4]
        ldrb w0, [x1, w2, uxtw]
        ldr q0, [x1], 16
        ldr x0, =message + 1
        ldr w1, =0xdeadbeef
        ldr x2, =0x123456789
        ldr w3, =0xdeadbeef
1:      bne 1b
        b.hs 2f
        tbz x0, #40, 1b
        .ltorg
2:      adrp x0, message
        add x0, x0, :lo12:message
        ldrh w0, [x0, #:lo12:message]
        adrp x0, :got:elsewhere
        ldr x0, [x0, :got_lo12:elsewhere]
        movz x0, #:abs_g1:message
        movk x0, #:abs_g0_nc:message
        adr x0, 1b
        bl start
        b elsewhere
        cset w0, lo
        ccmp x0, 3, 0b0100, ne
        fmov d0, #-1.5
        fmov s0, 2
        fcmp d0, #0.0
        add acc.4s, acc.4s, v1.4s
        mov w0, acc.s[1]
        ld1 {v0.16b - v3.16b}, [x0], #64
        st2 {v31.h, v0.h}[3], [x0], x1
        movi v0.2d, #0xff00ff00ff00ff00
        ldaddal w0, w1, [x2]
        caspa x0, x1, x2, x3, [x4]
        dmb ish
        mrs x0, TPIDR_EL0
        prfm pldl1keep, [x0, 64]
        .inst 0xd503201f
        svc 0
        ret
        .cfi_endproc
        .word 1
        nop
        .data
message: .ascii "hello"
        length = . - message
        .balign 8
        .dword 1b, start
