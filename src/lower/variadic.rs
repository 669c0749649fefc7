//! `va_start` and `va_arg`, on each ABI's `va_list`.

use crate::abi::{self, Class, Piece, VECTOR_REGISTERS};
use crate::memory::Place;
use crate::{Lowering, Rvalue};
use tabcc_ir::{self as ir, BinaryOp, Block, Condition, FrameValue, Op, Stored, Value};
use tabcc_parse::Type;

const INTEGER_SLOT: i64 = 8;
const VECTOR_SLOT: i64 = 16;

/// How a `va_list` tracks the saved registers of one kind: the next is at the pointer `base` plus the `int` `offset`.
#[derive(Clone, Copy)]
struct Bank {
    /// The positions of those two fields in the `va_list`.
    base: i64,
    offset: i64,
    slot: i64,
    /// The offset when all are used.
    end: i64,
}

impl Lowering<'_> {
    /// The integer and vector banks, and the position of the pointer to the next argument on the stack.
    fn list_layout(&self) -> ([Bank; 2], i64) {
        let bank = |base, offset, slot, end| Bank { base, offset, slot, end };
        if self.is_x86() {
            ([bank(16, 0, INTEGER_SLOT, 48), bank(16, 4, VECTOR_SLOT, 176)], 8)
        } else {
            ([bank(8, 24, INTEGER_SLOT, 0), bank(16, 28, VECTOR_SLOT, 0)], 0)
        }
    }

    fn read_field(&mut self, list: Value, position: i64, stored: Stored) -> Value {
        let address = self.code.offset(list, position);
        self.code.load(stored, address)
    }

    fn write_field(&mut self, list: Value, position: i64, value: Value) {
        let address = self.code.offset(list, position);
        self.code.store(Stored::of(self.code.ty(value)), address, value);
    }

    pub(crate) fn start_list(&mut self, list: Value) {
        let ((banks, stack_field), named) = (self.list_layout(), self.frame.named_arguments);
        let [incoming, saved] = [FrameValue::IncomingArguments, FrameValue::RegisterSaveArea]
            .map(|value| self.code.push(Op::Frame(value), ir::Type::I64));
        let next = self.code.offset(incoming, named.stack.into());
        self.write_field(list, stack_field, next);
        let mut area_end = 0;
        for (bank, (used, total)) in banks
            .into_iter()
            .zip([(named.integers, abi::integer_registers(self.types.target)), (named.vectors, VECTOR_REGISTERS)])
        {
            area_end += i64::from(total) * bank.slot;
            let (base, offset) = (
                self.code.offset(saved, area_end - bank.end),
                self.int(bank.end - i64::from(total - used) * bank.slot),
            );
            self.write_field(list, bank.base, base);
            self.write_field(list, bank.offset, offset);
        }
    }

    pub(crate) fn next_argument(&mut self, list: Value, ty: Type) -> Rvalue {
        let address = match abi::classify(self.types, ty, false) {
            Class::Reference => self.next_argument(list, Type::VOID_POINTER).single(),
            Class::Memory => self.next_on_stack(list, ty),
            Class::Registers(pieces) if pieces.is_empty() => self.temporary(ty),
            Class::Registers(pieces) => {
                let (on_stack, join) = (self.code.new_block(), self.code.new_block());
                let saved = self.next_in_registers(list, ty, &pieces, on_stack);
                let first = (self.code.block(), Rvalue::Scalar(saved));
                self.code.jump(join);
                self.code.enter(on_stack);
                let second = (on_stack, Rvalue::Scalar(self.next_on_stack(list, ty)));
                self.join(join, &[first, second], Type::VOID_POINTER).single()
            }
        };
        self.load(Place::raw(address, ty))
    }

    fn round_up(&mut self, value: Value, alignment: u32) -> Value {
        let raised = self.with_constant(BinaryOp::Add, value, i64::from(alignment) - 1);
        self.with_constant(BinaryOp::And, raised, -i64::from(alignment))
    }

    fn next_on_stack(&mut self, list: Value, ty: Type) -> Value {
        let (field, alignment) = (self.list_layout().1, abi::stack_alignment(self.types, ty));
        let next = self.read_field(list, field, Stored::I64);
        let address = if alignment > 8 { self.round_up(next, alignment) } else { next };
        let after = self.code.offset(address, self.types.size(ty).next_multiple_of(8) as i64);
        self.write_field(list, field, after);
        address
    }

    /// Gives the address of an argument that was passed in registers, or goes to `on_stack` if too few were left.
    fn next_in_registers(&mut self, list: Value, ty: Type, pieces: &[Piece], on_stack: Block) -> Value {
        let (banks, counts) = (self.list_layout().0, <[u8; 2]>::from(abi::count_registers(pieces)));
        let mut taken = Vec::new();
        for (index, bank) in banks.into_iter().enumerate().filter(|&(index, _)| counts[index] > 0) {
            let mut offset = self.read_field(list, bank.offset, Stored::I32);
            if !self.is_x86() && counts[0] == 2 && abi::stack_alignment(self.types, ty) == 16 {
                offset = self.round_up(offset, 16);
            }
            let (after, end) =
                (self.with_constant(BinaryOp::Add, offset, i64::from(counts[index]) * bank.slot), self.int(bank.end));
            // On AArch64 an argument that does not fit uses up the rest of its bank.
            if !self.is_x86() {
                self.write_field(list, bank.offset, after);
            }
            let (fits, next) = (self.code.compare(Condition::LessEqual, after, end), self.code.new_block());
            self.code.branch(fits, next, on_stack, None);
            self.code.enter(next);
            taken.push((index, offset, after));
        }
        let mut addresses = [list; 2];
        for (index, offset, after) in taken {
            if self.is_x86() {
                self.write_field(list, banks[index].offset, after);
            }
            let (base, offset) =
                (self.read_field(list, banks[index].base, Stored::I64), self.resize(offset, true, ir::Type::I64));
            addresses[index] = self.code.binary(BinaryOp::Add, base, offset);
        }
        if let [only @ Piece { offset: 0, .. }] = pieces {
            return addresses[usize::from(!only.ty.is_integer())];
        }
        let (whole, mut used) = (self.temporary(ty), [0; 2]);
        for &piece in pieces {
            let index = usize::from(!piece.ty.is_integer());
            let value = self.read_field(addresses[index], used[index], Stored::of(piece.ty));
            self.gather(whole, &mut std::iter::once((piece, value)));
            used[index] += banks[index].slot;
        }
        whole
    }
}
