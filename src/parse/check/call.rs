//! Function calls (C23 6.5.3.3).

use super::assign::Purpose;
use crate::{Builtin, Definition, Expr, ExprId, ExprKind, Linkage, List, Parser, Signature, SymbolId, Type, report};
use tabcc_source::{Loc, Span};

impl Parser<'_> {
    /// The arguments are on `open_exprs` from `start`.
    pub(crate) fn call(&mut self, callee: ExprId, start: usize, span: Span) -> ExprId {
        let callee = self.value(callee);
        let Expr { ty, loc, .. } = self.tree[callee];
        let function = self.tree.callee(callee);
        let Some(signature) = self.tree.types.signature(ty) else {
            if !ty.is_error() {
                let is_number = self.tree.types.is_arithmetic(ty) && self.open_exprs.len() == start + 1;
                let diagnostic = report!(
                    self,
                    Arguments,
                    loc,
                    "called object {} is not a function or function pointer (have {})",
                    self.quote(callee),
                    self.show(ty)
                );
                if is_number {
                    diagnostic.advise("to multiply, write '*'");
                }
            }
            self.open_exprs.truncate(start);
            return self.error_expr(loc);
        };
        let (given, wanted) =
            (self.open_exprs.len() - start, if signature.has_prototype { signature.parameters.len() } else { 0 });
        if signature.has_prototype && (given < wanted || (given > wanted && !signature.is_variadic)) {
            self.wrong_argument_count(callee, signature, start, span);
        }
        for index in 0..given {
            let argument = self.open_exprs[start + index];
            self.open_exprs[start + index] = if index < wanted {
                let parameter = self.tree.types.parameters[signature.parameters.range().start + index];
                self.typed_argument(argument, parameter.ty, Purpose::Argument(index + 1, function, parameter.loc))
            } else {
                self.promoted_argument(argument)
            };
        }
        let arguments = List::append(&mut self.tree.expr_lists, self.open_exprs.drain(start..));
        if !self.tree.types.is_complete(signature.result) && !self.tree.types.is_void(signature.result) {
            report!(
                self,
                IncompleteType,
                loc,
                "the function returns the incomplete type {}",
                self.show(signature.result)
            )
            .span(span);
            return self.error_expr(loc);
        }
        if let Some(function) = function.filter(|_| !self.input.sources.warnings.silent) {
            self.lint_call(function, arguments, loc);
        }
        let inline = function
            .filter(|_| given == 1)
            .and_then(|function| self.inline_call(function, arguments, signature.result, span));
        inline.unwrap_or_else(|| self.add_expr(ExprKind::Call(callee, arguments), signature.result, loc, span))
    }

    /// As in gcc at every level, a few of the C library's functions of one argument need no call.
    fn inline_call(&mut self, function: SymbolId, arguments: List<ExprId>, ty: Type, span: Span) -> Option<ExprId> {
        let (symbol, types, argument) = (&self.tree[function], &self.tree.types, self.tree[arguments][0]);
        if (symbol.linkage, symbol.definition) != (Linkage::External, Definition::None)
            || self.options.no_builtins
            || self.input.options.freestanding
        {
            return None;
        }
        let keeps_type = types.kind(self.tree[argument].ty) == types.kind(ty);
        match self.input.sources.names.bytes(symbol.name) {
            b"alloca" if types.is_pointer(ty) => {
                Some(self.add_expr(ExprKind::Builtin(Builtin::Alloca, arguments), ty, span.first, span))
            }
            b"fabs" | b"fabsf" | b"fabsl" if keeps_type && types.is_float(ty) => {
                Some(self.sign_builtin(Builtin::Absolute, &[argument], span))
            }
            b"abs" | b"labs" | b"llabs" if keeps_type && types.is_signed(ty) && types.size(ty) <= 8 => {
                let node = self.add_expr(ExprKind::Builtin(Builtin::Absolute, arguments), ty, span.first, span);
                Some(self.tree.integer(argument).map_or(node, |value| self.folded(value.abs(), ty, node)))
            }
            _ => None,
        }
    }

    #[inline]
    fn typed_argument(&mut self, argument: ExprId, ty: Type, purpose: Purpose) -> ExprId {
        if self.tree.types.is_complete(ty) {
            return self.convert_for(argument, ty, purpose);
        }
        let loc = self.tree[argument].loc;
        report!(self, IncompleteType, loc, "the parameter's type {} is incomplete", self.show(ty));
        self.error_expr(loc)
    }

    fn promoted_argument(&mut self, argument: ExprId) -> ExprId {
        let argument = self.value(argument);
        let ty = self.promoted_argument_type(self.promoted_type(argument));
        if self.tree.types.is_void(ty) {
            let Expr { loc, span, .. } = self.tree[argument];
            report!(self, Arguments, loc, "invalid use of void expression").span(span);
            return self.error_expr(loc);
        }
        self.convert(argument, ty)
    }

    #[cold]
    fn wrong_argument_count(&mut self, callee: ExprId, signature: Signature, start: usize, span: Span) {
        let (given, wanted) = (self.open_exprs.len() - start, signature.parameters.len());
        let (amount, least) =
            (if given < wanted { "few" } else { "many" }, if signature.is_variadic { "at least " } else { "" });
        let declared = self.tree.callee(callee).map_or(Loc::NONE, |function| self.tree[function].loc);
        let loc = self.tree[callee].loc;
        let diagnostic = report!(
            self,
            Arguments,
            loc,
            "too {amount} arguments to function {}; expected {least}{wanted}, have {given}",
            self.quote(callee)
        );
        diagnostic.span(span);
        if !declared.is_none() {
            diagnostic.note(declared, "declared here".into());
        }
    }
}
