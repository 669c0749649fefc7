//! Rewrites code so that some registers live in the frame.

use crate::lir::{Address, Code, EXTENDED, Inst, Op, Operand, Reg, RegInfo};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tabcc_ir::{BinaryOp, Stored, Table, Type};
use tabcc_isa::x86::Mnemonic;
use tabcc_platform::Target;

#[derive(Clone, Copy)]
enum Home {
    Register,
    Frame(Stored, Address),
    /// Made again at each use, from this recipe.
    Constant(u32),
}

pub fn spill(code: &mut Code, spilled: &[Reg], target: Target) {
    let mut homes = Table::filled(code.registers.len(), Home::Register);
    for &reg in spilled {
        let RegInfo { ty, recipe, .. } = code.registers[reg];
        homes[reg] =
            recipe.map_or_else(|| Home::Frame(Stored::of(ty), Address::slot(code.new_slot(ty.size()))), Home::Constant);
    }
    let home = |reg: Reg| homes.get(reg.0 as usize).copied().unwrap_or(Home::Register);
    // The last result, if it was spilled, with the register that it is still in.
    let mut fresh = None;
    for mut inst in std::mem::take(&mut code.instructions).into_iter().filter(|inst| inst.op != Op::Nop) {
        if let (Some((spilled, carrier)), Op::Binary(_)) = (fresh.take(), inst.op) {
            inst.for_each_use(|reg, _| *reg = if *reg == spilled { carrier } else { *reg });
        }
        let loc = inst.loc;
        let fetch = |code: &Code, dst: Reg, from: Home| match from {
            Home::Frame(stored, address) => Inst { loc, ..Inst::load(stored, dst, address) },
            Home::Constant(recipe) => Inst { dst, loc, ..code.recipes[recipe as usize] },
            Home::Register => unreachable!(),
        };
        match (inst.op, inst.a, home(inst.dst)) {
            (_, _, Home::Constant(_)) => continue,
            (Op::X87Pop(_), _, Home::Frame(_, address)) => {
                inst = Inst { loc, ..Inst::x87(Mnemonic::Fstp, EXTENDED, address) }
            }
            (Op::X87Push(_), Operand::Reg(source), _) if !matches!(home(source), Home::Register) => {
                inst = Inst { loc, ..Inst::x87(Mnemonic::Fld, EXTENDED, fetch(code, source, home(source)).address) };
            }
            (Op::Move, Operand::Reg(_) | Operand::Imm(0), Home::Frame(stored, address)) if stored != Stored::V128 => {
                let stored = if inst.a == Operand::Imm(0) { Stored::integer(stored.size()) } else { stored };
                inst = Inst { loc, ..Inst::store(stored, address, inst.a) };
            }
            (Op::Move, Operand::Reg(source), Home::Register) if !matches!(home(source), Home::Register) => {
                inst = fetch(code, inst.dst, home(source));
            }
            _ if target == Target::X86_64 && inst.address == Address::NONE => use_in_place(&mut inst, home),
            _ => {}
        }

        let mut carriers = SmallVec::<(Reg, Reg), 4>::new();
        let mut carrier = |code: &mut Code, reg: Reg, is_read: bool| {
            carriers.iter().find(|known| known.0 == reg).map(|known| known.1).unwrap_or_else(|| {
                let carrier = code.registers.add(RegInfo { recipe: None, is_temporary: true, ..code.registers[reg] });
                if is_read {
                    code.instructions.push(fetch(code, carrier, home(reg)));
                }
                carriers.push((reg, carrier));
                carrier
            })
        };
        inst.for_each_use(|reg, _| {
            if !matches!(home(*reg), Home::Register) {
                *reg = carrier(code, *reg, true);
            }
        });
        let result = home(inst.dst);
        if let Home::Frame(..) = result {
            let spilled = inst.dst;
            inst.dst = carrier(code, spilled, false);
            fresh = Some((spilled, inst.dst));
        }
        code.instructions.push(inst);
        if let Home::Frame(stored, address) = result {
            code.instructions.push(Inst { loc, ..Inst::store(stored, address, inst.dst) });
        }
    }
}

/// Lets an x86-64 instruction work on a spilled operand where it lies.
fn use_in_place(inst: &mut Inst, home: impl Fn(Reg) -> Home) {
    use BinaryOp::*;
    let in_frame = |operand| match operand {
        Operand::Reg(reg) => match home(reg) {
            Home::Frame(stored, address) => Some((stored, address)),
            _ => None,
        },
        _ => None,
    };
    match (inst.op, in_frame(inst.a), in_frame(inst.b)) {
        (Op::Binary(op @ (Add | Subtract | And | Or | Xor)), Some((stored, address)), _)
            if inst.a == inst.dst.into() && inst.ty.is_integer() && stored.ty() == inst.ty =>
        {
            *inst = Inst { op: Op::Update(op, stored), dst: Reg::NONE, a: Operand::None, address, ..*inst };
        }
        (Op::Binary(op), _, Some((_, address))) if !op.is_shift() => {
            (inst.b, inst.address) = (Operand::Memory, address)
        }
        (Op::Wide(_) | Op::Branch(..) | Op::Set(_) | Op::Select(_), _, Some((_, address))) => {
            (inst.b, inst.address) = (Operand::Memory, address);
        }
        (Op::Branch(test, ..) | Op::Set(test) | Op::Select(test), Some((_, address)), _)
            if test.stored.ty().is_integer() =>
        {
            (inst.a, inst.address) = (Operand::Memory, address);
        }
        _ => {}
    }
}

/// Stores each register before its call and loads it afterwards.
pub fn save_around_calls(code: &mut Code, mut saves: Vec<(u32, Reg)>) {
    saves.sort_unstable();
    let mut slots = FxHashMap::default();
    let mut saves = saves.into_iter().peekable();
    for (index, inst) in (0..).zip(std::mem::take(&mut code.instructions)) {
        let mut restores = SmallVec::<Inst, 2>::new();
        while let Some((_, reg)) = saves.next_if(|save| save.0 == index) {
            let ty: Type = code.registers[reg].ty;
            let address = Address::slot(*slots.entry(reg).or_insert_with(|| code.new_slot(ty.size())));
            code.instructions.push(Inst::store(Stored::of(ty), address, reg));
            restores.push(Inst::load(Stored::of(ty), reg, address));
        }
        code.instructions.push(inst);
        code.instructions.extend(restores);
    }
}
