//! Each target's registers, and the part that the calling convention gives them.

use crate::lir::{Reg, RegSet};
use tabcc_ir::{Place, Type};
use tabcc_platform::Target;

pub const RAX: Reg = Reg(0);
pub const RCX: Reg = Reg(1);
pub const RDX: Reg = Reg(2);
pub const RSP: Reg = Reg(4);
pub const RBP: Reg = Reg(5);
pub const R10: Reg = Reg(10);
pub const R11: Reg = Reg(11);
pub const XMM15: Reg = Reg::vector(15);
pub const X8: Reg = Reg(8);
pub const X17: Reg = Reg(17);

/// On x86-64, the x87's registers that hold values. Its other two are for the operands of one instruction.
pub const X87: [u8; 6] = [48, 49, 50, 51, 52, 53];

pub struct Machine {
    /// The registers that may be allocated, best first.
    integers: &'static [u8],
    vectors: &'static [u8],
    pub callee_saved: RegSet,
    pub arguments: &'static [u8],
    results: [u8; 2],
}

const X86_64: Machine = Machine {
    integers: &[0, 2, 1, 6, 7, 8, 9, 10, 11, 3, 5, 12, 13, 14, 15],
    vectors: &[32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47],
    callee_saved: 1 << 3 | 1 << 5 | 0xf << 12,
    arguments: &[7, 6, 2, 1, 8, 9],
    results: [0, 2],
};

/// x16 and x17 are kept for sequences that need a temporary, and x29 and x30 for the frame record.
const AARCH64: Machine = Machine {
    integers: &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28],
    vectors: &[
        32, 33, 34, 35, 36, 37, 38, 39, 48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 58, 59, 60, 61, 62, 63, 40, 41, 42, 43,
        44, 45, 46, 47,
    ],
    callee_saved: 0x3ff << 19 | 0xff << 40,
    arguments: &[0, 1, 2, 3, 4, 5, 6, 7],
    results: [0, 1],
};

impl Machine {
    pub fn of(target: Target) -> &'static Machine {
        match target {
            Target::X86_64 => &X86_64,
            Target::Aarch64 => &AARCH64,
        }
    }

    /// The first register for a type that is not in `taken`.
    #[inline]
    pub fn first_free(&self, ty: Type, taken: RegSet) -> Option<Reg> {
        let order = match ty {
            Type::I32 | Type::I64 => self.integers,
            Type::F80 => &X87,
            _ => self.vectors,
        };
        order.iter().map(|&number| Reg(number.into())).find(|reg| taken & reg.bit() == 0)
    }

    /// The registers in which a value survives a call. AArch64 saves only the low half of a vector register.
    pub fn preserved(&self, ty: Type) -> RegSet {
        if ty == Type::V128 { 0 } else { self.callee_saved }
    }

    pub fn argument(&self, place: Place) -> Option<Reg> {
        Self::register(self.arguments, place)
    }

    pub fn result(&self, place: Place) -> Option<Reg> {
        Self::register(&self.results, place)
    }

    fn register(integers: &[u8], place: Place) -> Option<Reg> {
        match place {
            Place::Integer(n) => Some(Reg(integers[n as usize].into())),
            Place::Vector(n) => Some(Reg::vector(n)),
            Place::ResultAddress => Some(X8),
            _ => None,
        }
    }
}
