//! Both ends of a call: moves arguments and results between C values and the places that `abi` gives them.

use crate::abi::{self, Allocator, Class, Passing, Piece};
use crate::memory::{Place, Shape};
use crate::{Lowering, Rvalue};
use smallvec::SmallVec;
use tabcc_ir::{self as ir, Op, Stored, Value};
use tabcc_parse::{Definition, ExprId, ExprKind, Flag, Function, Type};
use tabcc_source::Loc;

pub(crate) type Values = SmallVec<Value, 4>;

impl Lowering<'_> {
    #[inline]
    fn place_argument(&self, allocator: &mut Allocator, ty: Type) -> Passing {
        match self.shape(ty) {
            Shape::Scalar(stored) => Passing::Direct(ir::Argument {
                ty: stored.ty(),
                place: allocator.scalar(self.types.target, stored.ty()),
            }),
            _ => allocator.aggregate(self.types, ty),
        }
    }

    /// Starts a signature with its result. Gives the result's pieces, or `None` if a hidden first parameter points to it.
    fn place_result(&self, ty: Type, signature: &mut ir::Signature, arguments: &mut Allocator) -> Option<abi::Pieces> {
        let pieces = match self.shape(ty) {
            Shape::Scalar(stored) => abi::Pieces::from([Piece { offset: 0, size: stored.size(), ty: stored.ty() }]),
            _ if let Class::Registers(pieces) = abi::classify(self.types, ty, true) => pieces,
            _ => {
                let place = if self.is_x86() { arguments.register(ir::Type::I64) } else { ir::Place::ResultAddress };
                signature.parameters.push(ir::Argument { ty: ir::Type::I64, place });
                if self.is_x86() {
                    signature.results.push(ir::Argument { ty: ir::Type::I64, place });
                }
                return None;
            }
        };
        let mut registers = Allocator::default();
        signature
            .results
            .extend(pieces.iter().map(|piece| ir::Argument { ty: piece.ty, place: registers.register(piece.ty) }));
        Some(pieces)
    }

    /// Whether a type's `Rvalue` is already one value for each of its pieces.
    fn is_held_in_pieces(&self, ty: Type, count: usize) -> bool {
        match self.shape(ty) {
            Shape::Scalar(_) | Shape::Void => true,
            Shape::Wide | Shape::Complex(_) => count == 2,
            Shape::Memory => false,
        }
    }

    fn split(&mut self, value: Rvalue, ty: Type, pieces: &mut dyn ExactSizeIterator<Item = Piece>, into: &mut Values) {
        if self.is_held_in_pieces(ty, pieces.len()) {
            return into
                .extend((0..pieces.len()).map(|index| if index == 0 { value.single() } else { value.pair().1 }));
        }
        let whole = self.in_memory(value, ty);
        for piece in pieces {
            let address = self.code.offset(whole, piece.offset.into());
            into.push(if piece.ty.is_integer() {
                self.load_bytes(address, piece.size, false)
            } else {
                self.code.load(Stored::of(piece.ty), address)
            });
        }
    }

    /// Stores pieces in memory whose size is rounded up to whole registers.
    pub(crate) fn gather(&mut self, whole: Value, pieces: &mut dyn Iterator<Item = (Piece, Value)>) {
        for (piece, value) in pieces {
            let address = self.code.offset(whole, piece.offset.into());
            self.code.store(Stored::of(piece.ty), address, value);
        }
    }

    pub(crate) fn call(&mut self, callee: ExprId, operands: &[ExprId], id: ExprId) -> Rvalue {
        let tree = self.tree;
        if let Some(result) = self.options.narrow_calls.then(|| self.round_as_float(callee, operands, id)).flatten() {
            return result;
        }
        let mut arguments: SmallVec<(Rvalue, Type), 8> =
            operands.iter().map(|&operand| (Rvalue::None, tree[operand].ty.unqualified())).collect();
        let target = self.scalar(callee);
        // C leaves the order open. This is gcc's on each target.
        for step in 0..operands.len() {
            let index = if self.is_x86() { operands.len() - 1 - step } else { step };
            arguments[index].0 = self.value(operands[index]);
        }
        self.code.loc = tree[id].loc;
        let is_variadic = self
            .types
            .signature(tree[callee].ty)
            .is_none_or(|signature| signature.is_variadic || !signature.has_prototype);
        let result = self.invoke(target, &arguments, tree[id].ty, is_variadic);
        if tree.callee(callee).is_some_and(|function| tree.attributes_of(function).has(Flag::NoReturn)) {
            self.code.push(Op::Unreachable, ir::Type::Void);
        }
        result
    }

    /// Rounding a `float` to a whole number gives a `float`, so `floor(x)` is exactly `floorf(x)`.
    fn round_as_float(&mut self, callee: ExprId, operands: &[ExprId], id: ExprId) -> Option<Rvalue> {
        let (tree, &[operand]) = (self.tree, operands) else { return None };
        let (ExprKind::Convert(narrow) | ExprKind::Cast(narrow)) = tree[operand].kind else { return None };
        let function = tree.callee(callee)?;
        let name = ["floor", "ceil", "trunc", "round", "rint", "nearbyint"]
            .into_iter()
            .find(|name| name.as_bytes() == self.sources.names.bytes(tree[function].name))?;
        let is_own = tree[function].definition != Definition::None && !tree.attributes_of(function).has(Flag::Weak);
        if is_own
            || [narrow, operand, id].map(|id| tree[id].ty.unqualified()) != [Type::FLOAT, Type::DOUBLE, Type::DOUBLE]
        {
            return None;
        }
        let argument = self.value(narrow);
        self.code.loc = tree[id].loc;
        let result = self.call_routine(&format!("{name}f"), &[(argument, Type::FLOAT)], Type::FLOAT);
        Some(self.convert(result, Type::FLOAT, Type::DOUBLE))
    }

    pub(crate) fn call_routine(&mut self, name: &str, arguments: &[(Rvalue, Type)], result: Type) -> Rvalue {
        let symbol = self.routine(name);
        let callee = self.code.address(symbol);
        self.invoke(callee, arguments, result, false)
    }

    pub(crate) fn invoke(&mut self, callee: Value, operands: &[(Rvalue, Type)], ty: Type, is_variadic: bool) -> Rvalue {
        let variadic = if is_variadic { ir::Variadic::Yes } else { ir::Variadic::No };
        let (mut signature, mut allocator, mut arguments) =
            (ir::Signature { variadic, ..ir::Signature::default() }, Allocator::default(), Values::new());
        let pieces = self.place_result(ty, &mut signature, &mut allocator);
        let room =
            pieces.as_ref().is_none_or(|pieces| !self.is_held_in_pieces(ty, pieces.len())).then(|| self.temporary(ty));
        arguments.extend(room.filter(|_| pieces.is_none()));
        for &(value, ty) in operands {
            let passing = self.place_argument(&mut allocator, ty);
            passing.add_to(&mut signature.parameters);
            match passing {
                Passing::Direct(_) => arguments.push(value.single()),
                Passing::Pieces(pieces) => {
                    self.split(value, ty, &mut pieces.iter().map(|placed| placed.0), &mut arguments)
                }
                Passing::Copied(_) => arguments.push(self.in_memory(value, ty)),
                Passing::Reference(_) => arguments.push(self.copy_of(value, ty)),
            }
        }
        let call = ir::Call { callee, arguments, signature };
        let results = self.call_on_aligned_stack(call, allocator.alignment);
        match (room, &results[..]) {
            (Some(room), _) => {
                self.gather(room, &mut pieces.into_iter().flatten().zip(results));
                self.load(Place::raw(room, ty))
            }
            // Neither ABI makes the callee extend a narrow result.
            (_, &[only]) => self.extend(only, ty),
            (_, &[first, second]) => self.wrap_bit_precise(Rvalue::Pair(first, second), ty),
            _ => Rvalue::None,
        }
    }

    /// On x86-64 the stack arguments start at a multiple of the largest alignment among them, which `va_arg` relies on.
    fn call_on_aligned_stack(&mut self, call: ir::Call, alignment: u32) -> Values {
        if alignment <= 16 {
            return self.code.call(call);
        }
        let stack = self.code.push(Op::SaveStack, ir::Type::I64);
        let excess = self.with_constant(ir::BinaryOp::And, stack, i64::from(alignment) - 1);
        self.code.push(Op::Allocate(excess), ir::Type::I64);
        let results = self.code.call(call);
        self.code.push(Op::RestoreStack(stack), ir::Type::Void);
        results
    }

    /// Starts a function, and puts its arguments in their variables.
    pub(crate) fn receive_parameters(&mut self, function: &Function, symbol: ir::SymbolId, loc: Loc) {
        let (declared, parameters) =
            (self.types.signatures[function.signature], self.types.parameters(function.signature));
        let variadic = if declared.is_variadic { ir::Variadic::Yes } else { ir::Variadic::No };
        let (mut signature, mut allocator) =
            (ir::Signature { variadic, ..ir::Signature::default() }, Allocator::default());
        let has_result_address = self.place_result(declared.result, &mut signature, &mut allocator).is_none();
        let passings: Vec<Passing> =
            parameters.iter().map(|parameter| self.place_argument(&mut allocator, parameter.ty)).collect();
        passings.iter().for_each(|passing| passing.add_to(&mut signature.parameters));
        let values = self.code.start(symbol, signature, loc);
        let mut values = values.into_iter();
        self.frame.result_address = if has_result_address { values.next() } else { None };
        self.frame.named_arguments = allocator;
        if self.guards_memory() {
            self.frame.guarded = self.guard_frame(function);
        }
        for ((&variable, parameter), passing) in function.parameters.iter().zip(parameters).zip(passings) {
            let (address, ty) = (self.local(variable), self.tree[variable].ty);
            match passing {
                Passing::Pieces(pieces) => {
                    self.gather(address, &mut pieces.iter().map(|placed| placed.0).zip(values.by_ref()))
                }
                Passing::Direct(_) if let Some(value) = values.next() => {
                    // An old-style definition gets its arguments promoted.
                    let value = if ty == parameter.ty {
                        Rvalue::Scalar(value)
                    } else {
                        self.convert(Rvalue::Scalar(value), parameter.ty, ty)
                    };
                    self.store(
                        Place::new(address, ty.unqualified().with(ty.qualifiers() & tabcc_parse::VOLATILE)),
                        value,
                    );
                }
                _ => {
                    values.next().into_iter().for_each(|source| self.copy(address, source, self.types.size(ty), false))
                }
            }
        }
    }

    /// The values with which the current function returns a result.
    pub(crate) fn send_result(&mut self, value: Rvalue) -> Values {
        let (ty, mut values) = (self.frame.result, Values::new());
        if let Some(address) = self.frame.result_address {
            self.store(Place::raw(address, ty), value);
            values.extend(self.is_x86().then_some(address));
        } else if let Rvalue::Scalar(value) = value {
            values.push(value);
        } else if let Class::Registers(pieces) = abi::classify(self.types, ty, true) {
            self.split(value, ty, &mut pieces.into_iter(), &mut values);
        }
        values
    }
}
