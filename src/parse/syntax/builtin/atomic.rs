//! `__atomic_*` and `__sync_*`. A memory order is evaluated and then ignored, since the strongest is always used.

use super::Call;
use crate::{ATOMIC, AtomicOp, BinaryOp, Builtin, ExprId, ExprKind, Parser, Type, UnaryOp};

#[derive(Clone, Copy)]
pub(super) enum Atomic {
    /// An operation, and whether it gives the new value.
    Update(AtomicOp, bool),
    Other(&'static str),
}

const OTHERS: &str = "__atomic_load __atomic_load_n __atomic_store __atomic_store_n __atomic_exchange __atomic_compare_exchange \
    __atomic_compare_exchange_n __atomic_test_and_set __atomic_clear __atomic_thread_fence __atomic_signal_fence \
    __atomic_always_lock_free __atomic_is_lock_free __sync_bool_compare_and_swap __sync_val_compare_and_swap \
    __sync_lock_release __sync_synchronize";

pub(super) fn classify(name: &str) -> Option<Atomic> {
    let rest = name.strip_prefix("__atomic_").or(name.strip_prefix("__sync_"))?;
    let before = rest.strip_prefix("fetch_and_").or(rest.strip_prefix("fetch_"));
    let after = rest.strip_suffix("_and_fetch").or(rest.strip_suffix("_fetch"));
    let op = match before.or(after).unwrap_or(rest) {
        "exchange_n" | "lock_test_and_set" => AtomicOp::Exchange,
        _ if before.or(after).is_none() => return OTHERS.split(' ').find(|known| *known == name).map(Atomic::Other),
        "add" => AtomicOp::Add,
        "sub" => AtomicOp::Subtract,
        "and" => AtomicOp::And,
        "or" => AtomicOp::Or,
        "xor" => AtomicOp::Xor,
        "nand" => AtomicOp::Nand,
        _ => return None,
    };
    Some(Atomic::Update(op, before.is_none() && after.is_some()))
}

impl Parser<'_> {
    /// `None` if the arguments do not fit.
    pub(super) fn atomic_builtin(&mut self, atomic: Atomic, call: &Call) -> Option<ExprId> {
        let span = call.span;
        let (result, used) = match (atomic, &call.arguments[..]) {
            (Atomic::Other("__atomic_thread_fence"), [_]) | (Atomic::Other("__sync_synchronize"), []) => {
                (self.builtin_node(Builtin::AtomicFence(true), &[], Type::VOID, span), 0)
            }
            (Atomic::Other("__atomic_signal_fence"), [_]) => {
                (self.builtin_node(Builtin::AtomicFence(false), &[], Type::VOID, span), 0)
            }
            (Atomic::Other("__atomic_always_lock_free" | "__atomic_is_lock_free"), &[size, _]) => {
                return Some(self.integer_expr(
                    matches!(self.tree.integer(size)?, 1 | 2 | 4 | 8).into(),
                    Type::BOOL,
                    span,
                ));
            }
            (Atomic::Other(name @ ("__atomic_test_and_set" | "__atomic_clear")), &[pointer, _]) => {
                let byte = self.tree.types.pointer_to(Type::UNSIGNED_CHAR);
                let (pointer, sets) = (self.cast(pointer, byte, span), name == "__atomic_test_and_set");
                let value = self.integer_expr(sets.into(), Type::UNSIGNED_CHAR, span);
                let old = self.builtin_node(
                    Builtin::AtomicUpdate(AtomicOp::Exchange),
                    &[pointer, value],
                    Type::UNSIGNED_CHAR,
                    span,
                );
                (self.convert(old, if sets { Type::BOOL } else { Type::VOID }), 1)
            }
            (_, &[pointer, ..]) => {
                let target = self
                    .tree
                    .types
                    .pointee(self.tree[pointer].ty)
                    .filter(|&target| self.tree.types.is_complete(target))?;
                match atomic {
                    Atomic::Update(op, gives_new) if call.arguments.len() >= 2 => {
                        (self.atomic_update(op, gives_new, target, call)?, 2)
                    }
                    Atomic::Update(..) => return None,
                    Atomic::Other(name) => self.atomic_access(name, target.unqualified(), call)?,
                }
            }
            _ => return None,
        };
        Some(self.after_ignored(call, used, result))
    }

