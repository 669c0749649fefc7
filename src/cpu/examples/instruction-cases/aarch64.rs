//! The AArch64 cases.

use super::*;
use tabcc_isa::aarch64::{Inst, Mnemonic, Operand, Reg, Writeback, decode};

/// Loads `state`, through `sp`, and afterwards stores it with each of the fourteen conditions.
const WRAPPER: &str = r"
.macro each_register action
  .set place, 0
  .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30
    \action x\n, [sp, 512 + 8 * \n]
    \action q\n, [sp, 16 * \n]
  .endr
  \action q31, [sp, 496]
.endm
.macro each_saved action
  \action x19, x20, [sp]; \action x21, x22, [sp, 16]; \action x23, x24, [sp, 32]; \action x25, x26, [sp, 48]
  \action x27, x28, [sp, 64]; \action x29, x30, [sp, 80]
  \action d8, d9, [sp, 96]; \action d10, d11, [sp, 112]; \action d12, d13, [sp, 128]; \action d14, d15, [sp, 144]
.endm
.macro before
  sub sp, sp, 160
  each_saved stp
  adrp x0, host_stack; mov x1, sp; str x1, [x0, :lo12:host_stack]
  adrp x0, state; add sp, x0, :lo12:state
  ldr x0, [sp, 768]; msr nzcv, x0
  ldr x0, [sp, 776]; msr fpcr, x0
  ldr x0, [sp, 784]; msr fpsr, x0
  clrex
  each_register ldr
.endm
.macro after
  each_register str
  .set place, 792
  .irp cond, eq,ne,cs,cc,mi,pl,vs,vc,hi,ls,ge,lt,gt,le
    cset w0, \cond; strb w0, [sp, place]
    .set place, place + 1
  .endr
  mrs x0, nzcv; str x0, [sp, 768]
  mrs x0, fpsr; str x0, [sp, 784]
  adrp x0, host_stack; ldr x0, [x0, :lo12:host_stack]; mov sp, x0
  each_saved ldp
  add sp, sp, 160
  ret
.endm";

fn describe(inst: &Inst) -> Option<Case> {
    use Mnemonic::*;
    let (mnemonic, name) = (inst.mnemonic, inst.mnemonic.name());
    let general = |operand: &Operand| match *operand {
        Operand::Reg(register) if register.is_general() => vec![register.number],
        Operand::Pair(register) => vec![register.number, register.number + 1],
        _ => Vec::new(),
    };
    let registers: Vec<u8> = inst.operands.iter().flat_map(general).collect();
    // Control flow is tested by whole programs, and every case reads and writes the system registers.
    let is_system = (B as u16..=Ic as u16).contains(&(mnemonic as u16)) && !matches!(mnemonic, Nop | Clrex | Dmb | Isb);
    let needs_crypto = matches!(inst.operands[0], Operand::Vector(_, arrangement) if arrangement.lane_bytes == 16);
    if is_system || needs_crypto || registers.contains(&Reg::SP.number) {
        return None;
    }
    let Some(&Operand::Mem(memory)) = inst.operands.iter().find(|operand| matches!(operand, Operand::Mem(_))) else {
        return (!name.starts_with("ld")).then(Case::default);
    };
    let (base, index) = (memory.base.number, memory.index.map(|index| index.number));
    let is_atomic = mnemonic as u16 >= Cas as u16 || (Ldxr as u16..=Stlrh as u16).contains(&(mnemonic as u16));
    // The architecture leaves open what these do when registers coincide.
    let coincide = registers.contains(&base) && (memory.writeback != Writeback::None || is_atomic);
    let repeats =
        (1..3).any(|at| inst.operands[..at].contains(&inst.operands[at]) && inst.operands[at] != Operand::None);
    let status_is_stored = name.starts_with("st") && is_atomic && registers[1..].contains(&registers[0]);
    (memory.base != Reg::SP && index != Some(base) && !coincide && !repeats && !status_is_stored).then(|| Case {
        pointers: 1 << base,
        small: index.map_or(0, |index| 1 << index),
        displacement: if memory.writeback == Writeback::Post { 0 } else { memory.offset.addend },
        options: if is_atomic { ALIGNED } else { 0 },
        ..Case::default()
    })
}

pub fn find(forms: &mut Forms, random: &mut Random) -> &'static str {
    for high in 0..1 << 22 {
        let word = high << 10 | random.next() as u32 & 0x3ff;
        let Some(inst) = decode(word, 0) else { continue };
        let Some(case) = describe(&inst) else { continue };
        let kind = |operand: Operand| match operand {
            Operand::Reg(register) => 1 + register.bank as u64,
            Operand::Vector(_, shape) => 16 + u64::from(shape.bytes() + shape.lane_bytes),
            Operand::List { count, arrangement, .. } => {
                64 + u64::from(32 * count + arrangement.bytes() + arrangement.lane_bytes)
            }
            Operand::Lane { lane_bytes, .. } | Operand::LaneList { lane_bytes, .. } => 256 + u64::from(lane_bytes),
            Operand::Shift(shift, _) => 300 + shift as u64,
            Operand::Mem(memory) => {
                400 + memory.writeback as u64 + 4 * memory.index.map_or(0, |_| 1 + memory.extend as u64)
            }
            Operand::Imm(value) if matches!(inst.mnemonic, Mnemonic::Sbfm | Mnemonic::Bfm | Mnemonic::Ubfm) => {
                500 + [0, 7, 15, 31, 63].iter().position(|&edge| edge == value.addend).unwrap_or(5) as u64
            }
            Operand::Imm(_) => 510,
            _ => 0,
        };
        forms.offer(
            inst.mnemonic as u16,
            inst.operands.map(kind).into_iter().fold(0, |shape, part| shape << 16 | part),
            || Case { text: format!("{} {word:08x}", inst.mnemonic.name()), bytes: word.to_le_bytes().into(), ..case },
        );
    }
    WRAPPER
}
