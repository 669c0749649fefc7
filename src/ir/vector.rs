//! Operations on the lanes of a `V128`. Only the optimiser makes them.

/// The lane is an unsigned integer or a float. An operation that takes one operand has it twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VectorOp {
    Add,
    Subtract,
    /// On floats, and on integers of 2 or 4 bytes.
    Multiply,
    /// These two are on floats.
    Divide,
    SquareRoot,
    And,
    Or,
    Xor,
    /// These two are on signed integers of 2 or 4 bytes.
    Least,
    Greatest,
    /// A lane is all ones where the comparison holds. Integers are signed, and of at most 4 bytes.
    Equal,
    Greater,
    /// On floats.
    GreaterEqual,
    /// By a constant `I32`, on lanes of at least 2 bytes, and for `ShiftRight` of at most 4.
    ShiftLeft,
    ShiftRight,
    ShiftRightUnsigned,
    /// Takes lanes from each operand in turn, out of their low or their high halves.
    ZipLow,
    ZipHigh,
    /// Every other lane of the left operand, from the first, and then the same of the right.
    Evens,
    /// These three go between the lane's type and `I32`, or the other float. Two lanes of 4 bytes are in the low half.
    SignedToFloat,
    FloatToSigned,
    FloatToFloat,
    /// Fills a vector with a scalar of 4 or 8 bytes.
    Splat,
    /// Gives the first lane as an `I32` or an `I64`.
    First,
}

impl VectorOp {
    pub fn is_commutative(self) -> bool {
        use VectorOp::*;
        matches!(self, Add | Multiply | And | Or | Xor | Least | Greatest | Equal)
    }

    pub fn is_shift(self) -> bool {
        matches!(self, VectorOp::ShiftLeft | VectorOp::ShiftRight | VectorOp::ShiftRightUnsigned)
    }
}
