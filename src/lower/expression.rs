//! Expressions, as values, as lvalues and as conditions.

use crate::memory::{Place, Shape};
use crate::{Lowering, Rvalue, Sanitizers};
use smallvec::SmallVec;
use tabcc_ir::{Block, Condition, Stored, Value};
use tabcc_parse::{ATOMIC, Builtin, Expr, ExprId, ExprKind, Kind, Type, UnaryOp, VOLATILE};
use tabcc_source::Problem;

/// The parser limits nesting, but not chains such as `p->next->next`, which are walked by recursion here.
const MAX_DEPTH: u32 = 1000;

/// Why an lvalue is wanted. Taking the address of one is allowed where using it is not.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Access,
    Address,
}

impl Lowering<'_> {
    /// Counts one more level of recursion, or reports that there are too many.
    #[inline]
    fn descend(&mut self, id: ExprId) -> bool {
        if self.depth >= MAX_DEPTH {
            let message = format!("an expression is nested deeper than the limit of {MAX_DEPTH} levels");
            self.sources.fatal(Problem::Limit, self.tree[id].loc, message);
            return false;
        }
        self.depth += 1;
        true
    }

    #[inline]
    pub(crate) fn scalar(&mut self, id: ExprId) -> Value {
        self.value(id).single()
    }

    /// Evaluates an expression whose value is not used.
    pub(crate) fn effect(&mut self, mut id: ExprId) {
        while let (ExprKind::Cast(operand) | ExprKind::Convert(operand), true) =
            (self.tree[id].kind, self.types.is_void(self.tree[id].ty))
        {
            id = operand;
        }
        if !matches!(self.tree[id].kind, ExprKind::Symbol(_)) || self.tree[id].ty.has(VOLATILE | ATOMIC) {
            self.value(id);
        }
    }

    pub(crate) fn value(&mut self, id: ExprId) -> Rvalue {
        let &Expr { kind, ty, .. } = &self.tree[id];
        match kind {
            ExprKind::Integer { value, .. } => Rvalue::Scalar(self.code.integer(self.register_type(ty), value as i64)),
            ExprKind::Symbol(symbol) => {
                let address = self.variable(symbol);
                self.load(Place::new(address, ty))
            }
            _ if !self.descend(id) => self.zero(ty),
            _ => {
                let value = self.compound_value(id);
                self.depth -= 1;
                value
            }
        }
    }

    #[inline(always)]
    fn compound_value(&mut self, id: ExprId) -> Rvalue {
        let tree = self.tree;
        let &Expr { kind, ty, loc, .. } = &tree[id];
        match kind {
            ExprKind::Wide { value, .. } if self.types.is_float(ty) => {
                Rvalue::Scalar(self.code.constant(self.register_type(ty), tree.wides[value]))
            }
            ExprKind::Wide { value, .. } => self.integer_constant(tree.wides[value] as i128, ty),
            ExprKind::LabelAddress(label) => {
                let symbol = self.label_symbol(label);
                Rvalue::Scalar(self.code.address(symbol))
            }
            ExprKind::Member(..)
            | ExprKind::Dereference(_)
            | ExprKind::Index(..)
            | ExprKind::ComplexPart(..)
            | ExprKind::String(_)
            | ExprKind::CompoundLiteral(..) => {
                let place = self.place(id);
                self.code.loc = loc;
                self.load(place)
            }
            ExprKind::AddressOf(object) | ExprKind::Decay(object) => {
                Rvalue::Scalar(self.place_for(object, Purpose::Address).address)
            }
            ExprKind::Cast(_) | ExprKind::Convert(_) if self.types.is_void(ty) => {
                self.effect(id);
                Rvalue::None
            }
            ExprKind::Cast(_) | ExprKind::Convert(_) | ExprKind::Binary(..) | ExprKind::Comma(..) => self.chain(id),
            ExprKind::MakeComplex(real, imaginary) => Rvalue::Pair(self.scalar(real), self.scalar(imaginary)),
            ExprKind::Unary(op, operand) => self.unary_expression(op, operand, ty),
            ExprKind::Difference(left, right) => {
                let (element, left, right) = (self.types.pointee(tree[left].ty), self.scalar(left), self.scalar(right));
                Rvalue::Scalar(self.difference(left, right, element.unwrap_or(Type::CHAR)))
            }
            ExprKind::LogicalAnd(..) | ExprKind::LogicalOr(..) => self.truth_value(id),
            ExprKind::Conditional(..) => self.conditional(id),
            ExprKind::Assign(target, value) => {
                let (value, place) = (self.value(value), self.place(target));
                self.code.loc = loc;
                self.assign(place, value)
            }
            ExprKind::Update { .. } => self.update(id),
            ExprKind::OldValue => self.update.0,
            ExprKind::Operand => self.update.1,
            ExprKind::Call(callee, arguments) => self.call(callee, &tree[arguments], id),
            ExprKind::Builtin(builtin, arguments) => self.builtin(builtin, &tree[arguments], id),
            ExprKind::SizeOf(measured, _) => Rvalue::Scalar(self.size(measured)),
            ExprKind::Statements(statements, value) => self.statement_expression(&tree[statements], value),
            ExprKind::Error | ExprKind::Integer { .. } | ExprKind::Symbol(_) => self.zero(ty),
        }
    }

    fn unary_expression(&mut self, op: UnaryOp, operand: ExprId, ty: Type) -> Rvalue {
        let value = self.value(operand);
        if op == UnaryOp::Negate && self.checks(Sanitizers::OVERFLOW) {
            self.check_negation(value, ty, self.tree[operand].loc);
        }
        if op != UnaryOp::Not {
            return self.unary(op, value, ty);
        }
        let nonzero = self.nonzero(value, self.tree[operand].ty);
        Rvalue::Scalar(self.compare_with_zero(Condition::Equal, nonzero))
    }

    /// Evaluates operators whose left operand is another, such as `a + b + c`, from the innermost out.
    fn chain(&mut self, mut id: ExprId) -> Rvalue {
        let (tree, start) = (self.tree, self.spine.len());
        while let ExprKind::Binary(_, left, _)
        | ExprKind::Comma(left, _)
        | ExprKind::Convert(left)
        | ExprKind::Cast(left) = tree[id].kind
        {
            self.spine.push(id);
            id = left;
        }
        let mut value = self.value(id);
        while self.spine.len() > start
            && let Some(outer) = self.spine.pop()
        {
            let (from, &Expr { kind, ty, loc, .. }) = (tree[id].ty, &tree[outer]);
            value = match kind {
                ExprKind::Binary(op, _, right) => {
                    let (right_type, right) = (tree[right].ty, self.value(right));
                    self.code.loc = loc;
                    if self.checks(Sanitizers::UNDEFINED) {
                        self.check_binary(op, [(value, from), (right, right_type)]);
                    }
                    self.binary(op, value, right, from, ty)
                }
                ExprKind::Comma(_, right) => self.value(right),
                ExprKind::Convert(_) if matches!(self.types.kind(ty), Kind::Vector(..)) && self.types.is_real(from) => {
                    self.build_vector(ty, &mut |_, _| value)
                }
                _ => self.convert(value, from, ty),
            };
            id = outer;
        }
        value
    }

    /// The address of a variable or function.
    #[inline]
    fn variable(&mut self, id: tabcc_parse::SymbolId) -> Value {
        let symbol = &self.tree[id];
        if !symbol.is_automatic() {
            let symbol = self.global(id);
            return self.code.address(symbol);
        }
        let slot = self.local(id);
        if self.types.is_variable_length(symbol.ty) { self.code.load(Stored::I64, slot) } else { slot }
    }

    /// Where an lvalue is. Any other value is put in memory.
    #[inline]
    pub(crate) fn place(&mut self, id: ExprId) -> Place {
        self.place_for(id, Purpose::Access)
    }

    #[inline]
    fn place_for(&mut self, id: ExprId, purpose: Purpose) -> Place {
        let &Expr { kind, ty, .. } = &self.tree[id];
        match kind {
            ExprKind::Symbol(symbol) => Place::new(self.variable(symbol), ty),
            _ if !self.descend(id) => Place::new(self.long(0), ty),
            _ => {
                let place = self.compound_place(id, purpose);
                self.depth -= 1;
                place
            }
        }
    }

    /// The pointer that the expression `access` goes through.
    #[inline]
    fn pointer(&mut self, pointer: ExprId, access: ExprId, purpose: Purpose) -> Value {
        let value = self.scalar(pointer);
        if self.checks(Sanitizers::UNDEFINED) && purpose == Purpose::Access {
            self.check_pointer(pointer, value, access);
        }
        value
    }

    fn compound_place(&mut self, id: ExprId, purpose: Purpose) -> Place {
        let tree = self.tree;
        let &Expr { kind, ty, loc, .. } = &tree[id];
        match kind {
            ExprKind::Dereference(pointer) => Place::new(self.pointer(pointer, id, purpose), ty),
            ExprKind::Member(whole, field) => {
                let (whole, field) = (self.place_for(whole, purpose), &self.types.fields[field]);
                let may_alias = self.options.optimize
                    && (whole.may_alias
                        || self.types.may_alias(whole.ty)
                        || self.types.record(whole.ty).is_some_and(|record| record.is_union || record.may_alias));
                Place { address: self.code.offset(whole.address, field.offset as i64), ty, bits: field.bits, may_alias }
            }
            ExprKind::Index(pointer, index) => {
                let array = match tree[pointer].kind {
                    ExprKind::Decay(array) => self.place_for(array, purpose),
                    _ => Place::new(self.pointer(pointer, id, purpose), Type::VOID),
                };
                let (index, is_lane) = (self.scalar(index), matches!(self.types.kind(array.ty), Kind::Vector(..)));
                if let (true, ExprKind::Decay(array)) = (self.checks(Sanitizers::BOUNDS), tree[pointer].kind) {
                    self.check_index(array, index, purpose, loc);
                }
                Place {
                    address: self.advance(true, array.address, index, ty),
                    ty,
                    bits: None,
                    may_alias: array.may_alias || is_lane,
                }
            }
            ExprKind::ComplexPart(whole, part) => {
                let whole = self.place(whole).address;
                Place {
                    may_alias: true,
                    ..Place::new(self.code.offset(whole, i64::from(part) * self.types.size(ty) as i64), ty)
                }
            }
            ExprKind::String(string) => {
                let symbol = self.string(string);
                Place::new(self.code.address(symbol), ty)
            }
            ExprKind::CompoundLiteral(symbol, inits) => {
                let address = self.local(symbol);
                self.initialize(address, ty, &tree[inits]);
                Place::new(address, ty)
            }
            _ => {
                let value = self.value(id);
                Place::raw(self.in_memory(value, ty), ty)
            }
        }
    }

    /// Stores, and gives the value that the target then has.
    #[inline]
    fn assign(&mut self, place: Place, value: Rvalue) -> Rvalue {
        self.store(place, value);
        match (place.bits, value) {
            (Some(bits), _) => self.extract_bits(value, 0, bits.width, self.types.is_signed(place.ty)),
            (_, Rvalue::Memory(_)) if !place.ty.has(ATOMIC) => Rvalue::Memory(place.address),
            _ => value,
        }
    }

    fn update(&mut self, id: ExprId) -> Rvalue {
        let Expr { kind: ExprKind::Update { target, operand, result, is_postfix }, ty, loc, .. } = self.tree[id] else {
            return Rvalue::None;
        };
        let (operand, place) = (self.value(operand), self.place(target));
        self.code.loc = loc;
        let (old, new) = if place.ty.has(ATOMIC) {
            self.atomic_assignment(place, operand, result)
        } else {
            let mut old = self.load(place);
            if is_postfix && matches!(old, Rvalue::Memory(_)) {
                old = Rvalue::Memory(self.copy_of(old, ty));
            }
            self.update = (old, operand);
            let new = self.value(result);
            (old, self.assign(place, new))
        };
        if is_postfix { old } else { new }
    }

    /// Goes to one of two blocks, by whether an expression is true.
    pub(crate) fn branch(&mut self, id: ExprId, then: Block, otherwise: Block, likely: Option<bool>) {
        if !self.descend(id) {
            return;
        }
        let tree = self.tree;
        let is_truth = |id: ExprId| {
            matches!(
                tree[id].kind,
                ExprKind::LogicalAnd(..) | ExprKind::LogicalOr(..) | ExprKind::Unary(UnaryOp::Not, _)
            ) || matches!(tree[id].kind, ExprKind::Binary(op, ..) if op.is_comparison() && tree[id].ty == Type::INT)
        };
        match tree[id].kind {
            ExprKind::Unary(UnaryOp::Not, operand) => {
                self.branch(operand, otherwise, then, likely.map(|likely| !likely))
            }
            ExprKind::Builtin(Builtin::Expect(likely), operands) => {
                self.branch(tree[operands][0], then, otherwise, Some(likely))
            }
            ExprKind::Convert(operand) | ExprKind::Cast(operand) if is_truth(operand) => {
                self.branch(operand, then, otherwise, likely)
            }
            ExprKind::LogicalAnd(..) | ExprKind::LogicalOr(..) => self.short_circuit(id, then, otherwise, likely),
            _ => {
                self.code.loc = tree[id].loc;
                let value = self.value(id);
                let nonzero = self.nonzero(value, tree[id].ty);
                self.code.branch(nonzero, then, otherwise, likely);
            }
        }
        self.depth -= 1;
    }

    fn short_circuit(&mut self, mut id: ExprId, then: Block, otherwise: Block, likely: Option<bool>) {
        let (start, is_and) = (self.spine.len(), matches!(self.tree[id].kind, ExprKind::LogicalAnd(..)));
        while let (ExprKind::LogicalAnd(left, right), true) | (ExprKind::LogicalOr(left, right), false) =
            (self.tree[id].kind, is_and)
        {
            self.spine.push(right);
            id = left;
        }
        while self.spine.len() > start
            && let Some(right) = self.spine.pop()
        {
            let next = self.code.new_block();
            let (then, otherwise) = if is_and { (next, otherwise) } else { (then, next) };
            self.branch(id, then, otherwise, likely.filter(|&likely| likely == is_and));
            self.code.enter(next);
            id = right;
        }
        self.branch(id, then, otherwise, likely);
    }

    /// `&&` or `||`, as 0 or 1.
    fn truth_value(&mut self, id: ExprId) -> Rvalue {
        let [then, otherwise, join] = [(); 3].map(|()| self.code.new_block());
        self.short_circuit(id, then, otherwise, None);
        let arms = [(then, 1), (otherwise, 0)].map(|(block, truth)| {
            self.code.enter(block);
            self.code.jump(join);
            (block, Rvalue::Scalar(self.int(truth)))
        });
        self.join(join, &arms, Type::INT)
    }

    fn conditional(&mut self, mut id: ExprId) -> Rvalue {
        let (join, ty) = (self.code.new_block(), self.tree[id].ty);
        let mut arms: SmallVec<(Block, Rvalue), 2> = SmallVec::new();
        let mut arm = |this: &mut Self, id| {
            let value = this.value(id);
            arms.push((this.code.block(), value));
            this.code.jump(join);
        };
        while let ExprKind::Conditional(condition, first, second) = self.tree[id].kind {
            let (then, otherwise) = (self.code.new_block(), self.code.new_block());
            self.branch(condition, then, otherwise, None);
            self.code.enter(then);
            arm(self, first);
            self.code.enter(otherwise);
            id = second;
        }
        arm(self, id);
        self.join(join, &arms, ty)
    }

    /// Enters the block where paths meet, and gives the value that each brought.
    pub(crate) fn join(&mut self, block: Block, arms: &[(Block, Rvalue)], ty: Type) -> Rvalue {
        self.code.enter(block);
        let (register, shape) = (self.register_type(ty), self.shape(ty));
        let mut phi = |half: fn((Value, Value)) -> Value| {
            let inputs: SmallVec<(Block, Value), 2> =
                arms.iter().map(|&(from, value)| (from, half(value.pair()))).collect();
            self.code.phi(register, &inputs)
        };
        match shape {
            Shape::Void => Rvalue::None,
            Shape::Scalar(_) => Rvalue::Scalar(phi(|halves| halves.0)),
            Shape::Memory => Rvalue::Memory(phi(|halves| halves.0)),
            Shape::Wide | Shape::Complex(_) => Rvalue::Pair(phi(|halves| halves.0), phi(|halves| halves.1)),
        }
    }
}
