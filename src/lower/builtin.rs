//! `ExprKind::Builtin`.

use crate::memory::Place;
use crate::{Lowering, Rvalue};
use smallvec::SmallVec;
use tabcc_ir::BinaryOp::{Add, And, Multiply, Or, ShiftRightUnsigned, Subtract};
use tabcc_ir::{self as ir, Condition, FrameValue, Op, Stored, UnaryOp, Value};
use tabcc_parse::{Builtin, ExprId, Format, Kind, Type};

impl Lowering<'_> {
    pub(crate) fn builtin(&mut self, builtin: Builtin, operands: &[ExprId], id: ExprId) -> Rvalue {
        let (tree, ty) = (self.tree, self.tree[id].ty);
        let arguments: SmallVec<(Rvalue, Type), 3> =
            operands.iter().map(|&operand| (self.value(operand), tree[operand].ty.unqualified())).collect();
        let value = |index: usize| arguments[index].0.single();
        self.code.loc = tree[id].loc;
        match builtin {
            Builtin::Expect(_) => return arguments[0].0,
            Builtin::IsConstant => {
                return Rvalue::Scalar(self.code.unary(UnaryOp::IsConstant, ir::Type::I32, value(0)));
            }
            Builtin::Alloca => {
                let size = self.convert(arguments[0].0, arguments[0].1, Type::UNSIGNED_LONG).single();
                return Rvalue::Scalar(self.allocate_variable(None, size, 16));
            }
            Builtin::VaStart => self.start_list(value(0)),
            Builtin::VaArg => return self.next_argument(value(0), ty),
            Builtin::VaCopy => self.copy(value(0), value(1), self.types.size(self.types.va_list), false),
            Builtin::Trap => _ = self.code.push(Op::Trap, ir::Type::Void),
            Builtin::Unreachable => {
                if self.checks(crate::Sanitizers::UNREACHABLE) {
                    self.check_unreachable();
                }
                self.code.push(Op::Unreachable, ir::Type::Void);
            }
            Builtin::FrameAddress | Builtin::ReturnAddress => {
                let own = self.code.push(Op::Frame(FrameValue::FrameAddress), ir::Type::I64);
                let frame = (0..tree.integer(operands[0]).unwrap_or(0))
                    .fold(own, |frame, _| self.code.load(Stored::I64, frame));
                return if builtin == Builtin::FrameAddress {
                    Rvalue::Scalar(frame)
                } else {
                    self.load_part(frame, 8, ty)
                };
            }
            Builtin::CountLeadingZeros | Builtin::CountTrailingZeros | Builtin::CountOnes => {
                let count = match builtin {
                    Builtin::CountOnes => self.count_ones(value(0)),
                    Builtin::CountLeadingZeros => {
                        self.code.unary(UnaryOp::LeadingZeros, self.code.ty(value(0)), value(0))
                    }
                    _ => self.code.unary(UnaryOp::TrailingZeros, self.code.ty(value(0)), value(0)),
                };
                return Rvalue::Scalar(self.resize(count, false, ir::Type::I32));
            }
            Builtin::SwapBytes => {
                let swapped = self.code.unary(UnaryOp::ByteSwap, self.code.ty(value(0)), value(0));
                return Rvalue::Scalar(self.with_constant(
                    ShiftRightUnsigned,
                    swapped,
                    if self.types.size(ty) == 2 { 16 } else { 0 },
                ));
            }
            Builtin::Overflow(op) => {
                let target = self.types.pointee(arguments[2].1).unwrap_or(Type::INT);
                let (result, overflows) = self.checked(op, [arguments[0], arguments[1]], target);
                self.store(Place::new(value(2), target), result);
                return Rvalue::Scalar(overflows);
            }
            Builtin::Absolute => return self.absolute(arguments[0].0, ty),
            Builtin::SignBit => {
                let sign = self.sign_of(arguments[0].0, arguments[0].1);
                return Rvalue::Scalar(self.compare_with_zero(Condition::NotEqual, sign));
            }
            Builtin::CopySign => {
                let wanted = self.sign_of(arguments[1].0, ty);
                return self.change_sign_word(arguments[0].0, ty, &mut |this, word, sign| {
                    let magnitude = this.with_constant(And, word, !sign);
                    this.code.binary(Or, magnitude, wanted)
                });
            }
            Builtin::AtomicLoad => return self.atomic_load(value(0), ty),
            Builtin::AtomicStore => self.atomic_store(value(0), arguments[1].1, arguments[1].0),
            Builtin::AtomicUpdate(op) => return self.atomic_update(op, value(0), arguments[1].0, ty),
            Builtin::AtomicCompareExchange => {
                return Rvalue::Scalar(self.compare_exchange(value(0), value(1), arguments[2].0, arguments[2].1));
            }
            Builtin::AtomicFence(hardware) => _ = self.code.push(Op::Fence { hardware }, ir::Type::Void),
        }
        Rvalue::None
    }

    fn absolute(&mut self, value: Rvalue, ty: Type) -> Rvalue {
        let register = self.register_type(ty);
        if register == ir::Type::V128 {
            return self.change_sign_word(value, ty, &mut |this, word, sign| this.with_constant(And, word, !sign));
        }
        let value = value.single();
        Rvalue::Scalar(if self.types.is_integer(ty) {
            let is_negative = self.compare_with_zero(Condition::Less, value);
            let negated = self.code.unary(UnaryOp::Negate, register, value);
            self.code.select(is_negative, negated, value)
        } else {
            self.code.unary(UnaryOp::Absolute, register, value)
        })
    }

    /// Adds bits in pairs, then nibbles, then bytes. Neither baseline processor counts them in an integer register.
    fn count_ones(&mut self, value: Value) -> Value {
        let every_byte = |byte: u8| i64::from_le_bytes([byte; 8]);
        let odd = self.with_constant(ShiftRightUnsigned, value, 1);
        let odd = self.with_constant(And, odd, every_byte(0x55));
        let pairs = self.code.binary(Subtract, value, odd);
        let upper = self.with_constant(ShiftRightUnsigned, pairs, 2);
        let [lower, upper] = [pairs, upper].map(|half| self.with_constant(And, half, every_byte(0x33)));
        let nibbles = self.code.binary(Add, lower, upper);
        let upper = self.with_constant(ShiftRightUnsigned, nibbles, 4);
        let bytes = self.code.binary(Add, nibbles, upper);
        let bytes = self.with_constant(And, bytes, every_byte(0x0f));
        let total = self.with_constant(Multiply, bytes, every_byte(1));
        self.with_constant(ShiftRightUnsigned, total, i64::from(self.code.ty(value).size()) * 8 - 8)
    }

    /// The integer that holds a floating type's sign: its type, its offset and the sign's mask in it.
    fn sign_word(&self, ty: Type) -> (Type, i64, i64) {
        match self.types.kind(ty) {
            Kind::Float(Format::Single) => (Type::INT, 0, i32::MIN.into()),
            Kind::Float(Format::Extended) => (Type::UNSIGNED_SHORT, 8, 0x8000),
            Kind::Float(Format::Quad) => (Type::LONG, 8, i64::MIN),
            _ => (Type::LONG, 0, i64::MIN),
        }
    }

    /// The sign word with all but the sign cleared.
    fn sign_of(&mut self, value: Rvalue, ty: Type) -> Value {
        let (word_type, offset, sign) = self.sign_word(ty);
        let word = if offset == 0 {
            self.reinterpret(value, ty, word_type)
        } else {
            let whole = self.copy_of(value, ty);
            self.load_part(whole, offset, word_type)
        };
        self.with_constant(And, word.single(), sign)
    }

    /// Gives a number whose sign word is changed by a function of that word and the sign's mask.
    pub(crate) fn change_sign_word(
        &mut self,
        value: Rvalue,
        ty: Type,
        change: &mut dyn FnMut(&mut Self, Value, i64) -> Value,
    ) -> Rvalue {
        let (word_type, offset, sign) = self.sign_word(ty);
        if offset == 0 {
            let word = self.reinterpret(value, ty, word_type).single();
            let word = change(self, word, sign);
            return self.reinterpret(Rvalue::Scalar(word), word_type, ty);
        }
        let whole = self.copy_of(value, ty);
        let place = Place::raw(self.code.offset(whole, offset), word_type);
        let word = self.load(place).single();
        let word = change(self, word, sign);
        self.store(place, Rvalue::Scalar(word));
        self.load(Place::raw(whole, ty))
    }
}
