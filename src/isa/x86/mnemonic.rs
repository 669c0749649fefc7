//! The names of x86-64 instructions.

crate::mnemonics::mnemonics! {
    /// Intel's names. `J`, `Set` and `Cmov` take their condition from `Inst::cond`. `Movs`, `Cmps`, `Stos`, `Lods`
    /// and `Scas` have no operands, only an `Inst::size`; `Movsd` and `Cmpsd` are the SSE instructions.
    /// `Movabs` is a `Mov` with a 64-bit immediate or address. `Sal` decodes as `Shl`.
    Add Or Adc Sbb And Sub Xor Cmp Test Mov Movabs Movzx Movsx Movsxd Lea Xchg Xadd Cmpxchg Cmpxchg8b Cmpxchg16b
    Inc Dec Not Neg Mul Imul Div Idiv Rol Ror Rcl Rcr Shl Sal Shr Sar Shld Shrd Bt Bts Btr Btc Bsf Bsr Bswap
    Cbw Cwde Cdqe Cwd Cdq Cqo Push Pop Pushf Popf Enter Leave Call Ret Jmp J Set Cmov Jrcxz Loop Loope Loopne
    Movs Cmps Stos Lods Scas Xlat Nop Pause Hlt Ud2 Int3 Int Syscall Cpuid Rdtsc Rdtscp Xgetbv Endbr64
    Clc Stc Cmc Cld Std Cli Sti Lahf Sahf Lfence Mfence Sfence Clflush Prefetchnta Prefetcht0 Prefetcht1 Prefetcht2
    Prefetchw Fxsave Fxrstor Fxsave64 Fxrstor64 Xsave Xrstor Xsavec Ldmxcsr Stmxcsr Emms Movnti Rdrand Rdseed
    Rdssp Incssp Popcnt Lzcnt Tzcnt Movbe Crc32 Adcx Adox
    Andn Bextr Blsi Blsmsk Blsr Bzhi Mulx Pdep Pext Rorx Sarx Shlx Shrx

    Fld Fst Fstp Fild Fist Fistp Fisttp Fbld Fbstp Fxch Ffree Ffreep Fadd Fmul Fcom Fcomp Fsub Fsubr Fdiv Fdivr
    Faddp Fmulp Fsubp Fsubrp Fdivp Fdivrp Fiadd Fimul Ficom Ficomp Fisub Fisubr Fidiv Fidivr Fcompp Fucom Fucomp
    Fucompp Fcomi Fcomip Fucomi Fucomip Fcmovb Fcmove Fcmovbe Fcmovu Fcmovnb Fcmovne Fcmovnbe Fcmovnu Fchs Fabs
    Ftst Fxam Fld1 Fldl2t Fldl2e Fldpi Fldlg2 Fldln2 Fldz F2xm1 Fyl2x Fptan Fpatan Fxtract Fprem1 Fdecstp Fincstp
    Fprem Fyl2xp1 Fsqrt Fsincos Frndint Fscale Fsin Fcos Fnop Fwait Fldcw Fnstcw Fldenv Fnstenv Frstor Fnsave
    Fnstsw Fnclex Fninit

    Movups Movupd Movaps Movapd Movss Movsd Movlps Movlpd Movhps Movhpd Movhlps Movlhps Movddup Movsldup Movshdup
    Movd Movq Movdqa Movdqu Lddqu Movntps Movntpd Movntdq Movntdqa Movmskps Movmskpd Pmovmskb Maskmovdqu
    Addps Addpd Addss Addsd Subps Subpd Subss Subsd Mulps Mulpd Mulss Mulsd Divps Divpd Divss Divsd
    Minps Minpd Minss Minsd Maxps Maxpd Maxss Maxsd Sqrtps Sqrtpd Sqrtss Sqrtsd Rsqrtps Rsqrtss Rcpps Rcpss
    Andps Andpd Andnps Andnpd Orps Orpd Xorps Xorpd Cmpps Cmppd Cmpss Cmpsd Comiss Comisd Ucomiss Ucomisd
    Unpcklps Unpcklpd Unpckhps Unpckhpd Shufps Shufpd Haddps Haddpd Hsubps Hsubpd Addsubps Addsubpd
    Cvtsi2ss Cvtsi2sd Cvtss2si Cvtsd2si Cvttss2si Cvttsd2si Cvtss2sd Cvtsd2ss Cvtps2pd Cvtpd2ps Cvtdq2ps Cvtps2dq
    Cvttps2dq Cvtdq2pd Cvtpd2dq Cvttpd2dq Roundps Roundpd Roundss Roundsd Blendps Blendpd Blendvps Blendvpd
    Dpps Dppd Insertps Extractps
    Paddb Paddw Paddd Paddq Paddsb Paddsw Paddusb Paddusw Psubb Psubw Psubd Psubq Psubsb Psubsw Psubusb Psubusw
    Pmullw Pmulhw Pmulhuw Pmuludq Pmuldq Pmulld Pmulhrsw Pmaddwd Pmaddubsw Psadbw Mpsadbw Pavgb Pavgw
    Pand Pandn Por Pxor Pcmpeqb Pcmpeqw Pcmpeqd Pcmpeqq Pcmpgtb Pcmpgtw Pcmpgtd Pcmpgtq
    Pminub Pminuw Pminud Pminsb Pminsw Pminsd Pmaxub Pmaxuw Pmaxud Pmaxsb Pmaxsw Pmaxsd
    Psllw Pslld Psllq Pslldq Psrlw Psrld Psrlq Psrldq Psraw Psrad Packsswb Packssdw Packuswb Packusdw
    Punpcklbw Punpcklwd Punpckldq Punpcklqdq Punpckhbw Punpckhwd Punpckhdq Punpckhqdq
    Pshufd Pshuflw Pshufhw Pshufb Palignr Pblendw Pblendvb Ptest Phminposuw
    Phaddw Phaddd Phaddsw Phsubw Phsubd Phsubsw Psignb Psignw Psignd Pabsb Pabsw Pabsd
    Pinsrb Pinsrw Pinsrd Pinsrq Pextrb Pextrw Pextrd Pextrq
    Pmovsxbw Pmovsxbd Pmovsxbq Pmovsxwd Pmovsxwq Pmovsxdq Pmovzxbw Pmovzxbd Pmovzxbq Pmovzxwd Pmovzxwq Pmovzxdq
    Pcmpestri Pcmpestrm Pcmpistri Pcmpistrm
}
