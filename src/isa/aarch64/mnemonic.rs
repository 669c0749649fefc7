//! The names of AArch64 instructions.

crate::mnemonics::mnemonics! {
    /// The names in assembly, aliases included. `b.eq label` is `B` with the operands `Cond` and `Imm`.
    /// The LSE atomics carry their `a` and `l` in `Inst::acquire` and `Inst::release`.
    Add Adds Sub Subs Cmp Cmn Neg Negs Adc Adcs Sbc Sbcs Ngc Ngcs And Ands Orr Eor Bic Bics Orn Eon Tst Mvn
    Mov Movz Movn Movk Adr Adrp Sbfm Bfm Ubfm Extr Lsl Lsr Asr Ror Lslv Lsrv Asrv Rorv Sxtb Sxth Sxtw Uxtb Uxth Uxtw
    Sbfx Ubfx Sbfiz Ubfiz Bfi Bfc Bfxil Madd Msub Mul Mneg Smaddl Smsubl Umaddl Umsubl Smull Umull Smnegl Umnegl
    Smulh Umulh Sdiv Udiv Rbit Rev Rev16 Rev32 Rev64 Clz Cls Csel Csinc Csinv Csneg Cset Csetm Cinc Cinv Cneg
    Ccmp Ccmn Crc32b Crc32h Crc32w Crc32x Crc32cb Crc32ch Crc32cw Crc32cx
    B Bl Br Blr Ret Cbz Cbnz Tbz Tbnz Svc Hvc Smc Brk Hlt Udf Hint Nop Yield Wfe Wfi Sev Sevl Bti Paciasp Autiasp
    Pacibsp Autibsp Xpaclri Csdb Clrex Dsb Dmb Isb Mrs Msr Dc Ic

    Ldr Ldrb Ldrh Ldrsb Ldrsh Ldrsw Str Strb Strh Ldur Ldurb Ldurh Ldursb Ldursh Ldursw Stur Sturb Sturh
    Ldtr Ldtrb Ldtrh Ldtrsb Ldtrsh Ldtrsw Sttr Sttrb Sttrh Ldp Ldpsw Stp Ldnp Stnp Prfm Prfum
    Ldxr Ldxrb Ldxrh Ldaxr Ldaxrb Ldaxrh Stxr Stxrb Stxrh Stlxr Stlxrb Stlxrh Ldxp Ldaxp Stxp Stlxp
    Ldar Ldarb Ldarh Stlr Stlrb Stlrh Ld1 Ld2 Ld3 Ld4 St1 St2 St3 St4 Ld1r Ld2r Ld3r Ld4r
    Cas Casb Cash Swp Swpb Swph Ldadd Ldaddb Ldaddh Ldclr Ldclrb Ldclrh Ldeor Ldeorb Ldeorh Ldset Ldsetb Ldseth
    Ldsmax Ldsmaxb Ldsmaxh Ldsmin Ldsminb Ldsminh Ldumax Ldumaxb Ldumaxh Ldumin Lduminb Lduminh Stadd Staddb Staddh
    Stclr Stclrb Stclrh Steor Steorb Steorh Stset Stsetb Stseth Stsmax Stsmaxb Stsmaxh Stsmin Stsminb Stsminh Stumax
    Stumaxb Stumaxh Stumin Stuminb Stuminh Casp

    Fmov Fabs Fneg Fsqrt Fadd Fsub Fmul Fdiv Fnmul Fmax Fmin Fmaxnm Fminnm Fmadd Fmsub Fnmadd Fnmsub
    Fcmp Fcmpe Fccmp Fccmpe Fcsel Fcvt Frintn Frintp Frintm Frintz Frinta Frintx Frinti Scvtf Ucvtf
    Fcvtns Fcvtnu Fcvtps Fcvtpu Fcvtms Fcvtmu Fcvtzs Fcvtzu Fcvtas Fcvtau

    Dup Ins Umov Smov Movi Mvni Ext Tbl Tbx Zip1 Zip2 Uzp1 Uzp2 Trn1 Trn2 Bsl Bit Bif Not Cnt Abs
    Shadd Uhadd Srhadd Urhadd Shsub Uhsub Sqadd Uqadd Sqsub Uqsub Suqadd Usqadd Sqabs Sqneg
    Cmeq Cmge Cmgt Cmle Cmlt Cmhi Cmhs Cmtst Sshl Ushl Sqshl Uqshl Srshl Urshl Sqrshl Uqrshl Sqshlu
    Smax Umax Smin Umin Smaxp Umaxp Sminp Uminp Smaxv Umaxv Sminv Uminv Sabd Uabd Saba Uaba
    Mla Mls Pmul Sqdmulh Sqrdmulh Addp Addv Saddlv Uaddlv Saddlp Uaddlp Sadalp Uadalp
    Shl Sli Sri Sshr Ushr Ssra Usra Srshr Urshr Srsra Ursra Urecpe Ursqrte
    Saddl Saddl2 Uaddl Uaddl2 Ssubl Ssubl2 Usubl Usubl2 Saddw Saddw2 Uaddw Uaddw2 Ssubw Ssubw2 Usubw Usubw2
    Sabal Sabal2 Uabal Uabal2 Sabdl Sabdl2 Uabdl Uabdl2 Smlal Smlal2 Umlal Umlal2 Smlsl Smlsl2 Umlsl Umlsl2
    Smull2 Umull2 Pmull Pmull2 Sqdmull Sqdmull2 Sqdmlal Sqdmlal2 Sqdmlsl Sqdmlsl2
    Addhn Addhn2 Raddhn Raddhn2 Subhn Subhn2 Rsubhn Rsubhn2 Xtn Xtn2 Sqxtn Sqxtn2 Uqxtn Uqxtn2 Sqxtun Sqxtun2
    Shrn Shrn2 Rshrn Rshrn2 Sqshrn Sqshrn2 Uqshrn Uqshrn2 Sqrshrn Sqrshrn2 Uqrshrn Uqrshrn2 Sqshrun Sqshrun2
    Sqrshrun Sqrshrun2 Sshll Sshll2 Ushll Ushll2 Shll Shll2 Sxtl Sxtl2 Uxtl Uxtl2
    Fmla Fmls Fmulx Fabd Faddp Fmaxp Fminp Fmaxnmp Fminnmp Fmaxv Fminv Fmaxnmv Fminnmv
    Fcmeq Fcmge Fcmgt Fcmle Fcmlt Facge Facgt Frecpe Frecps Frecpx Frsqrte Frsqrts
    Fcvtn Fcvtn2 Fcvtl Fcvtl2 Fcvtxn Fcvtxn2
}
