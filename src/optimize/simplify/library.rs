//! Calls to C library functions that a few instructions can replace.

use super::Simplifier;
use tabcc_ir::*;

/// Longer blocks are left to the library.
const LONGEST_BLOCK: i64 = 128;

impl Simplifier<'_> {
    /// Replaces the call with its result, if it can, and says whether it did.
    pub(super) fn library_call(&mut self, value: Value, call: CallId) -> bool {
        let result = self.unit.library_name(self.function, call).and_then(|name| self.evaluate(name, call));
        result.inspect(|&result| self.replacements.set(value, result)).is_some()
    }

    fn literal_length(&self, string: Value) -> Option<u32> {
        let Op::Address(symbol, start) = self.function.op(string) else { return None };
        let mut letters =
            (0..LONGEST_BLOCK).map_while(|index| self.unit.constant_at(symbol, start + index, Stored::U8));
        letters.position(|letter| letter == Op::Constant(0)).map(|length| length as u32)
    }

    fn evaluate(&mut self, name: &str, call: CallId) -> Option<Value> {
        use Type::*;
        let Call { arguments, signature, .. } = &self.function.calls[call];
        let types: smallvec::SmallVec<Type, 4> =
            signature.results.iter().chain(&signature.parameters).map(|argument| argument.ty).take(5).collect();
        let arguments = arguments.clone();
        let length = arguments
            .get(2)
            .and_then(|&length| self.function.integer(length))
            .filter(|length| (0..=LONGEST_BLOCK).contains(length));
        let (&first, is_one_result) = (arguments.first()?, signature.results.len() == 1);
        let op = match (name, &types[..], length) {
            _ if !is_one_result => return None,
            ("sqrt", [F64, F64], _) | ("sqrtf", [F32, F32], _) => {
                return Some(self.unary(UnaryOp::SquareRoot, types[0], first));
            }
            ("fabs", [F64, F64], _) | ("fabsf", [F32, F32], _) => {
                return Some(self.unary(UnaryOp::Absolute, types[0], first));
            }
            ("pow", [F64, F64, F64], _) | ("powf", [F32, F32, F32], _) => {
                let is_square =
                    matches!(self.function.op(arguments[1]), Op::Constant(bits) if fold::float(types[0], bits) == 2.0);
                return is_square.then(|| self.binary(BinaryOp::Multiply, first, first));
            }
            ("abs", [I32, I32], _) | ("labs" | "llabs", [I64, I64], _) => {
                let zero = self.constant(types[0], 0);
                let (condition, then) =
                    (self.compare(Condition::Less, first, zero), self.unary(UnaryOp::Negate, types[0], first));
                return Some(self.number(Op::Select { condition, then, otherwise: first }, types[0], None));
            }
            ("strlen", [I64, I64], _) => return Some(self.constant(I64, self.literal_length(first)?.into())),
            ("strcpy", [I64, I64, I64], _) => Op::Copy {
                to: first,
                from: arguments[1],
                size: self.literal_length(arguments[1])? + 1,
                volatile: false,
            },
            // A copy of one register's worth loads before it stores, so its ends may overlap.
            ("memcpy", [I64, I64, I64, I64], Some(size))
            | ("memmove", [I64, I64, I64, I64], Some(size @ (1 | 2 | 4 | 8))) => {
                Op::Copy { to: first, from: arguments[1], size: size as u32, volatile: false }
            }
            ("memset", [I64, I64, I32, I64], Some(size)) if self.function.integer(arguments[1]) == Some(0) => {
                Op::Clear { to: first, size: size as u32 }
            }
            _ => return None,
        };
        self.perform(op, Void);
        self.exposed = true;
        Some(first)
    }
}
