//! Every x86-64 instruction, once. A group is `flags [operands]: rows;` and a row is `Mnemonic opcode/extension`.
//! The encoder takes the first row that fits, so shorter encodings come first, as GNU as chooses them.
//! Operands have the names of Intel's opcode maps: a letter for the place and one for the size.

use super::Mnemonic;
use super::form::*;

macro_rules! specs {
    ($($name:ident $place:ident $size:expr;)*) => { $(const $name: Spec = Spec { place: Place::$place, size: $size };)* };
}

specs! {
    GV Reg SAME; GD Reg 4; GQ Reg 8; SW Segment 2; BV RegInVex SAME; ZV RegInOpcode SAME; AV Accumulator SAME;
    EV RegOrMem SAME; EB RegOrMem 1; EW RegOrMem 2; ED RegOrMem 4; RV RegInRm SAME; DB WideRegOrMem 1;
    DW WideRegOrMem 2; M Mem 0; MV Mem SAME; MB Mem 1; MW Mem 2; MD Mem 4; MQ Mem 8; MT Mem 10; MX Mem 16;
    V Xmm 16; U XmmInRm 16; WW XmmOrMem 2; WD XmmOrMem 4; WQ XmmOrMem 8; WX XmmOrMem 16; XMM0 Xmm0 16;
    ST St 10; ST0 St0 10; CL Cl 1; ONE One 1; AX Accumulator 2; OV Absolute SAME;
    IS Signed 1; IZ Signed AT_MOST_4; IV Signed SAME; IB Unsigned 1; IW Unsigned 2; JB Relative 1; JD Relative 4;
}

/// 16, 32 or 64 bits.
const WDQ: u32 = 2 | 4 | 8 | SUFFIX;
const BWDQ: u32 = 1 | WDQ | SIZE_BIT;
const DQ: u32 = 4 | 8;
const STACK: u32 = 2 | 8 | DEFAULT_64 | SUFFIX;
const BRANCH: u32 = 8 | DEFAULT_64;

macro_rules! groups {
    (@extension) => { NO_EXTENSION };
    (@extension $extension:literal) => { $extension };
    ($($($flag:tt)|+ [$($operand:ident)*]: $($mnemonic:ident $opcode:literal $(/ $extension:literal)?)*;)*) => {
        pub const GROUPS: &[Group] = &[$(Group {
            flags: $($flag)|+,
            operands: &[$($operand),*],
            rows: &[$((Mnemonic::$mnemonic, $opcode, groups!(@extension $($extension)?))),*],
        }),*];
    };
}

