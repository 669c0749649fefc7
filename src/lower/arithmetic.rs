//! Arithmetic and comparison on values of any type.

use crate::convert::mode;
use crate::memory::Shape;
use crate::{Lowering, Rvalue};
use tabcc_ir::{self as ir, Condition, Stored, Value};
use tabcc_parse::{BinaryOp, Kind, Length, Type, UnaryOp};

pub(crate) fn condition(op: BinaryOp, is_signed: bool) -> Condition {
    let (signed, unsigned) = match op {
        BinaryOp::Less => (Condition::Less, Condition::Below),
        BinaryOp::Greater => (Condition::Greater, Condition::Above),
        BinaryOp::LessEqual => (Condition::LessEqual, Condition::BelowEqual),
        BinaryOp::GreaterEqual => (Condition::GreaterEqual, Condition::AboveEqual),
        BinaryOp::Equal => (Condition::Equal, Condition::Equal),
        _ => (Condition::NotEqual, Condition::NotEqual),
    };
    if is_signed { signed } else { unsigned }
}

#[inline]
pub(crate) fn instruction(op: BinaryOp, is_signed: bool) -> ir::BinaryOp {
    match op {
        BinaryOp::Add => ir::BinaryOp::Add,
        BinaryOp::Subtract => ir::BinaryOp::Subtract,
        BinaryOp::Multiply => ir::BinaryOp::Multiply,
        BinaryOp::Divide if is_signed => ir::BinaryOp::Divide,
        BinaryOp::Divide => ir::BinaryOp::DivideUnsigned,
        BinaryOp::Remainder if is_signed => ir::BinaryOp::Remainder,
        BinaryOp::Remainder => ir::BinaryOp::RemainderUnsigned,
        BinaryOp::ShiftLeft => ir::BinaryOp::ShiftLeft,
        BinaryOp::ShiftRight if is_signed => ir::BinaryOp::ShiftRight,
        BinaryOp::ShiftRight => ir::BinaryOp::ShiftRightUnsigned,
        BinaryOp::And => ir::BinaryOp::And,
        BinaryOp::Xor => ir::BinaryOp::Xor,
        _ => ir::BinaryOp::Or,
    }
}

/// How libgcc's routines name an operation.
fn routine_name(op: BinaryOp) -> &'static str {
    match op {
        BinaryOp::Add => "add",
        BinaryOp::Subtract => "sub",
        BinaryOp::Multiply => "mul",
        BinaryOp::Less => "lt",
        BinaryOp::Greater => "gt",
        BinaryOp::LessEqual => "le",
        BinaryOp::GreaterEqual => "ge",
        BinaryOp::Equal => "eq",
        BinaryOp::NotEqual => "ne",
        _ => "div",
    }
}

/// The real part of a number, and its imaginary part if it has one.
fn parts(value: Rvalue) -> (Rvalue, Option<Rvalue>) {
    (Rvalue::Scalar(value.single()), matches!(value, Rvalue::Pair(..)).then(|| Rvalue::Scalar(value.pair().1)))
}

