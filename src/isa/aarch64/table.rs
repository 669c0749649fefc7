//! Every AArch64 instruction, once. A group is `sizing flags [operands]: rows;` and a row is `Mnemonic fixed-bits`.
//! Both the encoder and the decoder take the first row that fits, so an alias comes before what it stands for.
//! D, N, M and A name the register fields at bits 0, 5, 16 and 10.

use super::form::*;
use super::{Field, Mnemonic};

macro_rules! specs {
    ($($name:ident $kind:ident $(. $field:ident)? $at:literal $size:tt;)*) => {
        $(const $name: Spec = Spec { kind: Kind::$kind $((Field::$field))?, at: $at, size: $size };)*
    };
}

// Each is a name, a kind, its lowest bit (31 is `TWICE`) and a size.
specs! {
    RD General 0 SAME; RN General 5 SAME; RM General 16 SAME; RA General 10 SAME; RN_TWICE General 31 SAME;
    WD General 0 2; WN General 5 2; WM General 16 2; XD General 0 3; XN General 5 3; XA General 10 3;
    RD_SP GeneralOrSp 0 SAME; RN_SP GeneralOrSp 5 SAME; SP_PARTNER SpPartner 5 SAME; EXTENDED Extended 16 SAME;
    TESTED Tested 0 SAME; LINK Link 5 SAME; PAIR_D Pair 0 SAME; PAIR_M Pair 16 SAME;
    FD Scalar 0 SAME; FN Scalar 5 SAME; FM Scalar 16 SAME; FA Scalar 10 SAME; FD_WIDE Scalar 0 WIDE;
    FN_WIDE Scalar 5 WIDE; HD Scalar 0 1; HN Scalar 5 1;
    VD Vector 0 SAME; VN Vector 5 SAME; VM Vector 16 SAME; VN_TWICE Vector 31 SAME; VD_WIDE Vector 0 WIDE;
    FULL_D FullVector 0 SAME; FULL_N FullVector 5 SAME; FULL_D_WIDE FullVector 0 WIDE; FULL_N_WIDE FullVector 5 WIDE;
    FULL_M_WIDE FullVector 16 WIDE; TWO_LANES TwoLanes 5 SAME;
    LANE_D Lane5 0 SAME; LANE_N Lane5 5 SAME; LANE4 Lane4 5 SAME; LANE_M LaneHlm 16 SAME; TOP_D TopLane 0 3;
    TOP_N TopLane 5 3; TABLE TableList 5 0; ANY_LIST AnyList 0 0; LIST1 List 0 1; LIST2 List 0 2; LIST3 List 0 3;
    LIST4 List 0 4; LANES1 LaneList 0 1; LANES2 LaneList 0 2; LANES3 LaneList 0 3; LANES4 LaneList 0 4;
    NZCV Hex 0 4; IMM5 Hex 16 5; IMM16 Hex 5 16; HINT Hex 5 7; UDF_IMM Decimal 0 16; BARRIER Barrier 8 4;
    PREFETCH Prefetch 0 5; TARGETS BranchTargets 6 2; CACHE_OP CacheOperation 8 4; CRM Optional15 8 4;
    SYSTEM System 5 16; ZERO Zero 0 0; ADD_IMM AddImmediate 10 0; LOGICAL Logical 10 SAME;
    NOT_LOGICAL InvertedLogical 10 SAME; MOVE16 Move16 5 0; MOVE_ZERO MoveZero 5 SAME; MOVE_NOT MoveNot 5 SAME;
    MOVE_LOGICAL MoveLogical 10 SAME; IMMR BitNumber 16 SAME; IMMS BitNumber 10 SAME; TESTED_BIT TestedBit 19 SAME;
    LEFT_SHIFT LeftShift 10 SAME; RIGHT_SHIFT RightShift 10 SAME; INSERT_AT InsertPosition 16 SAME;
    INSERT_WIDTH InsertWidth 10 SAME; EXTRACT_WIDTH ExtractWidth 10 SAME; FRACTION_W FractionBits 10 2;
    FRACTION_X FractionBits 10 3; LANE_LEFT LaneLeftShift 16 SAME; LANE_RIGHT LaneRightShift 16 SAME;
    LANE_WIDTH LaneWidth 0 SAME; BYTE_INDEX ByteIndex 11 0; BYTE SplitByte 5 0; BYTE_MASK ByteMask 5 0;
    FLOAT Float 13 0; SPLIT_FLOAT SplitFloat 5 0; FLOAT_ZERO FloatZero 0 0;
    LSL0 FixedLsl 0 0; ONLY_LSL8 FixedLsl 0 8; LSL8 LslSteps 13 8; LSL12 LslSteps 22 12; LSL16 LslSteps 21 16;
    SHIFT Arithmetic 10 SAME; ROTATE ArithmeticOrRotate 10 SAME; EXTEND Extend 10 SAME; MSL Msl 12 0;
    COND Cond 12 0; BRANCH_COND Cond 0 0; NOT_COND InvertedCond 12 0;
    JUMP Label.Jump26 0 0; CALL Label.Call26 0 0; BRANCH19 Label.Branch19 0 0; LITERAL Label.Literal19 0 0;
    BRANCH14 Label.Branch14 0 0; ADR Label.Adr 0 0; ADRP Label.Adrp 0 0;
    BASE Base 5 0; ADDRESS Address 5 SAME; ADDRESS1 Address 5 0; ADDRESS2 Address 5 1; ADDRESS4 Address 5 2;
    UNSCALED Unscaled 5 0; PAIR_ADDRESS PairAddress 5 SAME; PAIR_OFFSET PairOffset 5 SAME;
    STRUCTURE StructureAddress 5 0;
}

macro_rules! sizings {
    ($($name:ident $source:ident $(($at:literal))? $allowed:literal;)*) => {
        $(const $name: Sizing = Sizing { source: Source::$source $(($at))?, allowed: $allowed };)*
    };
}

