//! The tree as a list of labelled nodes, with clang's names for them, and that list as `-ast-dump` prints it.

use super::{Definition, ExprId, ExprKind, Init, Linkage, StmtId, StmtKind, SymbolId, SymbolKind, Tree};
use tabcc_source::{Sources, Span};

/// Deeper nodes are drawn at this depth, so that a long chain does not make the text quadratic.
const DEEPEST_DRAWN: usize = 200;

/// Nodes come in the order of the source, each before its children.
pub struct Node {
    pub depth: usize,
    /// Whether it is its parent's last child.
    pub is_last: bool,
    pub kind: &'static str,
    /// Its name, type, operator or value.
    pub detail: String,
    pub span: Span,
}

#[derive(Clone, Copy)]
enum Item {
    Symbol(SymbolId, Option<super::List<Init>>),
    Statement(StmtId),
    Expression(ExprId),
}

impl Tree {
    /// Everything declared outside the system headers.
    pub fn outline(&self, sources: &Sources) -> Vec<Node> {
        let is_shown = |&id: &SymbolId| {
            let symbol = &self[id];
            (symbol.linkage != Linkage::None || symbol.kind == SymbolKind::Typedef)
                && !symbol.loc.is_none()
                && !sources.map.is_system(symbol.loc)
        };
        let mut children: Vec<Item> =
            self.symbols.ids().filter(is_shown).map(|symbol| Item::Symbol(symbol, None)).collect();
        let mut nodes = vec![Node {
            depth: 0,
            is_last: true,
            kind: "TranslationUnitDecl",
            detail: String::new(),
            span: Span::default(),
        }];
        let (mut waiting, mut depth) = (Vec::new(), 0);
        loop {
            waiting.extend(children.drain(..).rev().enumerate().map(|(index, child)| (child, depth + 1, index == 0)));
            let Some((item, own_depth, is_last)) = waiting.pop() else { return nodes };
            let (kind, detail, span) = match item {
                Item::Symbol(symbol, inits) => self.outline_symbol(symbol, inits, sources, &mut children),
                Item::Statement(statement) => self.outline_statement(statement, sources, &mut children),
                Item::Expression(expression) => self.outline_expression(expression, sources, &mut children),
            };
            depth = own_depth;
            nodes.push(Node { depth, is_last, kind, detail, span });
        }
    }

    pub fn dump(&self, sources: &Sources) -> String {
        let (mut text, mut rails) = (String::new(), String::new());
        for node in self.outline(sources) {
            if node.depth > 0 {
                rails.truncate(2 * (node.depth - 1).min(DEEPEST_DRAWN));
                text += &format!("{rails}{}-", if node.is_last { '`' } else { '|' });
                rails += if node.is_last { "  " } else { "| " };
            }
            let place = sources.map.position(node.span.first).map(|at| format!(" <line:{}:{}>", at.line, at.column));
            text += format!("{}{} {}", node.kind, place.unwrap_or_default(), node.detail).trim_end();
            text.push('\n');
        }
        text
    }

    fn outline_symbol(
        &self,
        id: SymbolId,
        inits: Option<super::List<Init>>,
        sources: &Sources,
        children: &mut Vec<Item>,
    ) -> (&'static str, String, Span) {
        let symbol = &self[id];
        if let Definition::Function(function) = symbol.definition {
            let function = &self.functions[function];
            children.extend(
                function
                    .parameters
                    .iter()
                    .map(|&parameter| Item::Symbol(parameter, None))
                    .chain([Item::Statement(function.body)]),
            );
        }
        children.extend(
            self[inits.unwrap_or_default()]
                .iter()
                .map(|init| init.value)
                .chain(symbol.constant.filter(|_| inits.is_none()))
                .map(Item::Expression),
        );
        let kind = match symbol.kind {
            SymbolKind::Function => "FunctionDecl",
            SymbolKind::Parameter => "ParmVarDecl",
            SymbolKind::Typedef => "TypedefDecl",
            _ => "VarDecl",
        };
        let is_static =
            symbol.linkage == Linkage::Internal || (symbol.linkage, symbol.kind) == (Linkage::None, SymbolKind::Static);
        let detail = format!(
            "{} {}{}",
            sources.names.text(symbol.name),
            self.types.describe(symbol.ty, &sources.names),
            if is_static { " static" } else { "" }
        );
        (kind, detail, Span::at(symbol.loc))
    }

