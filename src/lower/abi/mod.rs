//! The calling conventions. One classifier for each target serves calls, definitions and `va_arg`.

mod aarch64;
mod x86_64;

use smallvec::SmallVec;
use tabcc_ir::{self as ir, Place};
use tabcc_parse::{Type, Types};
use tabcc_platform::Target;

pub(crate) const VECTOR_REGISTERS: u8 = 8;

pub(crate) fn integer_registers(target: Target) -> u8 {
    if target == Target::X86_64 { 6 } else { 8 }
}

/// The bytes of a value that travel in one register.
#[derive(Clone, Copy)]
pub(crate) struct Piece {
    pub offset: u32,
    pub size: u32,
    pub ty: ir::Type,
}

impl Piece {
    fn integer(offset: u32, size: u32) -> Piece {
        Piece { offset, size, ty: if size <= 4 { ir::Type::I32 } else { ir::Type::I64 } }
    }
}

pub(crate) type Pieces = SmallVec<Piece, 4>;

/// How a type travels, whichever registers are left.
pub(crate) enum Class {
    /// All in registers if there are enough, and otherwise all on the stack. An empty struct has no pieces.
    Registers(Pieces),
    /// An argument is copied to the stack, and a result goes where a hidden argument points.
    Memory,
    /// An argument is copied, and the copy's address is passed. A result goes where x8 points.
    Reference,
}

pub(crate) fn classify(types: &Types, ty: Type, is_result: bool) -> Class {
    match types.target {
        _ if types.is_void(ty) => Class::Registers(Pieces::new()),
        Target::X86_64 => x86_64::classify(types, ty, is_result),
        Target::Aarch64 => aarch64::classify(types, ty),
    }
}

/// The alignment of an argument on the stack.
pub(crate) fn stack_alignment(types: &Types, ty: Type) -> u32 {
    match types.target {
        Target::X86_64 => types.natural_alignment(ty).max(8),
        Target::Aarch64 => aarch64::argument_alignment(types, ty).clamp(8, 16),
    }
}

/// Where one argument goes.
pub(crate) enum Passing {
    /// A scalar, whole.
    Direct(ir::Argument),
    Pieces(SmallVec<(Piece, Place), 4>),
    /// `Place::StackCopy`.
    Copied(Place),
    Reference(Place),
}

impl Passing {
    pub fn add_to(&self, arguments: &mut SmallVec<ir::Argument, 4>) {
        match *self {
            Passing::Direct(argument) => arguments.push(argument),
            Passing::Pieces(ref pieces) => {
                arguments.extend(pieces.iter().map(|&(piece, place)| ir::Argument { ty: piece.ty, place }))
            }
            Passing::Copied(place) | Passing::Reference(place) => {
                arguments.push(ir::Argument { ty: ir::Type::I64, place })
            }
        }
    }
}

/// The registers and stack that the arguments so far have taken.
#[derive(Clone, Copy, Default)]
pub(crate) struct Allocator {
    pub integers: u8,
    pub vectors: u8,
    pub stack: u32,
    /// The largest among those on the stack.
    pub alignment: u32,
}

impl Allocator {
    fn on_stack(&mut self, size: u32, alignment: u32) -> u32 {
        self.alignment = self.alignment.max(alignment);
        let offset = self.stack.next_multiple_of(alignment);
        self.stack = offset.saturating_add(size.next_multiple_of(8));
        offset
    }

    /// The next register of the kind that holds a type.
    pub fn register(&mut self, ty: ir::Type) -> Place {
        let count = if ty.is_integer() { &mut self.integers } else { &mut self.vectors };
        let number = std::mem::replace(count, *count + 1);
        match ty {
            ir::Type::F80 => Place::X87(number),
            _ if ty.is_integer() => Place::Integer(number),
            _ => Place::Vector(number),
        }
    }

    #[inline]
    pub fn scalar(&mut self, target: Target, ty: ir::Type) -> Place {
        let has_room = if ty.is_integer() {
            self.integers < integer_registers(target)
        } else {
            ty != ir::Type::F80 && self.vectors < VECTOR_REGISTERS
        };
        if has_room { self.register(ty) } else { Place::Stack(self.on_stack(ty.size(), ty.size().max(8))) }
    }

    /// Places an argument that is not a scalar.
    pub fn aggregate(&mut self, types: &Types, ty: Type) -> Passing {
        let (target, alignment) = (types.target, stack_alignment(types, ty));
        match classify(types, ty, false) {
            Class::Reference => return Passing::Reference(self.scalar(target, ir::Type::I64)),
            Class::Memory => {}
            Class::Registers(pieces) => {
                let (integers, vectors) = count_registers(&pieces);
                if target == Target::Aarch64 && integers == 2 && alignment == 16 {
                    self.integers = self.integers.next_multiple_of(2);
                }
                if self.integers + integers <= integer_registers(target) && self.vectors + vectors <= VECTOR_REGISTERS {
                    return Passing::Pieces(pieces.into_iter().map(|piece| (piece, self.register(piece.ty))).collect());
                }
                // On AArch64, once an argument has gone to the stack, later ones of its kind do too.
                if target == Target::Aarch64 {
                    *(if integers > 0 { &mut self.integers } else { &mut self.vectors }) = 8;
                }
            }
        }
        let size = types.size(ty) as u32;
        Passing::Copied(Place::StackCopy { offset: self.on_stack(size, alignment), size })
    }
}

/// How many integer and vector registers some pieces take.
pub(crate) fn count_registers(pieces: &[Piece]) -> (u8, u8) {
    let integers = pieces.iter().filter(|piece| piece.ty.is_integer()).count();
    (integers as u8, (pieces.len() - integers) as u8)
}