groups! {
    BWDQ|LOCKABLE [EV GV]: Add 0x00 Or 0x08 Adc 0x10 Sbb 0x18 And 0x20 Sub 0x28 Xor 0x30 Xadd 0x0fc0 Cmpxchg 0x0fb0;
    BWDQ [EV GV]: Cmp 0x38 Test 0x84 Mov 0x88;
    BWDQ [GV EV]: Add 0x02 Or 0x0a Adc 0x12 Sbb 0x1a And 0x22 Sub 0x2a Xor 0x32 Cmp 0x3a Mov 0x8a;
    WDQ|LOCKABLE [EV IS]: Add 0x83/0 Or 0x83/1 Adc 0x83/2 Sbb 0x83/3 And 0x83/4 Sub 0x83/5 Xor 0x83/6;
    WDQ [EV IS]: Cmp 0x83/7;
    BWDQ [AV IZ]: Add 0x04 Or 0x0c Adc 0x14 Sbb 0x1c And 0x24 Sub 0x2c Xor 0x34 Cmp 0x3c Test 0xa8;
    BWDQ|LOCKABLE [EV IZ]: Add 0x80/0 Or 0x80/1 Adc 0x80/2 Sbb 0x80/3 And 0x80/4 Sub 0x80/5 Xor 0x80/6;
    2|4|SUFFIX [ZV IV]: Mov 0xb8;
    1|SUFFIX [ZV IV]: Mov 0xb0;
    BWDQ [EV IZ]: Cmp 0x80/7 Test 0xf6/0 Mov 0xc6/0;
    8|SUFFIX [ZV IV]: Movabs 0xb8;
    8|SUFFIX|ALIAS [ZV IV]: Mov 0xb8;
    BWDQ [AV OV]: Movabs 0xa0;
    BWDQ [OV AV]: Movabs 0xa2;
    2|4|8 [RV SW]: Mov 0x8c;
    0 [MW SW]: Mov 0x8c;
    2|4|8 [SW RV]: Mov 0x8e;
    0 [SW MW]: Mov 0x8e;
    WDQ [GV M]: Lea 0x8d;
    WDQ|SIZED_MEM [GV EB]: Movzx 0x0fb6 Movsx 0x0fbe;
    DQ|SIZED_MEM [GV EW]: Movzx 0x0fb7 Movsx 0x0fbf;
    DQ [GV ED]: Movsxd 0x63;
    8|ALIAS|SIZED_MEM [GV ED]: Movsx 0x63;
    WDQ [ZV AV]: Xchg 0x90;
    WDQ|ALIAS [AV ZV]: Xchg 0x90;
    BWDQ|LOCKABLE [EV GV]: Xchg 0x86;
    BWDQ|ALIAS|LOCKABLE [GV EV]: Xchg 0x86;
    BWDQ|ALIAS [GV EV]: Test 0x84;
    4|LOCKABLE [MQ]: Cmpxchg8b 0x0fc7/1;
    8|LOCKABLE [MX]: Cmpxchg16b 0x0fc7/1;
    BWDQ|LOCKABLE [EV]: Inc 0xfe/0 Dec 0xfe/1 Not 0xf6/2 Neg 0xf6/3;
    BWDQ [EV]: Mul 0xf6/4 Imul 0xf6/5 Div 0xf6/6 Idiv 0xf6/7;
    WDQ [GV EV]: Imul 0x0faf Bsf 0x0fbc Bsr 0x0fbd Popcnt 0xf30fb8 Tzcnt 0xf30fbc Lzcnt 0xf30fbd;
    WDQ [GV EV IS]: Imul 0x6b;
    WDQ [GV EV IZ]: Imul 0x69;
    BWDQ [EV ONE]: Rol 0xd0/0 Ror 0xd0/1 Rcl 0xd0/2 Rcr 0xd0/3 Shl 0xd0/4 Shr 0xd0/5 Sar 0xd0/7;
    BWDQ [EV IB]: Rol 0xc0/0 Ror 0xc0/1 Rcl 0xc0/2 Rcr 0xc0/3 Shl 0xc0/4 Shr 0xc0/5 Sar 0xc0/7;
    BWDQ [EV CL]: Rol 0xd2/0 Ror 0xd2/1 Rcl 0xd2/2 Rcr 0xd2/3 Shl 0xd2/4 Shr 0xd2/5 Sar 0xd2/7;
    BWDQ|ALIAS [EV ONE]: Sal 0xd0/4;
    BWDQ|ALIAS [EV IB]: Sal 0xc0/4;
    BWDQ|ALIAS [EV CL]: Sal 0xd2/4;
    WDQ [EV GV IB]: Shld 0x0fa4 Shrd 0x0fac;
    WDQ [EV GV CL]: Shld 0x0fa5 Shrd 0x0fad;
    WDQ [EV GV]: Bt 0x0fa3;
    WDQ [EV IB]: Bt 0x0fba/4;
    WDQ|LOCKABLE [EV GV]: Bts 0x0fab Btr 0x0fb3 Btc 0x0fbb;
    WDQ|LOCKABLE [EV IB]: Bts 0x0fba/5 Btr 0x0fba/6 Btc 0x0fba/7;
    DQ [ZV]: Bswap 0x0fc8;
    2 []: Cbw 0x98 Cwd 0x99;
    4 []: Cwde 0x98 Cdq 0x99;
    8 []: Cdqe 0x98 Cqo 0x99;
    STACK [ZV]: Push 0x50 Pop 0x58;
    STACK [EV]: Push 0xff/6 Pop 0x8f/0;
    STACK [IS]: Push 0x6a;
    STACK [IZ]: Push 0x68;
    STACK []: Pushf 0x9c Popf 0x9d;
    BRANCH []: Leave 0xc9 Ret 0xc3;
    BRANCH [IW]: Ret 0xc2;
    BRANCH [IW IB]: Enter 0xc8;
    BRANCH [JD]: Call 0xe8 Jmp 0xe9;
    BRANCH [JB]: Jmp 0xeb Jrcxz 0xe3 Loop 0xe2 Loope 0xe1 Loopne 0xe0;
    BRANCH [EV]: Call 0xff/2 Jmp 0xff/4;
    COND [JD]: J 0x0f80;
    COND [JB]: J 0x70;
    1|COND [EV]: Set 0x0f90/0;
    2|4|8|COND [GV EV]: Cmov 0x0f40;
    BWDQ []: Movs 0xa4 Cmps 0xa6 Stos 0xaa Lods 0xac Scas 0xae;
    0 []: Nop 0x90 Pause 0xf390 Hlt 0xf4 Ud2 0x0f0b Int3 0xcc Syscall 0x0f05 Cpuid 0x0fa2 Rdtsc 0x0f31 Xlat 0xd7
        Rdtscp 0x0f01/0xf9 Xgetbv 0x0f01/0xd0 Endbr64 0xf30f1e/0xfa Clc 0xf8 Stc 0xf9 Cmc 0xf5 Cld 0xfc Std 0xfd
        Cli 0xfa Sti 0xfb Lahf 0x9f Sahf 0x9e Lfence 0x0fae/0xe8 Mfence 0x0fae/0xf0 Sfence 0x0fae/0xf8 Emms 0x0f77;
    WDQ|DEFAULT_32 [EV]: Nop 0x0f1f/0;
    0 [IB]: Int 0xcd;
    0 [MB]: Clflush 0x0fae/7 Prefetchnta 0x0f18/0 Prefetcht0 0x0f18/1 Prefetcht1 0x0f18/2 Prefetcht2 0x0f18/3
        Prefetchw 0x0f0d/1;
    4 [M]: Fxsave 0x0fae/0 Fxrstor 0x0fae/1 Xsave 0x0fae/4 Xrstor 0x0fae/5 Xsavec 0x0fc7/4;
    8 [M]: Fxsave64 0x0fae/0 Fxrstor64 0x0fae/1;
    0 [MD]: Ldmxcsr 0x0fae/2 Stmxcsr 0x0fae/3;
    DQ [MV GV]: Movnti 0x0fc3;
    2|4|8 [RV]: Rdrand 0x0fc7/6 Rdseed 0x0fc7/7;
    DQ [RV]: Rdssp 0xf30f1e/1 Incssp 0xf30fae/5;
    WDQ [GV MV]: Movbe 0x0f38f0;
    WDQ [MV GV]: Movbe 0x0f38f1;
    1|2|4|SIZE_BIT|SUFFIX [GD EV]: Crc32 0xf20f38f0;
    8|SUFFIX [GQ EV]: Crc32 0xf20f38f1;
    DQ [GV EV]: Adcx 0x660f38f6 Adox 0xf30f38f6;
    DQ|VEX [GV BV EV]: Andn 0x0f38f2 Mulx 0xf20f38f6 Pdep 0xf20f38f5 Pext 0xf30f38f5;
    DQ|VEX [GV EV BV]: Bextr 0x0f38f7 Bzhi 0x0f38f5 Sarx 0xf30f38f7 Shlx 0x660f38f7 Shrx 0xf20f38f7;
    DQ|VEX [BV EV]: Blsr 0x0f38f3/1 Blsmsk 0x0f38f3/2 Blsi 0x0f38f3/3;
    DQ|VEX [GV EV IB]: Rorx 0xf20f3af0;

    SIZED_MEM [MD]: Fld 0xd9/0 Fst 0xd9/2 Fstp 0xd9/3 Fild 0xdb/0 Fisttp 0xdb/1 Fist 0xdb/2 Fistp 0xdb/3
        Fadd 0xd8/0 Fmul 0xd8/1 Fcom 0xd8/2 Fcomp 0xd8/3 Fsub 0xd8/4 Fsubr 0xd8/5 Fdiv 0xd8/6 Fdivr 0xd8/7
        Fiadd 0xda/0 Fimul 0xda/1 Ficom 0xda/2 Ficomp 0xda/3 Fisub 0xda/4 Fisubr 0xda/5 Fidiv 0xda/6 Fidivr 0xda/7;
    SIZED_MEM [MQ]: Fld 0xdd/0 Fst 0xdd/2 Fstp 0xdd/3 Fild 0xdf/5 Fisttp 0xdd/1 Fistp 0xdf/7
        Fadd 0xdc/0 Fmul 0xdc/1 Fcom 0xdc/2 Fcomp 0xdc/3 Fsub 0xdc/4 Fsubr 0xdc/5 Fdiv 0xdc/6 Fdivr 0xdc/7;
    SIZED_MEM [MW]: Fild 0xdf/0 Fisttp 0xdf/1 Fist 0xdf/2 Fistp 0xdf/3
        Fiadd 0xde/0 Fimul 0xde/1 Ficom 0xde/2 Ficomp 0xde/3 Fisub 0xde/4 Fisubr 0xde/5 Fidiv 0xde/6 Fidivr 0xde/7;
    SIZED_MEM [MT]: Fld 0xdb/5 Fstp 0xdb/7;
    0 [MT]: Fbld 0xdf/4 Fbstp 0xdf/6;
    0 [MW]: Fldcw 0xd9/5 Fnstcw 0xd9/7 Fnstsw 0xdd/7;
    0 [AX]: Fnstsw 0xdf/0xe0;
    0 [M]: Fldenv 0xd9/4 Fnstenv 0xd9/6 Frstor 0xdd/4 Fnsave 0xdd/6;
    0 [ST]: Fld 0xd9/0 Fxch 0xd9/1 Ffree 0xdd/0 Ffreep 0xdf/0 Fst 0xdd/2 Fstp 0xdd/3 Fcom 0xd8/2 Fcomp 0xd8/3
        Fucom 0xdd/4 Fucomp 0xdd/5;
    0 [ST0 ST]: Fadd 0xd8/0 Fmul 0xd8/1 Fsub 0xd8/4 Fsubr 0xd8/5 Fdiv 0xd8/6 Fdivr 0xd8/7
        Fcmovb 0xda/0 Fcmove 0xda/1 Fcmovbe 0xda/2 Fcmovu 0xda/3 Fcmovnb 0xdb/0 Fcmovne 0xdb/1 Fcmovnbe 0xdb/2
        Fcmovnu 0xdb/3 Fucomi 0xdb/5 Fcomi 0xdb/6 Fucomip 0xdf/5 Fcomip 0xdf/6;
    SWAPPED [ST ST0]: Fadd 0xdc/0 Fmul 0xdc/1 Fsubr 0xdc/4 Fsub 0xdc/5 Fdivr 0xdc/6 Fdiv 0xdc/7
        Faddp 0xde/0 Fmulp 0xde/1 Fsubrp 0xde/4 Fsubp 0xde/5 Fdivrp 0xde/6 Fdivp 0xde/7;
    0 []: Fcompp 0xde/0xd9 Fucompp 0xda/0xe9 Fnop 0xd9/0xd0 Fchs 0xd9/0xe0 Fabs 0xd9/0xe1 Ftst 0xd9/0xe4
        Fxam 0xd9/0xe5 Fld1 0xd9/0xe8 Fldl2t 0xd9/0xe9 Fldl2e 0xd9/0xea Fldpi 0xd9/0xeb Fldlg2 0xd9/0xec
        Fldln2 0xd9/0xed Fldz 0xd9/0xee F2xm1 0xd9/0xf0 Fyl2x 0xd9/0xf1 Fptan 0xd9/0xf2 Fpatan 0xd9/0xf3
        Fxtract 0xd9/0xf4 Fprem1 0xd9/0xf5 Fdecstp 0xd9/0xf6 Fincstp 0xd9/0xf7 Fprem 0xd9/0xf8 Fyl2xp1 0xd9/0xf9
        Fsqrt 0xd9/0xfa Fsincos 0xd9/0xfb Frndint 0xd9/0xfc Fscale 0xd9/0xfd Fsin 0xd9/0xfe Fcos 0xd9/0xff
        Fwait 0x9b Fnclex 0xdb/0xe2 Fninit 0xdb/0xe3;

    0 [V WD]: Movss 0xf30f10 Sqrtss 0xf30f51 Rsqrtss 0xf30f52 Rcpss 0xf30f53 Addss 0xf30f58 Mulss 0xf30f59
        Cvtss2sd 0xf30f5a Subss 0xf30f5c Minss 0xf30f5d Divss 0xf30f5e Maxss 0xf30f5f Ucomiss 0x0f2e Comiss 0x0f2f
        Pmovsxbd 0x660f3821 Pmovsxwq 0x660f3824 Pmovzxbd 0x660f3831 Pmovzxwq 0x660f3834;
    0 [V WQ]: Movsd 0xf20f10 Sqrtsd 0xf20f51 Addsd 0xf20f58 Mulsd 0xf20f59 Cvtsd2ss 0xf20f5a Subsd 0xf20f5c
        Minsd 0xf20f5d Divsd 0xf20f5e Maxsd 0xf20f5f Ucomisd 0x660f2e Comisd 0x660f2f Movq 0xf30f7e Movddup 0xf20f12
        Cvtps2pd 0x0f5a Cvtdq2pd 0xf30fe6 Pmovsxbw 0x660f3820 Pmovsxwd 0x660f3823 Pmovsxdq 0x660f3825
        Pmovzxbw 0x660f3830 Pmovzxwd 0x660f3833 Pmovzxdq 0x660f3835;
    0 [V WW]: Pmovsxbq 0x660f3822 Pmovzxbq 0x660f3832;
    0 [V WX]: Movups 0x0f10 Movupd 0x660f10 Movaps 0x0f28 Movapd 0x660f28 Movdqa 0x660f6f Movdqu 0xf30f6f
        Movsldup 0xf30f12 Movshdup 0xf30f16 Unpcklps 0x0f14 Unpcklpd 0x660f14 Unpckhps 0x0f15 Unpckhpd 0x660f15
        Sqrtps 0x0f51 Sqrtpd 0x660f51 Rsqrtps 0x0f52 Rcpps 0x0f53 Andps 0x0f54 Andpd 0x660f54 Andnps 0x0f55
        Andnpd 0x660f55 Orps 0x0f56 Orpd 0x660f56 Xorps 0x0f57 Xorpd 0x660f57 Addps 0x0f58 Addpd 0x660f58
        Mulps 0x0f59 Mulpd 0x660f59 Cvtpd2ps 0x660f5a Cvtdq2ps 0x0f5b Cvtps2dq 0x660f5b Cvttps2dq 0xf30f5b
        Subps 0x0f5c Subpd 0x660f5c Minps 0x0f5d Minpd 0x660f5d Divps 0x0f5e Divpd 0x660f5e Maxps 0x0f5f
        Maxpd 0x660f5f Haddpd 0x660f7c Haddps 0xf20f7c Hsubpd 0x660f7d Hsubps 0xf20f7d Addsubpd 0x660fd0
        Addsubps 0xf20fd0 Cvttpd2dq 0x660fe6 Cvtpd2dq 0xf20fe6
        Punpcklbw 0x660f60 Punpcklwd 0x660f61 Punpckldq 0x660f62 Packsswb 0x660f63 Pcmpgtb 0x660f64 Pcmpgtw 0x660f65
        Pcmpgtd 0x660f66 Packuswb 0x660f67 Punpckhbw 0x660f68 Punpckhwd 0x660f69 Punpckhdq 0x660f6a Packssdw 0x660f6b
        Punpcklqdq 0x660f6c Punpckhqdq 0x660f6d Pcmpeqb 0x660f74 Pcmpeqw 0x660f75 Pcmpeqd 0x660f76
        Psrlw 0x660fd1 Psrld 0x660fd2 Psrlq 0x660fd3 Paddq 0x660fd4 Pmullw 0x660fd5 Psubusb 0x660fd8 Psubusw 0x660fd9
        Pminub 0x660fda Pand 0x660fdb Paddusb 0x660fdc Paddusw 0x660fdd Pmaxub 0x660fde Pandn 0x660fdf
        Pavgb 0x660fe0 Psraw 0x660fe1 Psrad 0x660fe2 Pavgw 0x660fe3 Pmulhuw 0x660fe4 Pmulhw 0x660fe5
        Psubsb 0x660fe8 Psubsw 0x660fe9 Pminsw 0x660fea Por 0x660feb Paddsb 0x660fec Paddsw 0x660fed Pmaxsw 0x660fee
        Pxor 0x660fef Psllw 0x660ff1 Pslld 0x660ff2 Psllq 0x660ff3 Pmuludq 0x660ff4 Pmaddwd 0x660ff5 Psadbw 0x660ff6
        Psubb 0x660ff8 Psubw 0x660ff9 Psubd 0x660ffa Psubq 0x660ffb Paddb 0x660ffc Paddw 0x660ffd Paddd 0x660ffe
        Pshufb 0x660f3800 Phaddw 0x660f3801 Phaddd 0x660f3802 Phaddsw 0x660f3803 Pmaddubsw 0x660f3804
        Phsubw 0x660f3805 Phsubd 0x660f3806 Phsubsw 0x660f3807 Psignb 0x660f3808 Psignw 0x660f3809 Psignd 0x660f380a
        Pmulhrsw 0x660f380b Ptest 0x660f3817 Pabsb 0x660f381c Pabsw 0x660f381d Pabsd 0x660f381e Pmuldq 0x660f3828
        Pcmpeqq 0x660f3829 Packusdw 0x660f382b Pcmpgtq 0x660f3837 Pminsb 0x660f3838 Pminsd 0x660f3839
        Pminuw 0x660f383a Pminud 0x660f383b Pmaxsb 0x660f383c Pmaxsd 0x660f383d Pmaxuw 0x660f383e Pmaxud 0x660f383f
        Pmulld 0x660f3840 Phminposuw 0x660f3841;
    0 [WD V]: Movss 0xf30f11;
    0 [WQ V]: Movsd 0xf20f11 Movq 0x660fd6;
    0 [WX V]: Movups 0x0f11 Movupd 0x660f11 Movaps 0x0f29 Movapd 0x660f29 Movdqa 0x660f7f Movdqu 0xf30f7f;
    0 [V MQ]: Movlps 0x0f12 Movlpd 0x660f12 Movhps 0x0f16 Movhpd 0x660f16;
    0 [MQ V]: Movlps 0x0f13 Movlpd 0x660f13 Movhps 0x0f17 Movhpd 0x660f17;
    0 [V U]: Movhlps 0x0f12 Movlhps 0x0f16 Maskmovdqu 0x660ff7;
    0 [V M]: Lddqu 0xf20ff0;
    0 [V MX]: Movntdqa 0x660f382a;
    0 [MX V]: Movntps 0x0f2b Movntpd 0x660f2b Movntdq 0x660fe7;
    4 [V EV]: Movd 0x660f6e;
    4 [EV V]: Movd 0x660f7e;
    8 [V EV]: Movq 0x660f6e;
    8 [EV V]: Movq 0x660f7e;
    8|ALIAS [V RV]: Movd 0x660f6e;
    8|ALIAS [RV V]: Movd 0x660f7e;
    0 [GD U]: Movmskps 0x0f50 Movmskpd 0x660f50 Pmovmskb 0x660fd7;
    ALIAS [GQ U]: Movmskps 0x0f50 Movmskpd 0x660f50 Pmovmskb 0x660fd7;
    DQ|SUFFIX|DEFAULT_32 [V EV]: Cvtsi2ss 0xf30f2a Cvtsi2sd 0xf20f2a;
    DQ|SUFFIX [GV WD]: Cvttss2si 0xf30f2c Cvtss2si 0xf30f2d;
    DQ|SUFFIX [GV WQ]: Cvttsd2si 0xf20f2c Cvtsd2si 0xf20f2d;
    0 [V WD IB]: Cmpss 0xf30fc2 Roundss 0x660f3a0a Insertps 0x660f3a21;
    0 [V WQ IB]: Cmpsd 0xf20fc2 Roundsd 0x660f3a0b;
    0 [V WX IB]: Cmpps 0x0fc2 Cmppd 0x660fc2 Shufps 0x0fc6 Shufpd 0x660fc6 Pshufd 0x660f70 Pshuflw 0xf20f70
        Pshufhw 0xf30f70 Roundps 0x660f3a08 Roundpd 0x660f3a09 Blendps 0x660f3a0c Blendpd 0x660f3a0d
        Pblendw 0x660f3a0e Palignr 0x660f3a0f Dpps 0x660f3a40 Dppd 0x660f3a41 Mpsadbw 0x660f3a42
        Pcmpestrm 0x660f3a60 Pcmpestri 0x660f3a61 Pcmpistrm 0x660f3a62 Pcmpistri 0x660f3a63;
    0 [V WX XMM0]: Pblendvb 0x660f3810 Blendvps 0x660f3814 Blendvpd 0x660f3815;
    ALIAS [V WX]: Pblendvb 0x660f3810 Blendvps 0x660f3814 Blendvpd 0x660f3815;
    0 [U IB]: Psrlw 0x660f71/2 Psraw 0x660f71/4 Psllw 0x660f71/6 Psrld 0x660f72/2 Psrad 0x660f72/4 Pslld 0x660f72/6
        Psrlq 0x660f73/2 Psrldq 0x660f73/3 Psllq 0x660f73/6 Pslldq 0x660f73/7;
    0 [V DB IB]: Pinsrb 0x660f3a20;
    0 [V DW IB]: Pinsrw 0x660fc4;
    4 [V EV IB]: Pinsrd 0x660f3a22;
    8 [V EV IB]: Pinsrq 0x660f3a22;
    0 [GD U IB]: Pextrw 0x660fc5;
    0 [DB V IB]: Pextrb 0x660f3a14;
    0 [DW V IB]: Pextrw 0x660f3a15;
    4 [EV V IB]: Pextrd 0x660f3a16 Extractps 0x660f3a17;
    8 [EV V IB]: Pextrq 0x660f3a16;
}
