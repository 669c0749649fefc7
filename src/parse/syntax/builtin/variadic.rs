//! The builtins that start, copy and end a `va_list`.

use super::Call;
use crate::{Builtin, ExprId, ExprKind, Kind, Parser, Type, report};
use tabcc_source::{Loc, Span};

impl Parser<'_> {
    pub(super) fn list_builtin(&mut self, stem: &str, call: &Call) -> Option<ExprId> {
        let span = call.span;
        Some(match (stem, &call.arguments[..]) {
            ("va_start" | "c23_va_start", &[list, ref rest @ ..]) => {
                self.check_list_start(rest, call.span.first);
                self.note_address_taken(list);
                let list = self.list_address(list)?;
                self.builtin_node(Builtin::VaStart, &[list], Type::VOID, span)
            }
            ("va_copy", &[to, from]) => {
                self.note_address_taken(to);
                let lists = [self.list_address(to)?, self.list_address(from)?];
                self.builtin_node(Builtin::VaCopy, &lists, Type::VOID, span)
            }
            ("va_end", &[list]) => {
                let list = self.list_address(list)?;
                self.convert(list, Type::VOID)
            }
            _ => return None,
        })
    }

    /// `rest` are the arguments of `va_start` after the list.
    fn check_list_start(&mut self, rest: &[ExprId], loc: Loc) {
        let is_variadic = self
            .function
            .symbol
            .and_then(|function| self.tree.types.signature(self.tree[function].ty))
            .is_some_and(|own| own.is_variadic);
        if !is_variadic {
            report!(self, Arguments, loc, "'va_start' used in function with fixed arguments");
        } else if let [last] = *rest
            && !matches!(self.tree[last].kind, ExprKind::Symbol(symbol) if self.function.parameters.last() == Some(&symbol))
            && self.tree.integer(last) != Some(0)
        {
            report!(self, Varargs, self.tree[last].loc, "second parameter of 'va_start' not last named argument");
        }
    }

    /// The address of a `va_list`.
    pub(super) fn list_address(&mut self, list: ExprId) -> Option<ExprId> {
        let (ty, loc) = (self.tree[list].ty.unqualified(), self.tree[list].loc);
        match self.tree.types.kind(self.tree.types.va_list) {
            Kind::Array(element, _) => {
                let pointer = self.value(list);
                self.tree
                    .types
                    .pointee(self.tree[pointer].ty)
                    .filter(|&target| self.compatible(target.unqualified(), element))
                    .map(|_| pointer)
            }
            _ => {
                let pointer = self.tree.types.pointer_to(ty);
                self.compatible(ty, self.tree.types.va_list)
                    .then(|| self.add_expr(ExprKind::AddressOf(list), pointer, loc, Span::at(loc)))
            }
        }
    }
}