impl Lowering<'_> {
    /// A `Binary` node. `operands` is the left operand's type and `ty` the result's.
    #[inline]
    pub(crate) fn binary(&mut self, op: BinaryOp, left: Rvalue, right: Rvalue, operands: Type, ty: Type) -> Rvalue {
        match self.types.kind(ty) {
            Kind::Vector(..) => self.vector_binary(op, left.single(), right.single(), operands, ty),
            _ if op.is_comparison() => Rvalue::Scalar(self.compare(op, left, right, operands)),
            Kind::Pointer(target) => {
                Rvalue::Scalar(self.advance(op == BinaryOp::Add, left.single(), right.single(), target))
            }
            _ => self.arithmetic(op, left, right, ty),
        }
    }

    /// The size of a type, which may be known only at run time.
    pub(crate) fn size(&mut self, ty: Type) -> Value {
        match self.types.kind(ty) {
            Kind::Array(element, length) if self.types.is_variable_length(ty) => {
                let count = match length {
                    Length::Variable(symbol) => {
                        let address = self.local(symbol);
                        self.code.load(Stored::I64, address)
                    }
                    Length::Fixed(count) => self.long(count as i64),
                    Length::Unknown => self.long(0),
                };
                let stride = self.size(element);
                self.code.binary(ir::BinaryOp::Multiply, count, stride)
            }
            _ => self.long(self.types.size(ty) as i64),
        }
    }

    /// Moves a pointer by a number of elements.
    pub(crate) fn advance(&mut self, is_forwards: bool, pointer: Value, count: Value, element: Type) -> Value {
        let stride = self.size(element);
        let bytes = self.code.arithmetic(ir::BinaryOp::Multiply, !self.options.wrap_signed, count, stride);
        match self.code.function.integer(bytes) {
            Some(bytes) if !is_forwards => self.code.offset(pointer, bytes.wrapping_neg()),
            _ => self.code.binary(if is_forwards { ir::BinaryOp::Add } else { ir::BinaryOp::Subtract }, pointer, bytes),
        }
    }

    pub(crate) fn difference(&mut self, left: Value, right: Value, element: Type) -> Value {
        let (bytes, stride) = (self.code.binary(ir::BinaryOp::Subtract, left, right), self.size(element));
        match self.code.function.integer(stride) {
            Some(stride) if stride.count_ones() <= 1 => {
                self.with_constant(ir::BinaryOp::ShiftRight, bytes, stride.max(1).ilog2().into())
            }
            _ => self.code.binary(ir::BinaryOp::Divide, bytes, stride),
        }
    }

    /// Any operator but a comparison, on numbers.
    pub(crate) fn arithmetic(&mut self, op: BinaryOp, left: Rvalue, right: Rvalue, ty: Type) -> Rvalue {
        match self.shape(ty) {
            Shape::Scalar(Stored::V128) => {
                self.call_routine(&format!("__{}tf3", routine_name(op)), &[(left, ty), (right, ty)], ty)
            }
            Shape::Scalar(Stored::F32 | Stored::F64 | Stored::F80) => {
                Rvalue::Scalar(self.code.binary(instruction(op, true), left.single(), right.single()))
            }
            Shape::Scalar(stored) => {
                let is_signed = self.types.is_signed(ty);
                let can_overflow = matches!(op, BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply);
                let no_wrap = is_signed && can_overflow && !self.options.wrap_signed && stored.size() >= 4;
                let result = self.code.arithmetic(instruction(op, is_signed), no_wrap, left.single(), right.single());
                self.extend(result, ty)
            }
            Shape::Complex(part) => self.complex_arithmetic(op, left, right, part, ty),
            _ => {
                let result = self.wide_arithmetic(op, left, right, self.types.is_signed(ty));
                self.wrap_bit_precise(result, ty)
            }
        }
    }

    /// Gives 0 or 1.
    pub(crate) fn compare(&mut self, op: BinaryOp, left: Rvalue, right: Rvalue, ty: Type) -> Value {
        match self.shape(ty) {
            Shape::Scalar(Stored::V128) => {
                let order =
                    self.call_routine(&format!("__{}tf2", routine_name(op)), &[(left, ty), (right, ty)], Type::INT);
                self.compare_with_zero(condition(op, true), order.single())
            }
            Shape::Scalar(stored) => self.code.compare(
                condition(op, !stored.ty().is_integer() || self.types.is_signed(ty)),
                left.single(),
                right.single(),
            ),
            Shape::Complex(part) => {
                let ((a, b), (c, d)) = (left.pair(), right.pair());
                let [real, imaginary] =
                    [(a, c), (b, d)].map(|(x, y)| self.compare(op, Rvalue::Scalar(x), Rvalue::Scalar(y), part));
                self.code.binary(
                    if op == BinaryOp::Equal { ir::BinaryOp::And } else { ir::BinaryOp::Or },
                    real,
                    imaginary,
                )
            }
            _ => self.wide_compare(op, left.pair(), right.pair(), self.types.is_signed(ty)),
        }
    }

    /// `-` and `~`.
    pub(crate) fn unary(&mut self, op: UnaryOp, operand: Rvalue, ty: Type) -> Rvalue {
        let instruction = if op == UnaryOp::Negate { ir::UnaryOp::Negate } else { ir::UnaryOp::Not };
        match (self.shape(ty), self.types.kind(ty)) {
            (Shape::Scalar(Stored::V128), _) => self.change_sign_word(operand, ty, &mut |this, word, sign| {
                this.with_constant(ir::BinaryOp::Xor, word, sign)
            }),
            (Shape::Scalar(stored), _) => {
                let result = self.code.unary(instruction, stored.ty(), operand.single());
                self.extend(result, ty)
            }
            (Shape::Complex(part), _) => {
                let (real, imaginary) = operand.pair();
                let real =
                    if op == UnaryOp::Negate { self.unary(op, Rvalue::Scalar(real), part).single() } else { real };
                Rvalue::Pair(real, self.unary(UnaryOp::Negate, Rvalue::Scalar(imaginary), part).single())
            }
            (_, Kind::Vector(element, _)) => self.build_vector(ty, &mut |this, offset| {
                let lane = this.load_part(operand.single(), offset, element);
                this.unary(op, lane, element)
            }),
            _ => {
                let minuend = self.integer_constant(if op == UnaryOp::Negate { 0 } else { -1 }, ty);
                self.arithmetic(BinaryOp::Subtract, minuend, operand, ty)
            }
        }
    }

    fn vector_binary(&mut self, op: BinaryOp, left: Value, right: Value, operands: Type, ty: Type) -> Rvalue {
        let (Kind::Vector(element, _), Kind::Vector(mask, _)) = (self.types.kind(operands), self.types.kind(ty)) else {
            return self.zero(ty);
        };
        self.build_vector(ty, &mut |this, offset| {
            let [a, b] = [left, right].map(|vector| this.load_part(vector, offset, element));
            if !op.is_comparison() {
                return this.arithmetic(op, a, b, element);
            }
            let truth = this.compare(op, a, b, element);
            let all_or_none = this.code.unary(ir::UnaryOp::Negate, ir::Type::I32, truth);
            this.convert(Rvalue::Scalar(all_or_none), Type::INT, mask)
        })
    }

    /// Either operand may be real, which has no imaginary part rather than a zero one (C23 annex G).
    fn complex_arithmetic(&mut self, op: BinaryOp, left: Rvalue, right: Rvalue, part: Type, ty: Type) -> Rvalue {
        use BinaryOp::{Divide, Multiply};
        let ((a, b), (c, d)) = (parts(left), parts(right));
        if let (Multiply | Divide, Some(b), Some(d), Kind::Float(format)) = (op, b, d, self.types.kind(part)) {
            let name = format!("__{}{}c3", routine_name(op), mode(format));
            let operands = [a, b, c, d].map(|operand| (operand, part));
            if op == Divide || self.code.ty(a.single()).size() > 8 {
                return self.call_routine(&name, &operands, ty);
            }
            // The routine gives the same product, unless both of its parts are NaN.
            let product = self.plain_complex_arithmetic(op, left, right, part);
            let is_number = self.code.compare(ir::Condition::Equal, product.single(), product.single());
            let (usually, rarely, after) = (self.code.block(), self.code.new_block(), self.code.new_block());
            self.code.branch(is_number, after, rarely, Some(true));
            self.code.enter(rarely);
            let mended = self.call_routine(&name, &operands, ty);
            let arms = [(usually, product), (self.code.block(), mended)];
            return self.join(after, &arms, ty);
        }
        self.plain_complex_arithmetic(op, left, right, part)
    }

    fn plain_complex_arithmetic(&mut self, op: BinaryOp, left: Rvalue, right: Rvalue, part: Type) -> Rvalue {
        use BinaryOp::{Add, Divide, Multiply, Subtract};
        let ((a, b), (c, d)) = (parts(left), parts(right));
        let negated = d.filter(|_| op == Subtract && b.is_none()).map(|d| self.unary(UnaryOp::Negate, d, part));
        let mut compute = |op, x, y| self.arithmetic(op, x, y, part);
        let (real, imaginary) = match (op, b, d) {
            (Add | Subtract, Some(b), Some(d)) => (compute(op, a, c), compute(op, b, d)),
            (Add | Subtract, ..) => (compute(op, a, c), negated.or(b).or(d).unwrap_or(a)),
            (Multiply, Some(b), Some(d)) => {
                let [ac, bd, bc, ad] = [(a, c), (b, d), (b, c), (a, d)].map(|(x, y)| compute(Multiply, x, y));
                (compute(Subtract, ac, bd), compute(Add, bc, ad))
            }
            (_, Some(b), Some(d)) => {
                let [ac, bd, bc, ad, cc, dd] =
                    [(a, c), (b, d), (b, c), (a, d), (c, c), (d, d)].map(|(x, y)| compute(Multiply, x, y));
                let (real, imaginary, norm) = (compute(Add, ac, bd), compute(Subtract, bc, ad), compute(Add, cc, dd));
                (compute(Divide, real, norm), compute(Divide, imaginary, norm))
            }
            _ => (compute(op, a, c), compute(op, b.unwrap_or(a), d.unwrap_or(c))),
        };
        Rvalue::Pair(real.single(), imaginary.single())
    }
}