    fn atomic_update(&mut self, op: AtomicOp, gives_new: bool, target: Type, call: &Call) -> Option<ExprId> {
        let (types, span, loc, ty) = (&self.tree.types, call.span, call.span.first, target.unqualified());
        if !types.is_integer(ty) && !types.is_pointer(ty) && op != AtomicOp::Exchange {
            return None;
        }
        let mut operand = call.arguments[1];
        let mut bits = ty;
        if let Some(pointee) = types.pointee(ty).filter(|_| op != AtomicOp::Exchange) {
            // gcc's builtins count in bytes, and C's functions on an `_Atomic` pointer count in elements.
            let stride =
                self.integer_expr(if target.has(ATOMIC) { types.size(pointee).into() } else { 1 }, Type::LONG, span);
            operand = self.cast(operand, Type::LONG, span);
            (operand, bits) = (self.binary(BinaryOp::Multiply, operand, stride, loc), Type::LONG);
        }
        let operand = self.cast(operand, bits, span);
        let (first, again) = if gives_new { self.evaluate_once(operand) } else { (operand, operand) };
        let mut result = self.builtin_node(Builtin::AtomicUpdate(op), &[call.arguments[0], first], bits, span);
        if gives_new {
            let plain = match op {
                AtomicOp::Add | AtomicOp::Exchange => BinaryOp::Add,
                AtomicOp::Subtract => BinaryOp::Subtract,
                AtomicOp::And | AtomicOp::Nand => BinaryOp::And,
                AtomicOp::Or => BinaryOp::Or,
                AtomicOp::Xor => BinaryOp::Xor,
            };
            // Unsigned, because atomic arithmetic wraps.
            let unsigned = crate::Types::integer_of_size(self.tree.types.size(bits), false);
            result = self.convert(result, unsigned);
            result = self.binary(plain, result, again, loc);
            if op == AtomicOp::Nand {
                result = self.unary_op(UnaryOp::Complement, result, loc);
            }
        }
        Some(self.convert(result, ty))
    }

    /// Gives the result, and how many arguments it uses.
    fn atomic_access(&mut self, name: &str, ty: Type, call: &Call) -> Option<(ExprId, usize)> {
        let (span, loc, pointer) = (call.span, call.span.first, call.arguments[0]);
        let plain_pointer = self.tree.types.pointer_to(ty);
        let pointed = |parser: &mut Self, index: usize| {
            let target = parser.tree.types.pointee(parser.tree[call.arguments[index]].ty)?;
            (parser.tree.types.size(target) == parser.tree.types.size(ty))
                .then(|| parser.add_expr_at(ExprKind::Dereference(call.arguments[index]), ty, call.arguments[index]))
        };
        let exchange = Builtin::AtomicUpdate(AtomicOp::Exchange);
        Some(match (name.trim_start_matches("__atomic_"), call.arguments.len()) {
            ("load_n", 2) => (self.builtin_node(Builtin::AtomicLoad, &[pointer], ty, span), 1),
            ("load", 3) | ("exchange", 4) => {
                let used = call.arguments.len() - 1;
                let (builtin, operands) = if used == 2 {
                    (Builtin::AtomicLoad, vec![pointer])
                } else {
                    (exchange, vec![pointer, pointed(self, 1)?])
                };
                let (old, target) = (self.builtin_node(builtin, &operands, ty, span), pointed(self, used - 1)?);
                let assignment = self.add_expr(ExprKind::Assign(target, old), ty, loc, span);
                (self.convert(assignment, Type::VOID), used)
            }
            (name @ ("store_n" | "store"), 3) | (name @ "__sync_lock_release", 1..) => {
                let value = match name {
                    "store_n" => self.builtin_argument(call, 1, ty),
                    "store" => pointed(self, 1)?,
                    _ => self.zero(ty, span),
                };
                (self.builtin_node(Builtin::AtomicStore, &[pointer, value], Type::VOID, span), 2)
            }
            (name @ ("compare_exchange_n" | "compare_exchange"), 6) => {
                pointed(self, 1)?;
                let new =
                    if name == "compare_exchange" { pointed(self, 2)? } else { self.builtin_argument(call, 2, ty) };
                (
                    self.builtin_node(
                        Builtin::AtomicCompareExchange,
                        &[pointer, call.arguments[1], new],
                        Type::BOOL,
                        span,
                    ),
                    3,
                )
            }
            (name @ ("__sync_bool_compare_and_swap" | "__sync_val_compare_and_swap"), 3..) => {
                let [expected, new] = [1, 2].map(|index| self.cast(call.arguments[index], ty, span));
                let (first, variable) = self.temporary(expected);
                let address = self.add_expr(ExprKind::AddressOf(variable), plain_pointer, loc, span);
                let stored =
                    self.builtin_node(Builtin::AtomicCompareExchange, &[pointer, address, new], Type::BOOL, span);
                let stored = self.comma(first, stored, loc);
                (if name.contains("bool") { stored } else { self.comma(stored, variable, loc) }, 3)
            }
            _ => return None,
        })
    }
}