// From the lowest, the bits allow 8b, 16b, 4h, 8h, 2s, 4s, 1d and 2d; or b, h, s or w, d or x, and q at even bits.
sizings! {
    W Fixed 0x10; X Fixed 0x40; W_OR_X Fixed 0x50; SF Bit(31) 0x50; SF_N Bitfield 0x50; BIT30 Bit(30) 0x50;
    NOT22 Inverted 0x50; SD Bit(22) 0x50; SDQ FromWord 0x150; FLOAT_LOAD FloatLoad 0x155;
    BHSD Bits(22) 0x55; HS Bits(22) 0x14; ONLY_D Bits(22) 0x40;
    BYTES Fixed 0x03; HALVES Fixed 0x0c; WORDS Fixed 0x30; ANY_BITS Fixed 0xbc; V_SD Bit(22) 0xb0;
    V_BHSD Bits(22) 0xbf; V_BHS Bits(22) 0x3f; V_BH Bits(22) 0x0f; V_HS Bits(22) 0x3c; ACROSS Bits(22) 0x2f;
    BHS_LOW Bits(22) 0x15; BHS_HIGH Bits(22) 0x2a; HS_LOW Bits(22) 0x14; HS_HIGH Bits(22) 0x28;
    BD_LOW Bits(22) 0x41; BD_HIGH Bits(22) 0x82; H_LOW Fixed 0x04; H_HIGH Fixed 0x08; S_LOW Fixed 0x10;
    S_HIGH Fixed 0x20; STRUCTURE_ANY Bits(10) 0xff; STRUCTURE_LANES Bits(10) 0xbf; ONE_LANE LaneAccess 0x55;
    IMM5_ANY Imm5 0x55; IMM5_BH Imm5 0x05; IMM5_BHS Imm5 0x15; IMM5_WHOLE Imm5 0x90; IMM5_UNSIGNED Imm5 0x95;
    IMM5_VECTOR Imm5 0xbf; IMMH_VECTOR Immh 0xbf; IMMH_FLOATS Immh 0xb0; IMMH_ANY Immh 0x55; IMMH_SD Immh 0x50;
    IMMH_D Immh 0x40; IMMH_LOW Immh 0x15; IMMH_HIGH Immh 0x2a;
}

macro_rules! groups {
    ($($sizing:ident $($flag:ident)* [$($operand:ident)*]: $($mnemonic:ident $bits:literal)*;)*) => {
        pub const GROUPS: &[Group] = &[$(Group {
            shape: Shape::new($sizing, 0 $(| $flag)*, &[$($operand),*]),
            rows: &[$((Mnemonic::$mnemonic, $bits)),*],
        }),*];
    };
}

