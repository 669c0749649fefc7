/* Directives that mean the same on both targets. */
        .data
        .globl first, second
        .weak third
        .hidden second
        .type first, %object
first:  .byte 1, -1, 'a', '\n', 0x7f, 0b101, 017, '#', ';'
        .balign 4, 0xee
second: .short 1 + 2 * 3, (1 + 2) * 3, 1 << 4 | 1, 7 % 4, 7 / 2, ~0, -(-3), 1 == 1, 2 < 1, !0, 6 & 3 + 1, 1 && 2
        .long later - first, (later - first) * 2, length, first, third + 4, elsewhere - .
        .quad later, 0xfedcba9876543210 ; .octa 0x000102030405060708090a0b0c0d0e0f
third:  .ascii "a\tb\\\"\101\x42", "/* not a comment */"
        .asciz "one", "two"
        .float 1.5, -0.1, 3e10
        .double 2.718281828459045, 1e-310
        .uleb128 300, later - first
        .sleb128 -300, first - later
        .fill 2, 4, 0x11223344
        .space 3, 9
        .p2align 3
        .org . + 2
        .size first, . - first
later:  length = . - third
        .set count, 0
        .rept 3
        .byte count
        .set count, count + 1
        .endr
        .irp value, 5, 6 7
        .byte \value
        .endr
        .irpc digit, 123
        .byte \digit
        .endr
        .macro entry name:req, size=4, rest:vararg
\name\()_\@: .fill 1, \size, \size
        .ifnb \rest
        .byte \rest
        .exitm
        .endif
        .byte 0xff
        .endm
        entry a
        entry b, 2, 8, 9
        entry size=1, name=c
        .macro down n
        .if \n > 0
        .byte \n
        down (\n-1)
        .endif
        .endm
        down 3
        .ifdef first
        .byte 1
        .elseif unknown
        .byte 2
        .else
        .if 1
        .byte 3
        .endif
        .endif
        .ifc ab,ab
1:      .byte 1f - 1b
1:
        .endif
        .pushsection .rodata.table, "a", %progbits
        .quad 1b
        .popsection
        .section .init_array, "aw"
        .quad alias
        .previous
        .set alias, second
        .comm shared, 24, 8
        .lcomm own, 16
        .struct 0
field_a: .space 8
field_b: .space 4
        .data
        .byte field_b
