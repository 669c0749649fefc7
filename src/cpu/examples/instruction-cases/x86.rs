//! The x86-64 cases.

use super::*;
use tabcc_isa::x86::{Inst, Mnemonic, Operand, Prefix, Reg, RegClass, Segment, decode};

/// Loads `state`, and afterwards stores it with each of the sixteen conditions.
const WRAPPER: &str = r"
.macro each_register action
  .set place, 512
  .irp name, rax,rcx,rdx,rbx,rsp,rbp,rsi,rdi,r8,r9,r10,r11,r12,r13,r14,r15
    \action \name
    .set place, place + 8
  .endr
.endm
.macro load_one name; mov state+place(%rip), %\name; .endm
.macro store_one name; mov %\name, state+place(%rip); .endm
.macro before
  .irp name, rbx,rbp,r12,r13,r14,r15; push %\name; .endr
  mov %rsp, host_stack(%rip)
  fxrstor state(%rip)
  push state+768(%rip); popf
  each_register load_one
.endm
.macro after
  .set place, 792
  .irp cond, o,no,b,ae,e,ne,be,a,s,ns,p,np,l,ge,le,g
    set\cond state+place(%rip)
    .set place, place + 1
  .endr
  each_register store_one
  mov host_stack(%rip), %rsp
  pushf; pop state+768(%rip)
  fxsave state(%rip)
  fninit; cld
  .irp name, r15,r14,r13,r12,rbp,rbx; pop %\name; .endr
  ret
.endm";

const CARRY: u32 = 1;
const PARITY: u32 = 4;
const AUXILIARY: u32 = 0x10;
const ZERO: u32 = 0x40;
const SIGN: u32 = 0x80;
const OVERFLOW: u32 = 0x800;

/// Control flow is tested by whole programs. The rest answer differently on each machine, or are not supported.
fn is_left_out(inst: &Inst) -> bool {
    use Mnemonic::*;
    let uses_segment =
        inst.operands.iter().any(|operand| matches!(operand, Operand::Reg(Reg { class: RegClass::Segment, .. })));
    uses_segment
        || matches!(inst.mnemonic, Call | Ret | Jmp | J | Jrcxz | Loop | Loope | Loopne | Syscall | Int | Popf | Cpuid | Rdtsc | Rdtscp)
        || matches!(inst.mnemonic, Xgetbv | Xsave | Xrstor | Xsavec | Rdrand | Rdseed | Incssp | Fbld | Fbstp)
        // Every case runs these.
        || matches!(inst.mnemonic, Fxsave | Fxrstor | Fxsave64 | Fxrstor64)
        // Random contents would unmask exceptions.
        || matches!(inst.mnemonic, Ldmxcsr | Fldenv | Frstor | Fldcw)
        || (inst.mnemonic == Enter && inst.operands[1] != Operand::imm(0))
        || (inst.size == 2 && matches!((inst.mnemonic, inst.operands[2]), (Shld | Shrd, Operand::Imm(count)) if count.addend & 31 > 16))
}

fn undefined_flags(inst: &Inst) -> u32 {
    use Mnemonic::*;
    let by_one = inst.operands[1] == Operand::imm(1);
    match inst.mnemonic {
        And | Or | Xor | Test => AUXILIARY,
        Shl | Shr | Sar | Shld | Shrd => {
            AUXILIARY | if by_one { 0 } else { OVERFLOW | if inst.size < 4 { CARRY } else { 0 } }
        }
        Rol | Ror | Rcl | Rcr if !by_one => OVERFLOW,
        Mul | Imul => PARITY | AUXILIARY | ZERO | SIGN,
        Div | Idiv => !0,
        Bt | Bts | Btr | Btc | Lzcnt | Tzcnt => PARITY | AUXILIARY | SIGN | OVERFLOW,
        Bsf | Bsr => !ZERO,
        Andn | Blsi | Blsmsk | Blsr | Bzhi => PARITY | AUXILIARY,
        Bextr => PARITY | AUXILIARY | SIGN,
        _ => 0,
    }
}