groups! {
    SF ALIAS [RD RM]: Mov 0x2a0003e0 Ngc 0x5a0003e0 Ngcs 0x7a0003e0;
    SF ALIAS [RD_SP SP_PARTNER]: Mov 0x11000000;
    SF ALIAS [RD MOVE_ZERO]: Mov 0x52800000;
    SF ALIAS [RD MOVE_NOT]: Mov 0x12800000;
    SF ALIAS [RD_SP MOVE_LOGICAL]: Mov 0x320003e0;
    SF [RD MOVE16 LSL16]: Movn 0x12800000 Movz 0x52800000 Movk 0x72800000;
    SF ALIAS [RN_SP ADD_IMM LSL12]: Cmn 0x3100001f Cmp 0x7100001f;
    SF [RD_SP RN_SP ADD_IMM LSL12]: Add 0x11000000 Sub 0x51000000;
    SF [RD RN_SP ADD_IMM LSL12]: Adds 0x31000000 Subs 0x71000000;
    SF ALIAS [RN RM SHIFT]: Cmn 0x2b00001f Cmp 0x6b00001f;
    SF ALIAS [RD RM SHIFT]: Neg 0x4b0003e0 Negs 0x6b0003e0;
    SF [RD RN RM SHIFT]: Add 0x0b000000 Adds 0x2b000000 Sub 0x4b000000 Subs 0x6b000000;
    SF ALIAS [RN_SP EXTENDED EXTEND]: Cmn 0x2b20001f Cmp 0x6b20001f;
    SF [RD_SP RN_SP EXTENDED EXTEND]: Add 0x0b200000 Sub 0x4b200000;
    SF [RD RN_SP EXTENDED EXTEND]: Adds 0x2b200000 Subs 0x6b200000;
    SF ALIAS [RN LOGICAL]: Tst 0x7200001f;
    SF [RD_SP RN LOGICAL]: And 0x12000000 Orr 0x32000000 Eor 0x52000000;
    SF [RD RN LOGICAL]: Ands 0x72000000;
    SF ENCODE_ONLY [RD_SP RN NOT_LOGICAL]: Bic 0x12000000;
    SF ALIAS [RN RM ROTATE]: Tst 0x6a00001f;
    SF ALIAS [RD RM ROTATE]: Mvn 0x2a2003e0;
    SF [RD RN RM ROTATE]: And 0x0a000000 Bic 0x0a200000 Orr 0x2a000000 Orn 0x2a200000 Eor 0x4a000000 Eon 0x4a200000
        Ands 0x6a000000 Bics 0x6a200000;
    X [RD ADR]: Adr 0x10000000;
    X [RD ADRP]: Adrp 0x90000000;
    SF_N ALIAS [RD WN]: Sxtb 0x13001c00 Sxth 0x13003c00;
    X ALIAS [RD WN]: Sxtw 0x93407c00;
    W ALIAS [RD WN]: Uxtb 0x53001c00 Uxth 0x53003c00;
    X ENCODE_ONLY [RD WN]: Uxtb 0x53001c00 Uxth 0x53003c00;
    W_OR_X ENCODE_ONLY [RD WM]: Uxtw 0x2a0003e0;
    SF_N ALIAS [RD RN RIGHT_SHIFT]: Asr 0x13000000 Lsr 0x53000000;
    SF_N ALIAS [RD RN LEFT_SHIFT]: Lsl 0x53000000;
    SF_N ALIAS [RD INSERT_AT INSERT_WIDTH]: Bfc 0x330003e0;
    SF_N ALIAS [RD RN INSERT_AT INSERT_WIDTH]: Sbfiz 0x13000000 Bfi 0x33000000 Ubfiz 0x53000000;
    SF_N ALIAS [RD RN IMMR EXTRACT_WIDTH]: Sbfx 0x13000000 Bfxil 0x33000000 Ubfx 0x53000000;
    SF_N [RD RN IMMR IMMS]: Sbfm 0x13000000 Bfm 0x33000000 Ubfm 0x53000000;
    SF_N ALIAS [RD RN_TWICE IMMS]: Ror 0x13800000;
    SF_N [RD RN RM IMMS]: Extr 0x13800000;
    SF ALIAS [RD RN RM]: Lsl 0x1ac02000 Lsr 0x1ac02400 Asr 0x1ac02800 Ror 0x1ac02c00 Mul 0x1b007c00 Mneg 0x1b00fc00;
    SF [RD RN RM]: Lslv 0x1ac02000 Lsrv 0x1ac02400 Asrv 0x1ac02800 Rorv 0x1ac02c00 Udiv 0x1ac00800 Sdiv 0x1ac00c00
        Adc 0x1a000000 Adcs 0x3a000000 Sbc 0x5a000000 Sbcs 0x7a000000;
    SF [RD RN RM RA]: Madd 0x1b000000 Msub 0x1b008000;
    X ALIAS [RD WN WM]: Smull 0x9b207c00 Smnegl 0x9b20fc00 Umull 0x9ba07c00 Umnegl 0x9ba0fc00;
    X [RD WN WM RA]: Smaddl 0x9b200000 Smsubl 0x9b208000 Umaddl 0x9ba00000 Umsubl 0x9ba08000;
    X [RD RN RM]: Smulh 0x9b407c00 Umulh 0x9bc07c00;
    SF [RD RN]: Rbit 0x5ac00000 Rev16 0x5ac00400 Clz 0x5ac01000 Cls 0x5ac01400;
    W [RD RN]: Rev 0x5ac00800;
    X [RD RN]: Rev 0xdac00c00 Rev32 0xdac00800;
    X ENCODE_ONLY [RD RN]: Rev64 0xdac00c00;
    W [RD RN RM]: Crc32b 0x1ac04000 Crc32h 0x1ac04400 Crc32w 0x1ac04800 Crc32cb 0x1ac05000 Crc32ch 0x1ac05400
        Crc32cw 0x1ac05800;
    X [WD WN RM]: Crc32x 0x9ac04c00 Crc32cx 0x9ac05c00;
    SF ALIAS [RD NOT_COND]: Cset 0x1a9f07e0 Csetm 0x5a9f03e0;
    SF ALIAS [RD RN_TWICE NOT_COND]: Cinc 0x1a800400 Cinv 0x5a800000 Cneg 0x5a800400;
    SF [RD RN RM COND]: Csel 0x1a800000 Csinc 0x1a800400 Csinv 0x5a800000 Csneg 0x5a800400;
    SF [RN RM NZCV COND]: Ccmn 0x3a400000 Ccmp 0x7a400000;
    SF [RN IMM5 NZCV COND]: Ccmn 0x3a400800 Ccmp 0x7a400800;

    X [JUMP]: B 0x14000000;
    X [CALL]: Bl 0x94000000;
    X [BRANCH_COND BRANCH19]: B 0x54000000;
    SF [RD BRANCH19]: Cbz 0x34000000 Cbnz 0x35000000;
    X [TESTED TESTED_BIT BRANCH14]: Tbz 0x36000000 Tbnz 0x37000000;
    X [RN]: Br 0xd61f0000 Blr 0xd63f0000;
    X [LINK]: Ret 0xd65f0000;
    X [IMM16]: Svc 0xd4000001 Hvc 0xd4000002 Smc 0xd4000003 Brk 0xd4200000 Hlt 0xd4400000;
    X [UDF_IMM]: Udf 0x00000000;
    X ALIAS []: Yield 0xd503203f Wfe 0xd503205f Wfi 0xd503207f Sev 0xd503209f Sevl 0xd50320bf Xpaclri 0xd50320ff
        Csdb 0xd503229f Paciasp 0xd503233f Pacibsp 0xd503237f Autiasp 0xd50323bf Autibsp 0xd50323ff;
    X ALIAS [TARGETS]: Bti 0xd503241f;
    X []: Nop 0xd503201f;
    X [HINT]: Hint 0xd503201f;
    X [CRM]: Clrex 0xd503305f Isb 0xd50330df;
    X [BARRIER]: Dsb 0xd503309f Dmb 0xd50330bf;
    X [CACHE_OP RD]: Ic 0xd50b7020 Dc 0xd50b7020;
    X [RD SYSTEM]: Mrs 0xd5200000;
    X [SYSTEM RD]: Msr 0xd5000000;

    BIT30 [RD ADDRESS]: Str 0xb8000000 Ldr 0xb8400000;
    W [RD ADDRESS1]: Strb 0x38000000 Ldrb 0x38400000;
    W [RD ADDRESS2]: Strh 0x78000000 Ldrh 0x78400000;
    NOT22 [RD ADDRESS1]: Ldrsb 0x38800000;
    NOT22 [RD ADDRESS2]: Ldrsh 0x78800000;
    X [RD ADDRESS4]: Ldrsw 0xb8800000;
    FLOAT_LOAD [FD ADDRESS]: Str 0x3c000000 Ldr 0x3c400000;
    BIT30 [RD UNSCALED]: Stur 0xb8000000 Ldur 0xb8400000 Sttr 0xb8000800 Ldtr 0xb8400800;
    W [RD UNSCALED]: Sturb 0x38000000 Ldurb 0x38400000 Sttrb 0x38000800 Ldtrb 0x38400800 Sturh 0x78000000
        Ldurh 0x78400000 Sttrh 0x78000800 Ldtrh 0x78400800;
    NOT22 [RD UNSCALED]: Ldursb 0x38800000 Ldtrsb 0x38800800 Ldursh 0x78800000 Ldtrsh 0x78800800;
    X [RD UNSCALED]: Ldursw 0xb8800000 Ldtrsw 0xb8800800;
    FLOAT_LOAD [FD UNSCALED]: Stur 0x3c000000 Ldur 0x3c400000;
    X [PREFETCH ADDRESS]: Prfm 0xf8800000;
    X [PREFETCH UNSCALED]: Prfum 0xf8800000;
    BIT30 [RD LITERAL]: Ldr 0x18000000;
    X [RD LITERAL]: Ldrsw 0x98000000;
    SDQ [FD LITERAL]: Ldr 0x1c000000;
    X [PREFETCH LITERAL]: Prfm 0xd8000000;
    SF [RD RA PAIR_ADDRESS]: Stp 0x28000000 Ldp 0x28400000;
    SDQ [FD FA PAIR_ADDRESS]: Stp 0x2c000000 Ldp 0x2c400000;
    W [XD XA PAIR_ADDRESS]: Ldpsw 0x68400000;
    SF [RD RA PAIR_OFFSET]: Stnp 0x28000000 Ldnp 0x28400000;
    SDQ [FD FA PAIR_OFFSET]: Stnp 0x2c000000 Ldnp 0x2c400000;
    BIT30 [RD BASE]: Ldxr 0x885f7c00 Ldaxr 0x885ffc00 Ldar 0x88dffc00 Stlr 0x889ffc00;
    W [RD BASE]: Ldxrb 0x085f7c00 Ldxrh 0x485f7c00 Ldaxrb 0x085ffc00 Ldaxrh 0x485ffc00 Ldarb 0x08dffc00
        Ldarh 0x48dffc00 Stlrb 0x089ffc00 Stlrh 0x489ffc00;
    BIT30 [WM RD BASE]: Stxr 0x88007c00 Stlxr 0x8800fc00;
    W [WM RD BASE]: Stxrb 0x08007c00 Stxrh 0x48007c00 Stlxrb 0x0800fc00 Stlxrh 0x4800fc00;
    BIT30 [RD RA BASE]: Ldxp 0x887f0000 Ldaxp 0x887f8000;
    BIT30 [WM RD RA BASE]: Stxp 0x88200000 Stlxp 0x88208000;
    BIT30 ORDERED_CAS [RM RD BASE]: Cas 0x88a07c00;
    W ORDERED_CAS [RM RD BASE]: Casb 0x08a07c00 Cash 0x48a07c00;
    BIT30 ORDERED_CAS [PAIR_M PAIR_D BASE]: Casp 0x08207c00;
    BIT30 ALIAS RELEASE_ONLY [RM BASE]: Stadd 0xb820001f Stclr 0xb820101f Steor 0xb820201f Stset 0xb820301f
        Stsmax 0xb820401f Stsmin 0xb820501f Stumax 0xb820601f Stumin 0xb820701f;
    W ALIAS RELEASE_ONLY [RM BASE]: Staddb 0x3820001f Staddh 0x7820001f Stclrb 0x3820101f Stclrh 0x7820101f
        Steorb 0x3820201f Steorh 0x7820201f Stsetb 0x3820301f Stseth 0x7820301f Stsmaxb 0x3820401f Stsmaxh 0x7820401f
        Stsminb 0x3820501f Stsminh 0x7820501f Stumaxb 0x3820601f Stumaxh 0x7820601f Stuminb 0x3820701f
        Stuminh 0x7820701f;
    BIT30 ORDERED [RM RD BASE]: Ldadd 0xb8200000 Ldclr 0xb8201000 Ldeor 0xb8202000 Ldset 0xb8203000 Ldsmax 0xb8204000
        Ldsmin 0xb8205000 Ldumax 0xb8206000 Ldumin 0xb8207000 Swp 0xb8208000;
    W ORDERED [RM RD BASE]: Ldaddb 0x38200000 Ldaddh 0x78200000 Ldclrb 0x38201000 Ldclrh 0x78201000 Ldeorb 0x38202000
        Ldeorh 0x78202000 Ldsetb 0x38203000 Ldseth 0x78203000 Ldsmaxb 0x38204000 Ldsmaxh 0x78204000 Ldsminb 0x38205000
        Ldsminh 0x78205000 Ldumaxb 0x38206000 Ldumaxh 0x78206000 Lduminb 0x38207000 Lduminh 0x78207000 Swpb 0x38208000
        Swph 0x78208000;
    STRUCTURE_ANY [ANY_LIST STRUCTURE]: St1 0x0c000000 Ld1 0x0c400000;
    STRUCTURE_LANES [LIST2 STRUCTURE]: St2 0x0c008000 Ld2 0x0c408000;
    STRUCTURE_LANES [LIST3 STRUCTURE]: St3 0x0c004000 Ld3 0x0c404000;
    STRUCTURE_LANES [LIST4 STRUCTURE]: St4 0x0c000000 Ld4 0x0c400000;
    STRUCTURE_ANY [LIST1 STRUCTURE]: Ld1r 0x0d40c000;
    ONE_LANE [LANES1 STRUCTURE]: St1 0x0d000000 Ld1 0x0d400000;
    STRUCTURE_ANY [LIST2 STRUCTURE]: Ld2r 0x0d60c000;
    ONE_LANE [LANES2 STRUCTURE]: St2 0x0d200000 Ld2 0x0d600000;
    STRUCTURE_ANY [LIST3 STRUCTURE]: Ld3r 0x0d40e000;
    ONE_LANE [LANES3 STRUCTURE]: St3 0x0d002000 Ld3 0x0d402000;
    STRUCTURE_ANY [LIST4 STRUCTURE]: Ld4r 0x0d60e000;
    ONE_LANE [LANES4 STRUCTURE]: St4 0x0d202000 Ld4 0x0d602000;

    SD [FD FN]: Fmov 0x1e204000 Fabs 0x1e20c000 Fneg 0x1e214000 Fsqrt 0x1e21c000 Frintn 0x1e244000 Frintp 0x1e24c000
        Frintm 0x1e254000 Frintz 0x1e25c000 Frinta 0x1e264000 Frintx 0x1e274000 Frinti 0x1e27c000;
    SD [FD FN FM]: Fmul 0x1e200800 Fdiv 0x1e201800 Fadd 0x1e202800 Fsub 0x1e203800 Fmax 0x1e204800 Fmin 0x1e205800
        Fmaxnm 0x1e206800 Fminnm 0x1e207800 Fnmul 0x1e208800;
    SD [FD FN FM FA]: Fmadd 0x1f000000 Fmsub 0x1f008000 Fnmadd 0x1f200000 Fnmsub 0x1f208000;
    SD [FN FM]: Fcmp 0x1e202000 Fcmpe 0x1e202010;
    SD [FN FLOAT_ZERO]: Fcmp 0x1e202008 Fcmpe 0x1e202018;
    SD [FN FM NZCV COND]: Fccmp 0x1e200400 Fccmpe 0x1e200410;
    SD [FD FN FM COND]: Fcsel 0x1e200c00;
    SD [FD FLOAT]: Fmov 0x1e201000;
    W [FD_WIDE FN]: Fcvt 0x1e22c000;
    W [FD FN_WIDE]: Fcvt 0x1e624000;
    SD [HD FN]: Fcvt 0x1e23c000;
    W [FD HN]: Fcvt 0x1ee24000;
    X [FD HN]: Fcvt 0x1ee2c000;
    W [RD FN]: Fmov 0x1e260000;
    W [FD RN]: Fmov 0x1e270000;
    X [RD FN]: Fmov 0x9e660000;
    X [FD RN]: Fmov 0x9e670000;
    X [RD TOP_N]: Fmov 0x9eae0000;
    X [TOP_D RN]: Fmov 0x9eaf0000;
    SD [WD FN]: Fcvtns 0x1e200000 Fcvtnu 0x1e210000 Fcvtas 0x1e240000 Fcvtau 0x1e250000 Fcvtps 0x1e280000
        Fcvtpu 0x1e290000 Fcvtms 0x1e300000 Fcvtmu 0x1e310000 Fcvtzs 0x1e380000 Fcvtzu 0x1e390000;
    SD [FD WN]: Scvtf 0x1e220000 Ucvtf 0x1e230000;
    SD [WD FN FRACTION_W]: Fcvtzs 0x1e180000 Fcvtzu 0x1e190000;
    SD [FD WN FRACTION_W]: Scvtf 0x1e020000 Ucvtf 0x1e030000;
    SD [XD FN]: Fcvtns 0x9e200000 Fcvtnu 0x9e210000 Fcvtas 0x9e240000 Fcvtau 0x9e250000 Fcvtps 0x9e280000
        Fcvtpu 0x9e290000 Fcvtms 0x9e300000 Fcvtmu 0x9e310000 Fcvtzs 0x9e380000 Fcvtzu 0x9e390000;
    SD [FD XN]: Scvtf 0x9e220000 Ucvtf 0x9e230000;
    SD [XD FN FRACTION_X]: Fcvtzs 0x9e180000 Fcvtzu 0x9e190000;
    SD [FD XN FRACTION_X]: Scvtf 0x9e020000 Ucvtf 0x9e030000;

    BYTES ALIAS [VD VN_TWICE]: Mov 0x0ea01c00;
    ANY_BITS ENCODE_ONLY [VD VN_TWICE]: Mov 0x0ea01c00;
    IMM5_ANY ALIAS [LANE_D RN]: Mov 0x4e001c00;
    IMM5_ANY [LANE_D RN]: Ins 0x4e001c00;
    IMM5_ANY ALIAS [LANE_D LANE4]: Mov 0x6e000400;
    IMM5_ANY [LANE_D LANE4]: Ins 0x6e000400;
    IMM5_ANY ALIAS [FD LANE_N]: Mov 0x5e000400;
    IMM5_ANY [FD LANE_N]: Dup 0x5e000400;
    IMM5_WHOLE ALIAS [RD LANE_N]: Mov 0x0e003c00;
    IMM5_UNSIGNED [RD LANE_N]: Umov 0x0e003c00;
    IMM5_BH [WD LANE_N]: Smov 0x0e002c00;
    IMM5_BHS [XD LANE_N]: Smov 0x4e002c00;
    IMM5_VECTOR [VD LANE_N]: Dup 0x0e000400;
    IMM5_VECTOR [VD RN]: Dup 0x0e000c00;
    BYTES [VD BYTE LSL0]: Movi 0x0f00e400;
    WORDS [VD BYTE LSL8]: Movi 0x0f000400 Orr 0x0f001400 Mvni 0x2f000400 Bic 0x2f001400;
    HALVES [VD BYTE LSL0]: Movi 0x0f008400 Orr 0x0f009400 Mvni 0x2f008400 Bic 0x2f009400;
    HALVES [VD BYTE ONLY_LSL8]: Movi 0x0f00a400 Orr 0x0f00b400 Mvni 0x2f00a400 Bic 0x2f00b400;
    WORDS [VD BYTE MSL]: Movi 0x0f00c400 Mvni 0x2f00c400;
    X [FD BYTE_MASK]: Movi 0x2f00e400;
    X [FULL_D BYTE_MASK]: Movi 0x6f00e400;
    WORDS [VD SPLIT_FLOAT]: Fmov 0x0f00f400;
    X [FULL_D SPLIT_FLOAT]: Fmov 0x6f00f400;
    BYTES [VD VN VM BYTE_INDEX]: Ext 0x2e000000;
    BYTES [VD TABLE VM]: Tbl 0x0e000000 Tbx 0x0e001000;
    BYTES [VD VN VM]: And 0x0e201c00 Bic 0x0e601c00 Orr 0x0ea01c00 Orn 0x0ee01c00 Eor 0x2e201c00 Bsl 0x2e601c00
        Bit 0x2ea01c00 Bif 0x2ee01c00 Pmul 0x2e209c00;
    BYTES ALIAS [VD VN]: Mvn 0x2e205800;
    BYTES [VD VN]: Not 0x2e205800 Rbit 0x2e605800 Cnt 0x0e205800 Rev16 0x0e201800;
    V_BHSD [VD VN VM]: Sqadd 0x0e200c00 Uqadd 0x2e200c00 Sqsub 0x0e202c00 Uqsub 0x2e202c00 Sqshl 0x0e204c00
        Uqshl 0x2e204c00 Sqrshl 0x0e205c00 Uqrshl 0x2e205c00 Cmgt 0x0e203400 Cmhi 0x2e203400 Cmge 0x0e203c00
        Cmhs 0x2e203c00 Sshl 0x0e204400 Ushl 0x2e204400 Srshl 0x0e205400 Urshl 0x2e205400 Add 0x0e208400 Sub 0x2e208400
        Cmtst 0x0e208c00 Cmeq 0x2e208c00 Addp 0x0e20bc00 Uzp1 0x0e001800 Trn1 0x0e002800 Zip1 0x0e003800
        Uzp2 0x0e005800 Trn2 0x0e006800 Zip2 0x0e007800;
    BHSD [FD FN FM]: Sqadd 0x5e200c00 Uqadd 0x7e200c00 Sqsub 0x5e202c00 Uqsub 0x7e202c00 Sqshl 0x5e204c00
        Uqshl 0x7e204c00 Sqrshl 0x5e205c00 Uqrshl 0x7e205c00;
    ONLY_D [FD FN FM]: Cmgt 0x5e203400 Cmhi 0x7e203400 Cmge 0x5e203c00 Cmhs 0x7e203c00 Sshl 0x5e204400 Ushl 0x7e204400
        Srshl 0x5e205400 Urshl 0x7e205400 Add 0x5e208400 Sub 0x7e208400 Cmtst 0x5e208c00 Cmeq 0x7e208c00;
    V_BHS [VD VN VM]: Shadd 0x0e200400 Uhadd 0x2e200400 Srhadd 0x0e201400 Urhadd 0x2e201400 Shsub 0x0e202400
        Uhsub 0x2e202400 Smax 0x0e206400 Umax 0x2e206400 Smin 0x0e206c00 Umin 0x2e206c00 Sabd 0x0e207400
        Uabd 0x2e207400 Saba 0x0e207c00 Uaba 0x2e207c00 Smaxp 0x0e20a400 Umaxp 0x2e20a400 Sminp 0x0e20ac00
        Uminp 0x2e20ac00 Mla 0x0e209400 Mls 0x2e209400 Mul 0x0e209c00;
    V_HS [VD VN VM]: Sqdmulh 0x0e20b400 Sqrdmulh 0x2e20b400;
    HS [FD FN FM]: Sqdmulh 0x5e20b400 Sqrdmulh 0x7e20b400;
    V_SD [VD VN VM]: Fmulx 0x0e20dc00 Fcmeq 0x0e20e400 Frecps 0x0e20fc00 Frsqrts 0x0ea0fc00 Fcmge 0x2e20e400
        Facge 0x2e20ec00 Fabd 0x2ea0d400 Fcmgt 0x2ea0e400 Facgt 0x2ea0ec00 Fmaxnm 0x0e20c400 Fmla 0x0e20cc00
        Fadd 0x0e20d400 Fmax 0x0e20f400 Fminnm 0x0ea0c400 Fmls 0x0ea0cc00 Fsub 0x0ea0d400 Fmin 0x0ea0f400
        Fmaxnmp 0x2e20c400 Faddp 0x2e20d400 Fmul 0x2e20dc00 Fmaxp 0x2e20f400 Fdiv 0x2e20fc00 Fminnmp 0x2ea0c400
        Fminp 0x2ea0f400;
    SD [FD FN FM]: Fmulx 0x5e20dc00 Fcmeq 0x5e20e400 Frecps 0x5e20fc00 Frsqrts 0x5ea0fc00 Fcmge 0x7e20e400
        Facge 0x7e20ec00 Fabd 0x7ea0d400 Fcmgt 0x7ea0e400 Facgt 0x7ea0ec00;
    V_BHSD [VD VN]: Suqadd 0x0e203800 Usqadd 0x2e203800 Sqabs 0x0e207800 Sqneg 0x2e207800 Abs 0x0e20b800 Neg 0x2e20b800;
    BHSD [FD FN]: Suqadd 0x5e203800 Usqadd 0x7e203800 Sqabs 0x5e207800 Sqneg 0x7e207800;
    ONLY_D [FD FN]: Abs 0x5e20b800 Neg 0x7e20b800;
    V_BHS [VD VN]: Rev64 0x0e200800 Cls 0x0e204800 Clz 0x2e204800;
    V_BH [VD VN]: Rev32 0x2e200800;
    WORDS [VD VN]: Urecpe 0x0ea1c800 Ursqrte 0x2ea1c800;
    V_BHS [VD_WIDE VN]: Saddlp 0x0e202800 Uaddlp 0x2e202800 Sadalp 0x0e206800 Uadalp 0x2e206800;
    V_BHSD [VD VN ZERO]: Cmgt 0x0e208800 Cmge 0x2e208800 Cmeq 0x0e209800 Cmle 0x2e209800 Cmlt 0x0e20a800;
    ONLY_D [FD FN ZERO]: Cmgt 0x5e208800 Cmge 0x7e208800 Cmeq 0x5e209800 Cmle 0x7e209800 Cmlt 0x5e20a800;
    V_SD [VD VN FLOAT_ZERO]: Fcmgt 0x0ea0c800 Fcmge 0x2ea0c800 Fcmeq 0x0ea0d800 Fcmle 0x2ea0d800 Fcmlt 0x0ea0e800;
    SD [FD FN FLOAT_ZERO]: Fcmgt 0x5ea0c800 Fcmge 0x7ea0c800 Fcmeq 0x5ea0d800 Fcmle 0x7ea0d800 Fcmlt 0x5ea0e800;
    V_SD [VD VN]: Fcvtns 0x0e21a800 Fcvtnu 0x2e21a800 Fcvtms 0x0e21b800 Fcvtmu 0x2e21b800 Fcvtas 0x0e21c800
        Fcvtau 0x2e21c800 Scvtf 0x0e21d800 Ucvtf 0x2e21d800 Fcvtps 0x0ea1a800 Fcvtpu 0x2ea1a800 Fcvtzs 0x0ea1b800
        Fcvtzu 0x2ea1b800 Frecpe 0x0ea1d800 Frsqrte 0x2ea1d800 Frintn 0x0e218800 Frintm 0x0e219800 Frintp 0x0ea18800
        Frintz 0x0ea19800 Frinta 0x2e218800 Frintx 0x2e219800 Frinti 0x2ea19800 Fabs 0x0ea0f800 Fneg 0x2ea0f800
        Fsqrt 0x2ea1f800;
    SD [FD FN]: Fcvtns 0x5e21a800 Fcvtnu 0x7e21a800 Fcvtms 0x5e21b800 Fcvtmu 0x7e21b800 Fcvtas 0x5e21c800
        Fcvtau 0x7e21c800 Scvtf 0x5e21d800 Ucvtf 0x7e21d800 Fcvtps 0x5ea1a800 Fcvtpu 0x7ea1a800 Fcvtzs 0x5ea1b800
        Fcvtzu 0x7ea1b800 Frecpe 0x5ea1d800 Frsqrte 0x7ea1d800 Frecpx 0x5ea1f800;
    BHS_LOW [VD FULL_N_WIDE]: Xtn 0x0e212800 Sqxtun 0x2e212800 Sqxtn 0x0e214800 Uqxtn 0x2e214800;
    BHS_HIGH [VD FULL_N_WIDE]: Xtn2 0x0e212800 Sqxtun2 0x2e212800 Sqxtn2 0x0e214800 Uqxtn2 0x2e214800;
    BHS_LOW [FD FN_WIDE]: Sqxtun 0x7e212800 Sqxtn 0x5e214800 Uqxtn 0x7e214800;
    H_LOW [VD FULL_N_WIDE]: Fcvtn 0x0e216800;
    H_HIGH [VD FULL_N_WIDE]: Fcvtn2 0x0e216800;
    S_LOW [VD FULL_N_WIDE]: Fcvtn 0x0e616800 Fcvtxn 0x2e616800;
    S_HIGH [VD FULL_N_WIDE]: Fcvtn2 0x0e616800 Fcvtxn2 0x2e616800;
    W [FD FN_WIDE]: Fcvtxn 0x7e616800;
    H_LOW [FULL_D_WIDE VN]: Fcvtl 0x0e217800;
    H_HIGH [FULL_D_WIDE VN]: Fcvtl2 0x0e217800;
    S_LOW [FULL_D_WIDE VN]: Fcvtl 0x0e617800;
    S_HIGH [FULL_D_WIDE VN]: Fcvtl2 0x0e617800;
    BHS_LOW [FULL_D_WIDE VN LANE_WIDTH]: Shll 0x2e213800;
    BHS_HIGH [FULL_D_WIDE VN LANE_WIDTH]: Shll2 0x2e213800;
    ACROSS [FD VN]: Addv 0x0e31b800 Smaxv 0x0e30a800 Umaxv 0x2e30a800 Sminv 0x0e31a800 Uminv 0x2e31a800;
    ACROSS [FD_WIDE VN]: Saddlv 0x0e303800 Uaddlv 0x2e303800;
    W [FD FULL_N]: Fmaxnmv 0x6e30c800 Fmaxv 0x6e30f800 Fminnmv 0x6eb0c800 Fminv 0x6eb0f800;
    X [FD TWO_LANES]: Addp 0x5ef1b800;
    SD [FD TWO_LANES]: Fmaxnmp 0x7e30c800 Faddp 0x7e30d800 Fmaxp 0x7e30f800 Fminnmp 0x7eb0c800 Fminp 0x7eb0f800;
    BHS_LOW [FULL_D_WIDE VN VM]: Saddl 0x0e200000 Uaddl 0x2e200000 Ssubl 0x0e202000 Usubl 0x2e202000 Sabal 0x0e205000
        Uabal 0x2e205000 Sabdl 0x0e207000 Uabdl 0x2e207000 Smlal 0x0e208000 Umlal 0x2e208000 Smlsl 0x0e20a000
        Umlsl 0x2e20a000 Smull 0x0e20c000 Umull 0x2e20c000;
    BHS_HIGH [FULL_D_WIDE VN VM]: Saddl2 0x0e200000 Uaddl2 0x2e200000 Ssubl2 0x0e202000 Usubl2 0x2e202000
        Sabal2 0x0e205000 Uabal2 0x2e205000 Sabdl2 0x0e207000 Uabdl2 0x2e207000 Smlal2 0x0e208000 Umlal2 0x2e208000
        Smlsl2 0x0e20a000 Umlsl2 0x2e20a000 Smull2 0x0e20c000 Umull2 0x2e20c000;
    BD_LOW [FULL_D_WIDE VN VM]: Pmull 0x0e20e000;
    BD_HIGH [FULL_D_WIDE VN VM]: Pmull2 0x0e20e000;
    HS_LOW [FULL_D_WIDE VN VM]: Sqdmlal 0x0e209000 Sqdmlsl 0x0e20b000 Sqdmull 0x0e20d000;
    HS_HIGH [FULL_D_WIDE VN VM]: Sqdmlal2 0x0e209000 Sqdmlsl2 0x0e20b000 Sqdmull2 0x0e20d000;
    HS [FD_WIDE FN FM]: Sqdmlal 0x5e209000 Sqdmlsl 0x5e20b000 Sqdmull 0x5e20d000;
    BHS_LOW [FULL_D_WIDE FULL_N_WIDE VM]: Saddw 0x0e201000 Uaddw 0x2e201000 Ssubw 0x0e203000 Usubw 0x2e203000;
    BHS_HIGH [FULL_D_WIDE FULL_N_WIDE VM]: Saddw2 0x0e201000 Uaddw2 0x2e201000 Ssubw2 0x0e203000 Usubw2 0x2e203000;
    BHS_LOW [VD FULL_N_WIDE FULL_M_WIDE]: Addhn 0x0e204000 Raddhn 0x2e204000 Subhn 0x0e206000 Rsubhn 0x2e206000;
    BHS_HIGH [VD FULL_N_WIDE FULL_M_WIDE]: Addhn2 0x0e204000 Raddhn2 0x2e204000 Subhn2 0x0e206000 Rsubhn2 0x2e206000;
    V_HS [VD VN LANE_M]: Mla 0x2f000000 Mls 0x2f004000 Mul 0x0f008000 Sqdmulh 0x0f00c000 Sqrdmulh 0x0f00d000;
    HS [FD FN LANE_M]: Sqdmulh 0x5f00c000 Sqrdmulh 0x5f00d000;
    HS_LOW [FULL_D_WIDE VN LANE_M]: Smlal 0x0f002000 Umlal 0x2f002000 Smlsl 0x0f006000 Umlsl 0x2f006000
        Smull 0x0f00a000 Umull 0x2f00a000 Sqdmlal 0x0f003000 Sqdmlsl 0x0f007000 Sqdmull 0x0f00b000;
    HS_HIGH [FULL_D_WIDE VN LANE_M]: Smlal2 0x0f002000 Umlal2 0x2f002000 Smlsl2 0x0f006000 Umlsl2 0x2f006000
        Smull2 0x0f00a000 Umull2 0x2f00a000 Sqdmlal2 0x0f003000 Sqdmlsl2 0x0f007000 Sqdmull2 0x0f00b000;
    HS [FD_WIDE FN LANE_M]: Sqdmlal 0x5f003000 Sqdmlsl 0x5f007000 Sqdmull 0x5f00b000;
    V_SD [VD VN LANE_M]: Fmla 0x0f801000 Fmls 0x0f805000 Fmul 0x0f809000 Fmulx 0x2f809000;
    SD [FD FN LANE_M]: Fmla 0x5f801000 Fmls 0x5f805000 Fmul 0x5f809000 Fmulx 0x7f809000;
    IMMH_VECTOR [VD VN LANE_RIGHT]: Sshr 0x0f000400 Ushr 0x2f000400 Ssra 0x0f001400 Usra 0x2f001400 Srshr 0x0f002400
        Urshr 0x2f002400 Srsra 0x0f003400 Ursra 0x2f003400 Sri 0x2f004400;
    IMMH_D [FD FN LANE_RIGHT]: Sshr 0x5f000400 Ushr 0x7f000400 Ssra 0x5f001400 Usra 0x7f001400 Srshr 0x5f002400
        Urshr 0x7f002400 Srsra 0x5f003400 Ursra 0x7f003400 Sri 0x7f004400;
    IMMH_VECTOR [VD VN LANE_LEFT]: Shl 0x0f005400 Sli 0x2f005400 Sqshlu 0x2f006400 Sqshl 0x0f007400 Uqshl 0x2f007400;
    IMMH_D [FD FN LANE_LEFT]: Shl 0x5f005400 Sli 0x7f005400;
    IMMH_ANY [FD FN LANE_LEFT]: Sqshlu 0x7f006400 Sqshl 0x5f007400 Uqshl 0x7f007400;
    IMMH_FLOATS [VD VN LANE_RIGHT]: Scvtf 0x0f00e400 Ucvtf 0x2f00e400 Fcvtzs 0x0f00fc00 Fcvtzu 0x2f00fc00;
    IMMH_SD [FD FN LANE_RIGHT]: Scvtf 0x5f00e400 Ucvtf 0x7f00e400 Fcvtzs 0x5f00fc00 Fcvtzu 0x7f00fc00;
    IMMH_LOW [VD FULL_N_WIDE LANE_RIGHT]: Shrn 0x0f008400 Rshrn 0x0f008c00 Sqshrun 0x2f008400 Sqrshrun 0x2f008c00
        Sqshrn 0x0f009400 Uqshrn 0x2f009400 Sqrshrn 0x0f009c00 Uqrshrn 0x2f009c00;
    IMMH_HIGH [VD FULL_N_WIDE LANE_RIGHT]: Shrn2 0x0f008400 Rshrn2 0x0f008c00 Sqshrun2 0x2f008400 Sqrshrun2 0x2f008c00
        Sqshrn2 0x0f009400 Uqshrn2 0x2f009400 Sqrshrn2 0x0f009c00 Uqrshrn2 0x2f009c00;
    IMMH_LOW [FD FN_WIDE LANE_RIGHT]: Sqshrun 0x7f008400 Sqrshrun 0x7f008c00 Sqshrn 0x5f009400 Uqshrn 0x7f009400
        Sqrshrn 0x5f009c00 Uqrshrn 0x7f009c00;
    IMMH_LOW ALIAS [FULL_D_WIDE VN]: Sxtl 0x0f00a400 Uxtl 0x2f00a400;
    IMMH_HIGH ALIAS [FULL_D_WIDE VN]: Sxtl2 0x0f00a400 Uxtl2 0x2f00a400;
    IMMH_LOW [FULL_D_WIDE VN LANE_LEFT]: Sshll 0x0f00a400 Ushll 0x2f00a400;
    IMMH_HIGH [FULL_D_WIDE VN LANE_LEFT]: Sshll2 0x0f00a400 Ushll2 0x2f00a400;
}
