//! Atomic accesses. Sizes that the processor cannot do at once go to the routines of the libatomic interface.

use crate::memory::Place;
use crate::{Lowering, Rvalue};
use tabcc_ir::{self as ir, Condition, Op, Stored, Value};
use tabcc_parse::{AtomicOp, BinaryOp, ExprId, ExprKind, Type, Types, UnaryOp};

const SEQUENTIALLY_CONSISTENT: i64 = 5;

impl Lowering<'_> {
    /// The unsigned integer as which a type is accessed, if it is lock-free.
    fn atomic_word(&self, ty: Type) -> Option<(Type, Stored)> {
        let size = self.types.size(ty);
        matches!(size, 1 | 2 | 4 | 8).then(|| (Types::integer_of_size(size, false), Stored::integer(size as u32)))
    }

    /// Calls a routine that takes the size, some addresses and some memory orders.
    fn locked(&mut self, name: &str, ty: Type, addresses: &[Value], orders: usize) -> Value {
        let (size, order) = (self.long(self.types.size(ty) as i64), self.long(SEQUENTIALLY_CONSISTENT));
        let values = [size].into_iter().chain(addresses.iter().copied()).chain(std::iter::repeat_n(order, orders));
        let arguments: Vec<_> = values.map(|value| (Rvalue::Scalar(value), Type::LONG)).collect();
        self.call_routine(name, &arguments, Type::BOOL).single()
    }

    pub(crate) fn atomic_load(&mut self, address: Value, ty: Type) -> Rvalue {
        if let Some((word, stored)) = self.atomic_word(ty) {
            let bits = self.code.push(Op::AtomicLoad { stored, address }, stored.ty());
            return self.reinterpret(Rvalue::Scalar(bits), word, ty);
        }
        let result = self.temporary(ty);
        self.locked("__atomic_load", ty, &[address, result], 1);
        self.load(Place::raw(result, ty))
    }

    pub(crate) fn atomic_store(&mut self, address: Value, ty: Type, value: Rvalue) {
        if let Some((word, stored)) = self.atomic_word(ty) {
            let value = self.reinterpret(value, ty, word).single();
            self.code.push(Op::AtomicStore { stored, address, value }, ir::Type::Void);
        } else {
            let source = self.in_memory(value, ty);
            self.locked("__atomic_store", ty, &[address, source], 1);
        }
    }

    /// Gives whether `new` was stored. If not, the value that was found replaces the one at `expected`.
    pub(crate) fn compare_exchange(&mut self, address: Value, expected: Value, new: Rvalue, ty: Type) -> Value {
        let Some((word, stored)) = self.atomic_word(ty) else {
            let source = self.in_memory(new, ty);
            return self.locked("__atomic_compare_exchange", ty, &[address, expected, source], 2);
        };
        let (new, wanted) = (self.reinterpret(new, ty, word).single(), self.code.load(stored, expected));
        let found = self.code.push(Op::CompareExchange { stored, address, expected: wanted, new }, stored.ty());
        let (is_stored, failed, end) =
            (self.code.compare(Condition::Equal, found, wanted), self.code.new_block(), self.code.new_block());
        self.code.branch(is_stored, end, failed, Some(true));
        self.code.enter(failed);
        self.code.store(stored, expected, found);
        self.code.enter(end);
        is_stored
    }

    /// Replaces a value with a function of it, trying until no other thread gets in between. Gives the old and the new.
    fn retry(
        &mut self,
        address: Value,
        ty: Type,
        compute: &mut dyn FnMut(&mut Self, Rvalue) -> Rvalue,
    ) -> (Rvalue, Rvalue) {
        let first = self.atomic_load(address, ty);
        let (expected, again, done) = (self.copy_of(first, ty), self.code.new_block(), self.code.new_block());
        self.code.enter(again);
        let old = self.load(Place::raw(expected, ty));
        let new = compute(self, old);
        let is_stored = self.compare_exchange(address, expected, new, ty);
        self.code.branch(is_stored, done, again, Some(true));
        self.code.enter(done);
        (old, new)
    }

    /// Gives the old value.
    pub(crate) fn atomic_update(&mut self, op: AtomicOp, address: Value, operand: Rvalue, ty: Type) -> Rvalue {
        if let (AtomicOp::Exchange | AtomicOp::Add | AtomicOp::Subtract, Some((word, stored))) =
            (op, self.atomic_word(ty))
        {
            let bits = self.reinterpret(operand, ty, word);
            let value = if op == AtomicOp::Subtract { self.unary(UnaryOp::Negate, bits, word) } else { bits }.single();
            let op = if op == AtomicOp::Exchange { ir::AtomicOp::Exchange } else { ir::AtomicOp::Add };
            let old = self.code.push(Op::AtomicUpdate { op, stored, address, value }, stored.ty());
            return self.reinterpret(Rvalue::Scalar(old), word, ty);
        }
        let mut compute = |this: &mut Self, old| match op {
            AtomicOp::Exchange => operand,
            AtomicOp::Add => this.arithmetic(BinaryOp::Add, old, operand, ty),
            AtomicOp::Subtract => this.arithmetic(BinaryOp::Subtract, old, operand, ty),
            AtomicOp::And => this.arithmetic(BinaryOp::And, old, operand, ty),
            AtomicOp::Or => this.arithmetic(BinaryOp::Or, old, operand, ty),
            AtomicOp::Xor => this.arithmetic(BinaryOp::Xor, old, operand, ty),
            AtomicOp::Nand => {
                let both = this.arithmetic(BinaryOp::And, old, operand, ty);
                this.unary(UnaryOp::Complement, both, ty)
            }
        };
        self.retry(address, ty, &mut compute).0
    }

    /// An `Update` of an `_Atomic` object. Gives the old and the new value.
    pub(crate) fn atomic_assignment(&mut self, place: Place, operand: Rvalue, result: ExprId) -> (Rvalue, Rvalue) {
        let (tree, ty) = (self.tree, place.ty.unqualified());
        let mut compute = |this: &mut Self, old| {
            this.update = (old, operand);
            this.value(result)
        };
        let operation = if let ExprKind::Convert(operation) = tree[result].kind { operation } else { result };
        let is_plain_integer = |ty| self.types.is_integer(ty) && !self.types.is_bool(ty) && !self.is_bit_precise(ty);
        if let ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Subtract), _, amount) = tree[operation].kind
            && is_plain_integer(ty)
            && is_plain_integer(tree[operation].ty)
        {
            self.update.1 = operand;
            let value = self.value(amount);
            let value = self.convert(value, tree[amount].ty, ty);
            let old = self.atomic_update(
                if op == BinaryOp::Add { AtomicOp::Add } else { AtomicOp::Subtract },
                place.address,
                value,
                ty,
            );
            let unsigned = Types::integer_of_size(self.types.size(ty), false);
            let new = self.arithmetic(op, old, value, unsigned);
            return (old, self.convert(new, unsigned, ty));
        }
        self.retry(place.address, ty, &mut compute)
    }
}