fn describe(inst: &Inst) -> Option<Case> {
    use Mnemonic::*;
    let mut case = Case { undefined_flags: undefined_flags(inst), ..Case::default() };
    let bit = |register: Reg| 1 << register.number;
    for operand in inst.operands {
        match operand {
            Operand::Mem(memory) if inst.mnemonic != Lea => {
                let base = memory
                    .base
                    .filter(|base| base.class == RegClass::Qword && Some(*base) != memory.index && *base != Reg::RSP)?;
                (memory.segment == Segment::None).then_some(())?;
                (case.pointers, case.small) = (bit(base), memory.index.map_or(0, bit));
                case.displacement = memory.displacement.addend;
            }
            Operand::Reg(register) if matches!(inst.mnemonic, Bt | Bts | Btr | Btc) && case.pointers != 0 => {
                case.small |= bit(register)
            }
            _ => {}
        }
    }
    match inst.mnemonic {
        Movs | Cmps | Stos | Lods | Scas | Maskmovdqu => {
            (case.pointers, case.small) = (bit(Reg::RSI) | bit(Reg::RDI), bit(Reg::RCX))
        }
        Xlat => (case.pointers, case.small) = (bit(Reg::RBX), bit(Reg::RAX)),
        Leave => case.pointers = bit(Reg::RBP),
        Shld | Shrd if inst.size == 2 => case.small |= bit(Reg::RCX),
        Fcom | Fcomp | Fcompp | Ficom | Ficomp | Fucom | Fucomp | Fucompp | Ftst | Fxam => {
            case.options = SETS_X87_CONDITIONS
        }
        Fprem | Fprem1 => case.options = SETS_X87_CONDITIONS | MODERATE,
        F2xm1 | Fyl2x | Fyl2xp1 | Fptan | Fpatan | Fsin | Fcos | Fsincos => case.options = MODERATE | APPROXIMATE,
        Rcpps | Rcpss | Rsqrtps | Rsqrtss => case.options = APPROXIMATE,
        Fnstenv | Fnsave => case.options = SAVES_ENVIRONMENT,
        _ => {}
    }
    let reads_stack_offset =
        inst.mnemonic == Enter && !matches!(inst.operands[0], Operand::Imm(size) if size.addend < 256);
    (case.pointers & case.small == 0 && case.small & bit(Reg::RSP) == 0 && !reads_stack_offset).then_some(case)
}

pub fn find(forms: &mut Forms, random: &mut Random) -> &'static str {
    const PREFIXES: [&[u8]; 7] = [&[], &[], &[0x66], &[0xf2], &[0xf3], &[0x66, 0xf3], &[0xf0]];
    const MAPS: [&[u8]; 6] = [&[], &[], &[0x0f], &[0x0f], &[0x0f, 0x38], &[0x0f, 0x3a]];
    for _ in 0..3_000_000 {
        let [prefix, rex, map, opcode, sparse, ..] = random.next().to_le_bytes();
        let prefix = PREFIXES[usize::from(prefix) % PREFIXES.len()];
        let mut rest = [random.next(), random.next()].map(u64::to_le_bytes).concat();
        rest[2..].iter_mut().filter(|_| sparse < 100).for_each(|byte| *byte &= 7 * (sparse & 1));
        let vex = [0xc4, rex & 0xe0 | 2 | map >> 7, sparse & !4, 0xf0 | opcode & 7];
        let legacy =
            [&[0x40 | rex & 15][..usize::from(rex >> 7)], MAPS[usize::from(map) % MAPS.len()], &[opcode]].concat();
        let bytes = [prefix, if map % 32 == 1 { &vex } else { &legacy }, &rest].concat();
        let Ok(decoded) = decode(&bytes, 0) else { continue };
        let inst = decoded.inst;
        let is_string =
            matches!(inst.mnemonic, Mnemonic::Movs | Mnemonic::Cmps | Mnemonic::Stos | Mnemonic::Lods | Mnemonic::Scas);
        let has_idle_prefix = (0..prefix.len())
            .any(|at| decode(&[&bytes[..at], &bytes[at + 1..]].concat(), 0).is_ok_and(|other| other.inst == inst));
        let starts_oddly = legacy.len() <= 2
            && !legacy.contains(&0x0f)
            && matches!(opcode, 0x26 | 0x2e | 0x36 | 0x3e | 0x40..=0x4f | 0x64..=0x67 | 0xf0 | 0xf2 | 0xf3);
        // The decoder is lenient about an unused VEX register, and about REX.W on a string comparison.
        let is_lenient = (inst.mnemonic == Mnemonic::Rorx && vex[2] & 0x78 != 0x78)
            || (inst.mnemonic.name().starts_with("pcmpestr") && rex & 0x88 == 0x88);
        if is_left_out(&inst)
            || is_lenient
            || has_idle_prefix
            || starts_oddly
            || !(is_string || matches!(inst.prefix, Prefix::None | Prefix::Lock))
        {
            continue;
        }
        let Some(case) = describe(&inst) else { continue };
        let kind = |operand: Operand| match operand {
            Operand::Reg(register) => 1 + register.class as u64,
            Operand::Mem(memory) => 16 + u64::from(memory.size),
            Operand::Imm(value) => 40 + u64::from(value.addend == 1) + 2 * u64::from(value.addend.unsigned_abs() < 16),
            _ => 0,
        };
        let repeated = if is_string { inst.prefix as u64 } else { u64::from(inst.operands[0] == inst.operands[1]) };
        let parts = inst.operands.map(kind).into_iter().chain([inst.size.into(), inst.cond as u64, repeated]);
        forms.offer(inst.mnemonic as u16, parts.fold(0, |shape, part| shape << 8 | part), || {
            let bytes = bytes[..decoded.length.into()].to_vec();
            Case { text: format!("{} {bytes:02x?}", inst.mnemonic.name()), bytes, ..case }
        });
    }
    WRAPPER
}