    fn outline_statement(
        &self,
        id: StmtId,
        sources: &Sources,
        children: &mut Vec<Item>,
    ) -> (&'static str, String, Span) {
        use Item::{Expression, Statement};
        let mut with = |kind, items: &[Option<Item>]| {
            children.extend(items.iter().flatten());
            kind
        };
        let mut detail = "";
        let kind = match self[id].kind {
            StmtKind::Expr(expression) => return self.outline_expression(expression, sources, children),
            StmtKind::Declare(symbol, inits) => return self.outline_symbol(symbol, inits, sources, children),
            StmtKind::Empty | StmtKind::Fallthrough => "NullStmt",
            StmtKind::Block(items) => {
                with("CompoundStmt", &self[items].iter().map(|&item| Some(Statement(item))).collect::<Vec<_>>())
            }
            StmtKind::If(condition, body, otherwise) => {
                with("IfStmt", &[Some(Expression(condition)), Some(Statement(body)), otherwise.map(Statement)])
            }
            StmtKind::Loop { condition, step, body } => {
                let is_for = step.is_some()
                    || sources.map.text_from(sources.map.spelling(self[id].span.first)).starts_with(b"for");
                with(
                    if is_for { "ForStmt" } else { "WhileStmt" },
                    &[condition.map(Expression), step.map(Expression), Some(Statement(body))],
                )
            }
            StmtKind::DoWhile(body, condition) => with("DoStmt", &[Some(Statement(body)), Some(Expression(condition))]),
            StmtKind::Switch(value, body, _) => with("SwitchStmt", &[Some(Expression(value)), Some(Statement(body))]),
            StmtKind::Label(label) if self[label].name.is_empty() => {
                let text = sources.map.text_from(sources.map.spelling(self[id].span.first));
                let head =
                    String::from_utf8_lossy(&text[..text.iter().position(|byte| b":\n".contains(byte)).unwrap_or(0)]);
                return (
                    if head.starts_with("default") { "DefaultStmt" } else { "CaseStmt" },
                    head.get(4..).filter(|_| head.starts_with("case")).unwrap_or("").trim().into(),
                    self[id].span,
                );
            }
            kind @ (StmtKind::Label(label) | StmtKind::Goto(label)) => {
                detail = sources.names.text(self[label].name);
                if let StmtKind::Goto(_) = kind { "GotoStmt" } else { "LabelStmt" }
            }
            StmtKind::ComputedGoto(target) => with("IndirectGotoStmt", &[Some(Expression(target))]),
            StmtKind::Break => "BreakStmt",
            StmtKind::Continue => "ContinueStmt",
            StmtKind::Return(value) => with("ReturnStmt", &[value.map(Expression)]),
            StmtKind::Asm(asm) => {
                let asm = &self.asms[asm];
                with(
                    "GCCAsmStmt",
                    &asm.outputs
                        .iter()
                        .chain(&asm.inputs)
                        .map(|operand| Some(Expression(operand.value)))
                        .collect::<Vec<_>>(),
                )
            }
        };
        (kind, detail.into(), self[id].span)
    }

    fn outline_expression(
        &self,
        id: ExprId,
        sources: &Sources,
        children: &mut Vec<Item>,
    ) -> (&'static str, String, Span) {
        use ExprKind::*;
        let (&super::Expr { kind, ty, loc, span }, names) = (&self[id], &sources.names);
        if let Statements(items, _) = kind {
            children.extend(self[items].iter().map(|&item| Item::Statement(item)));
        }
        self.each_operand(id, &mut |operand| children.push(Item::Expression(operand)));
        let spelt = sources.map.spelling(loc);
        let token = sources
            .map
            .text_from(spelt)
            .get(..sources.map.after(spelt).0.wrapping_sub(spelt.0) as usize)
            .unwrap_or_default();
        let operator = format!("'{}'", std::string::String::from_utf8_lossy(token));
        let (name, detail) = match kind {
            Integer { origin, .. } | Wide { origin, .. } => {
                children.extend(origin.map(Item::Expression));
                let float = self.float(id).map(|(format, bits)| format.describe(bits));
                let name = if origin.is_some() {
                    "ConstantExpr"
                } else if float.is_some() {
                    "FloatingLiteral"
                } else {
                    "IntegerLiteral"
                };
                (name, float.or(self.integer(id).map(|value| value.to_string())).unwrap_or_default())
            }
            String(string) => (
                "StringLiteral",
                format!("\"{}\"", self.strings[string].bytes.strip_suffix(&[0]).unwrap_or_default().escape_ascii()),
            ),
            Symbol(symbol) => ("DeclRefExpr", names.text(self[symbol].name).into()),
            LabelAddress(label) => ("AddrLabelExpr", names.text(self[label].name).into()),
            Member(_, field) => ("MemberExpr", format!(".{}", names.text(self.types.fields[field].name))),
            Index(..) => ("ArraySubscriptExpr", "".into()),
            CompoundLiteral(..) => ("CompoundLiteralExpr", "".into()),
            Decay(object) if self.types.is_function(self[object].ty) => {
                ("ImplicitCastExpr", "<FunctionToPointerDecay>".into())
            }
            Decay(_) => ("ImplicitCastExpr", "<ArrayToPointerDecay>".into()),
            Convert(_) => ("ImplicitCastExpr", "".into()),
            Cast(_) => ("CStyleCastExpr", "".into()),
            Dereference(_) => ("UnaryOperator", "'*'".into()),
            Update { operand, is_postfix, .. } if self[operand].loc == loc => {
                children.pop();
                ("UnaryOperator", format!("{} {operator}", if is_postfix { "postfix" } else { "prefix" }))
            }
            Update { .. } => ("CompoundAssignOperator", operator),
            AddressOf(_) | ComplexPart(..) | Unary(..) => ("UnaryOperator", operator),
            Binary(op, ..) => ("BinaryOperator", format!("'{}'", op.spelling())),
            Difference(..) | LogicalAnd(..) | LogicalOr(..) | Comma(..) | Assign(..) => ("BinaryOperator", operator),
            Conditional(..) => ("ConditionalOperator", "".into()),
            Call(..) => ("CallExpr", "".into()),
            Builtin(..) | MakeComplex(..) => ("BuiltinExpr", operator),
            SizeOf(measured, _) => {
                ("UnaryExprOrTypeTraitExpr", format!("sizeof {}", self.types.describe(measured, names)))
            }
            Statements(..) => ("StmtExpr", "".into()),
            Error | OldValue | Operand => ("RecoveryExpr", "".into()),
        };
        (name, format!("{} {detail}", self.types.describe(ty, names)), span)
    }
}
