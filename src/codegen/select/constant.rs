//! Puts constants and fixed addresses in registers, ahead of a loop where that pays.

use super::Selector;
use crate::lir::{self, Address, Fixed, Inst, Operand, Origin, Reg, ThreadModel};
use tabcc_ir::*;
use tabcc_isa::aarch64::is_float_immediate;

impl Selector<'_, '_> {
    pub(super) fn constant_register(&mut self, value: Value) -> Reg {
        let Instruction { op, ty, .. } = self.function.instructions[value];
        let Some(recipe) = self.recipe(op, ty) else {
            let dst = self.code.new_register(ty);
            self.materialize(dst, value);
            return dst;
        };
        let Some(block) = self.hoisting_place() else { return self.compute(recipe) };
        *self.tables.hoisted.entry((block, op, ty)).or_insert_with(|| {
            let dst = self.code.new_register(ty);
            self.code.registers[dst].recipe = Some(self.code.recipes.len() as u32);
            self.code.recipes.push(recipe);
            self.tables.pending.entry(block).or_default().push(Inst { dst, ..recipe });
            dst
        })
    }

    /// The block before the outermost loop that seldom makes calls, if this block runs more often than that one.
    pub(super) fn hoisting_place(&self) -> Option<Block> {
        let heat = self.shape.heat.as_ref()?;
        let here = heat.frequency[self.block];
        let outermost =
            heat.loops.around(self.block).take_while(|&id| self.tables.loop_calls[id] < here / 2.0).last()?;
        let before = heat.dominator[heat.loops.loops[outermost].header];
        (here > 2.0 * heat.frequency[before] && self.tables.rank[before] < self.tables.rank[self.block])
            .then_some(before)
    }

    /// The one instruction that makes a floating value, where one will do.
    fn recipe(&mut self, op: Op, ty: Type) -> Option<Inst> {
        Some(match op {
            Op::Constant(bits)
                if ty.is_integer() || bits == 0 || !self.is_x86 && is_float_immediate(fold::float(ty, bits)) =>
            {
                Inst::moving(ty, Reg::NONE, Operand::Imm(bits))
            }
            Op::WideConstant(id) if self.function.wide_constants[id] == 0 && ty == Type::V128 => {
                Inst::moving(ty, Reg::NONE, Operand::Imm(0))
            }
            Op::Constant(_) | Op::WideConstant(_) => Inst::load(Stored::of(ty), Reg::NONE, self.pooled(op, ty)),
            Op::SlotAddress(slot, offset) => {
                Inst::load_address(Reg::NONE, Address::at(Origin::Slot(slot), offset as i32))
            }
            Op::Address(id, offset) => {
                let symbol = &self.module.symbols[id];
                let address = self.symbol_address(id, offset, 1);
                match self.output.is_near(symbol) {
                    true => Inst::load_address(Reg::NONE, address),
                    false if offset != 0 || symbol.kind == SymbolKind::ThreadLocal => return None,
                    false => Inst { address, ..Inst::new(lir::Op::LoadFromGot, Type::I64) },
                }
            }
            _ => unreachable!("only floating values have recipes"),
        })
    }

    pub(super) fn materialize(&mut self, dst: Reg, value: Value) {
        let Instruction { op, ty, .. } = self.function.instructions[value];
        if let Some(recipe) = self.recipe(op, ty) {
            return self.push(Inst { dst, ..recipe });
        }
        let Op::Address(id, offset) = op else { unreachable!() };
        let (symbol, address) = (&self.module.symbols[id], self.symbol_address(id, 0, 1));
        let model = match symbol.kind {
            SymbolKind::ThreadLocal if self.options.pic => Some(ThreadModel::Dynamic),
            SymbolKind::ThreadLocal if symbol.is_defined => Some(ThreadModel::LocalExec),
            SymbolKind::ThreadLocal => Some(ThreadModel::InitialExec),
            _ => None,
        };
        let inst = Inst { address, ..Inst::new(model.map_or(lir::Op::LoadFromGot, lir::Op::ThreadAddress), Type::I64) };
        let start = if model == Some(ThreadModel::Dynamic) {
            let result = Reg(0);
            self.code.has_calls = true;
            self.push_fixed(inst, Fixed { writes: result.bit(), ..Fixed::default() });
            self.compute(Inst::moving(Type::I64, Reg::NONE, result))
        } else {
            self.compute(inst)
        };
        match offset {
            0 => self.push(Inst::moving(Type::I64, dst, start)),
            _ => self.push(Inst::load_address(dst, Address { offset: offset as i32, ..Address::based(start) })),
        }
    }

    /// Whether making the value calls the loader, and so must not come among a call's register moves.
    pub(super) fn calls_loader(&self, value: Value) -> bool {
        matches!(self.function.op(value), Op::Address(id, _) if self.options.pic && self.module.symbols[id].kind == SymbolKind::ThreadLocal)
    }

    /// Where a floating-point constant lies in memory.
    pub(super) fn pooled(&mut self, op: Op, ty: Type) -> Address {
        let bits = match op {
            Op::Constant(bits) => u128::from(bits as u64),
            Op::WideConstant(id) => self.function.wide_constants[id],
            _ => unreachable!("only constants are pooled"),
        };
        self.pooled_bits(ty.size() as u8, bits)
    }

    pub(super) fn pooled_bits(&mut self, size: u8, bits: u128) -> Address {
        Address::at(Origin::Symbol { symbol: self.output.constant(size, bits), aligned: true }, 0)
    }

    pub(super) fn symbol_address(&mut self, id: SymbolId, offset: i64, access_size: u32) -> Address {
        let declared = &self.module.symbols[id];
        let aligned = access_size == 1
            || declared.is_defined && declared.align >= access_size && offset % i64::from(access_size) == 0;
        Address::at(Origin::Symbol { symbol: self.output.symbol(self.module, id), aligned }, offset as i32)
    }
}
