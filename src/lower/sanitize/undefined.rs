//! `-fsanitize=undefined`. Each check is one branch around a call, by which the emulator tells it from the program's own.

use super::Sanitizers;
use crate::expression::Purpose;
use crate::memory::Shape;
use crate::{Lowering, Rvalue};
use tabcc_ir::{self as ir, Condition, Stored, Value};
use tabcc_parse::{BinaryOp, ExprId, ExprKind, Kind, Length, SymbolId, Type};
use tabcc_source::Loc;

/// As the runtime has them.
const IS_FATAL: i64 = 0x100;
const OPERATOR: i64 = 0x10000;

/// A check, with what its message needs.
struct Check<'a> {
    kind: Sanitizers,
    operator: u8,
    loc: Loc,
    subject: &'a str,
    operands: [(Value, Type); 2],
}

impl Lowering<'_> {
    #[inline]
    pub(crate) fn checks(&self, kinds: Sanitizers) -> bool {
        self.options.sanitizers.has(kinds)
    }

    fn report_if(&mut self, has_failed: Value, Check { kind, operator, loc, subject, operands }: Check) {
        if !self.checks(kind) || self.code.function.integer(has_failed) == Some(0) {
            return;
        }
        let (failed, passed, outer) = (self.code.new_block(), self.code.new_block(), self.code.loc);
        self.code.loc = loc;
        self.code.branch(has_failed, failed, passed, Some(false));
        self.code.enter(failed);
        let position = self.sources.map.position(self.sources.map.expansion_site(loc));
        let place = position.map_or_else(String::new, |at| format!("{}:{}:{}", at.file, at.line, at.column));
        let is_fatal = self.options.fatal_sanitizers.has(kind) || kind == Sanitizers::UNREACHABLE;
        let problem =
            i64::from(kind.0.trailing_zeros()) + IS_FATAL * i64::from(is_fatal) + OPERATOR * i64::from(operator);
        let [a, b] = operands.map(|(value, ty)| self.convert(Rvalue::Scalar(value), ty, Type::LONG).single());
        let arguments = [self.long(problem), self.text(place), self.text(subject.into()), a, b];
        self.call_runtime("__sanitize_undefined", &arguments, Type::VOID);
        self.code.enter(passed);
        self.code.loc = outer;
    }

    fn quoted(&self, ty: Type) -> String {
        format!("'{}'", self.types.spell(ty.unqualified(), &self.sources.names))
    }

    /// Such as `'marks' (int[4])`.
    fn subject(&self, id: ExprId) -> String {
        let name = match self.tree[id].kind {
            ExprKind::Symbol(symbol) => self.tree[symbol].name,
            ExprKind::Member(_, field) => self.types.fields[field].name,
            _ => return format!("a value of type {}", self.quoted(self.tree[id].ty)),
        };
        format!("'{}' ({})", self.sources.names.text(name), self.types.spell(self.tree[id].ty, &self.sources.names))
    }

    fn compare_to(&mut self, condition: Condition, value: Value, constant: i64) -> Value {
        let constant = self.code.integer(self.code.ty(value), constant);
        self.code.compare(condition, value, constant)
    }

    /// The bits of a type that is an `int` or a `long`, signed or not. Narrower ones are promoted before they are used.
    fn width(&self, ty: Type) -> Option<i64> {
        let is_plain = self.types.is_integer(ty) && !self.is_bit_precise(ty);
        matches!(self.shape(ty), Shape::Scalar(Stored::I32 | Stored::I64) if is_plain)
            .then(|| 8 * self.types.size(ty) as i64)
    }

    #[inline(never)]
    pub(crate) fn check_binary(&mut self, op: BinaryOp, [(left, ty), (right, right_type)]: [(Rvalue, Type); 2]) {
        use ir::BinaryOp::{And, Xor};
        let (Some(width), Rvalue::Scalar(a), Rvalue::Scalar(b)) = (self.width(ty), left, right) else { return };
        let (subject, is_signed) = (&self.quoted(ty), self.types.is_signed(ty));
        let (operator, loc) = (op.spelling().as_bytes()[0], self.code.loc);
        let check = |kind| Check { kind, operator, loc, subject, operands: [(a, ty), (b, right_type)] };
        let can_overflow = is_signed && self.checks(Sanitizers::OVERFLOW);
        match op {
            BinaryOp::Add | BinaryOp::Subtract if can_overflow => {
                let result = self.code.binary(crate::arithmetic::instruction(op, true), a, b);
                let other = self.code.binary(Xor, if op == BinaryOp::Add { result } else { a }, b);
                let changed = self.code.binary(Xor, result, a);
                let both = self.code.binary(And, changed, other);
                let overflows = self.compare_to(Condition::Less, both, 0);
                self.report_if(overflows, check(Sanitizers::OVERFLOW));
            }
            BinaryOp::Multiply if can_overflow => {
                let (_, overflows) = self.checked(op, [(left, ty), (right, ty)], ty);
                self.report_if(overflows, check(Sanitizers::OVERFLOW));
            }
            BinaryOp::Divide | BinaryOp::Remainder => {
                let is_zero = self.compare_to(Condition::Equal, b, 0);
                self.report_if(is_zero, check(Sanitizers::DIVIDE_BY_ZERO));
                if can_overflow && self.code.function.integer(b).is_none_or(|divisor| divisor == -1) {
                    let [is_least, is_minus_one] = [(a, -1 << (width - 1)), (b, -1)]
                        .map(|(value, constant)| self.compare_to(Condition::Equal, value, constant));
                    let overflows = self.code.binary(And, is_least, is_minus_one);
                    self.report_if(overflows, check(Sanitizers::OVERFLOW));
                }
            }
            BinaryOp::ShiftLeft | BinaryOp::ShiftRight => self.check_shift(check(Sanitizers::SHIFT_BASE), op, width),
            _ => {}
        }
    }

    fn check_shift(&mut self, check: Check, op: BinaryOp, width: i64) {
        let [(value, ty), (count, count_type)] = check.operands;
        let is_bad = self.compare_to(Condition::AboveEqual, count, width);
        let operands = [(count, count_type), (self.long(width), Type::LONG)];
        self.report_if(is_bad, Check { kind: Sanitizers::SHIFT_EXPONENT, operands, ..check });
        if op == BinaryOp::ShiftLeft && self.types.is_signed(ty) && self.checks(Sanitizers::SHIFT_BASE) {
            let is_good = self.compare_to(Condition::Below, count, width);
            let count = self.convert(Rvalue::Scalar(count), count_type, ty).single();
            let count = self.with_constant(ir::BinaryOp::And, count, width - 1);
            let room = self.with_constant(ir::BinaryOp::Xor, count, width - 1);
            let lost = self.code.binary(ir::BinaryOp::ShiftRightUnsigned, value, room);
            let has_lost = self.compare_to(Condition::NotEqual, lost, 0);
            let overflows = self.code.binary(ir::BinaryOp::And, has_lost, is_good);
            self.report_if(overflows, check);
        }
    }

    #[inline(never)]
    pub(crate) fn check_negation(&mut self, operand: Rvalue, ty: Type, loc: Loc) {
        let Some(width) = self.width(ty).filter(|_| self.types.is_signed(ty)) else { return };
        let (operands, subject) = ([(operand.single(), ty); 2], &self.quoted(ty));
        let is_least = self.compare_to(Condition::Equal, operand.single(), -1 << (width - 1));
        self.report_if(is_least, Check { kind: Sanitizers::OVERFLOW, operator: 0, loc, subject, operands });
    }

    /// For a pointer that the expression `access` goes through.
    #[inline(never)]
    pub(crate) fn check_pointer(&mut self, pointer: ExprId, value: Value, access: ExprId) {
        let (ty, loc) = (self.tree[access].ty, self.tree[access].loc);
        if !self.types.is_complete(ty) || matches!(self.tree[pointer].kind, ExprKind::AddressOf(_) | ExprKind::Decay(_))
        {
            return;
        }
        let (subject, alignment) = (&self.subject(pointer), i64::from(self.types.alignment(ty)));
        let operands = [(value, Type::LONG), (self.long(alignment), Type::LONG)];
        let check = |kind| Check { kind, operator: 0, loc, subject, operands };
        let is_null = self.compare_to(Condition::Equal, value, 0);
        self.report_if(is_null, check(Sanitizers::NULL));
        if alignment > 1 {
            let excess = self.with_constant(ir::BinaryOp::And, value, alignment - 1);
            let is_misaligned = self.compare_to(Condition::NotEqual, excess, 0);
            self.report_if(is_misaligned, check(Sanitizers::ALIGNMENT));
        }
    }

    fn length_of(&mut self, ty: Type) -> Option<Value> {
        match self.types.kind(ty) {
            Kind::Array(_, Length::Fixed(count)) => Some(self.long(count as i64)),
            Kind::Array(_, Length::Variable(symbol)) => {
                let address = self.local(symbol);
                Some(self.code.load(Stored::I64, address))
            }
            _ => None,
        }
    }

    #[inline(never)]
    pub(crate) fn check_index(&mut self, array: ExprId, index: Value, purpose: Purpose, loc: Loc) {
        let Some(length) = self.length_of(self.tree[array].ty) else { return };
        // Before C99, a member of one element stood for a flexible one.
        let is_member = matches!(self.tree[array].kind, ExprKind::Member(..));
        if is_member && self.code.function.integer(length).is_some_and(|length| length <= 1) {
            return;
        }
        let beyond = if purpose == Purpose::Address { Condition::Above } else { Condition::AboveEqual };
        let (is_outside, subject) = (self.code.compare(beyond, index, length), &self.subject(array));
        let operands = [index, length].map(|value| (value, Type::LONG));
        self.report_if(is_outside, Check { kind: Sanitizers::BOUNDS, operator: 0, loc, subject, operands });
    }

    #[inline(never)]
    pub(crate) fn check_length(&mut self, array: SymbolId) {
        let tabcc_parse::Symbol { name, mut ty, loc, .. } = self.tree[array];
        let subject = &format!("'{}'", self.sources.names.text(name));
        while let (Some(length), Kind::Array(element, _)) = (self.length_of(ty), self.types.kind(ty)) {
            let (is_bad, operands) = (self.compare_to(Condition::LessEqual, length, 0), [(length, Type::LONG); 2]);
            self.report_if(is_bad, Check { kind: Sanitizers::ARRAY_LENGTH, operator: 0, loc, subject, operands });
            ty = element;
        }
    }

    #[inline(never)]
    pub(crate) fn check_unreachable(&mut self) {
        let (always, loc) = (self.int(1), self.code.loc);
        let operands = [(always, Type::INT); 2];
        self.report_if(always, Check { kind: Sanitizers::UNREACHABLE, operator: 0, loc, subject: "", operands });
    }
}
