//! gcc's builtins. Most are said with ordinary nodes; the rest become `ExprKind::Builtin`.

mod atomic;
mod number;
mod variadic;

use crate::check::assign::Purpose;
use crate::check::library;
use crate::{BinaryOp, Builtin, Evaluation, Expr, ExprId, ExprKind, Init, Kind, Parsed, Parser, Recover, Type, report};
use tabcc_preprocess::TokenKind::{Comma, Dot, LeftBracket, LeftParen, RightBracket, RightParen};
use tabcc_source::{Loc, Name, Span};

const GENERAL: &str = "va_start c23_va_start va_arg va_copy va_end offsetof types_compatible_p choose_expr constant_p \
    classify_type expect expect_with_probability assume_aligned prefetch object_size dynamic_object_size alloca trap \
    unreachable frame_address return_address extract_return_addr complex shuffle shufflevector convertvector LINE FILE \
    setjmp longjmp";

pub(super) fn exists(name: &str) -> bool {
    let is_known = |stem: &str| {
        GENERAL.split(' ').any(|known| known == stem)
            || number::classify(stem).is_some()
            || library::letters(stem).is_some()
    };
    name.strip_prefix("__builtin_").is_some_and(is_known) || atomic::classify(name).is_some()
}

/// One call of a builtin, with its arguments as values.
struct Call {
    arguments: Vec<ExprId>,
    span: Span,
}

impl Parser<'_> {
    /// Reads on from an undeclared name, if it is a builtin's.
    pub(super) fn builtin(&mut self, name: Name, loc: Loc) -> Parsed<Option<ExprId>> {
        if !self.text(name).starts_with("__") || !exists(self.text(name)) {
            return Ok(None);
        }
        let word = self.text(name).to_owned();
        let stem = word.strip_prefix("__builtin_").unwrap_or("");
        let (number, atomic) = (number::classify(stem), atomic::classify(&word));
        if number.is_none()
            && stem != "alloca"
            && !(stem == "__clear_cache" && self.tree.types.target == tabcc_platform::Target::X86_64)
            && let Some(ty) = self.library_type(stem)
        {
            let plain = self.intern(stem);
            let symbol = self.implicit_function(plain, ty, Loc::NONE);
            self.scopes.bind_everywhere(name, symbol, false);
            return Ok(Some(self.reference(symbol, loc)));
        }
        let open = self.token.loc;
        self.expect(LeftParen)?;
        let result = match stem {
            "va_arg" | "convertvector" => self.builtin_with_type(stem, loc)?,
            "offsetof" => self.offset_of(loc)?,
            "types_compatible_p" => {
                let lengths = self.array_lengths.len();
                let first = self.type_name()?;
                self.expect(Comma)?;
                let second = self.type_name()?;
                self.array_lengths.truncate(lengths);
                let is_compatible = self.compatible_unqualified(first, second);
                self.integer_expr(is_compatible.into(), Type::INT, Span::at(loc))
            }
            "choose_expr" => {
                let is_first = self.integer_constant("the condition of '__builtin_choose_expr'")? != Some(0);
                let mut arm = |is_chosen: bool| {
                    self.expect(Comma)?;
                    self.evaluated(if is_chosen { self.evaluation } else { Evaluation::Never }, Self::assignment)
                };
                [arm(is_first)?, arm(!is_first)?][usize::from(!is_first)]
            }
            _ => {
                let start = self.arguments(open)?;
                let mut call = Call { arguments: self.open_exprs.split_off(start), span: self.since(loc) };
                if !stem.starts_with("va_") && stem != "c23_va_start" {
                    call.arguments.iter_mut().for_each(|argument| *argument = self.value(*argument));
                }
                let result = match (number, atomic) {
                    _ if call.arguments.iter().any(|&argument| self.tree[argument].ty.is_error()) => {
                        Some(self.error_expr(loc))
                    }
                    (Some(number), _) => self.number_builtin(number, &call),
                    (_, Some(atomic)) => self.atomic_builtin(atomic, &call),
                    _ => self.general_builtin(stem, &call),
                };
                return Ok(Some(result.unwrap_or_else(|| {
                    report!(self, Arguments, loc, "wrong number or types of arguments to '{word}'").span(call.span);
                    self.error_expr(loc)
                })));
            }
        };
        self.close(RightParen, open)?;
        self.tree[result].span = self.since(loc);
        Ok(Some(result))
    }

    fn builtin_node(&mut self, builtin: Builtin, arguments: &[ExprId], ty: Type, span: Span) -> ExprId {
        let arguments = self.expr_list(arguments);
        self.add_expr(ExprKind::Builtin(builtin, arguments), ty, span.first, span)
    }

    /// Whether a number is made of variables and literals alone, so that evaluating it cannot be noticed.
    fn may_become_constant(&self, value: ExprId) -> bool {
        let (tree, mut pending) = (&self.tree, vec![value]);
        while let Some(id) = pending.pop() {
            let ty = tree[id].ty;
            if !tree.types.is_arithmetic(ty) || ty.has(crate::VOLATILE | crate::ATOMIC) || tree.types.size(ty) > 8 {
                return false;
            }
            match tree[id].kind {
                ExprKind::Integer { .. } | ExprKind::Wide { .. } | ExprKind::Symbol(_) => {}
                ExprKind::Convert(operand) | ExprKind::Cast(operand) | ExprKind::Unary(_, operand) => {
                    pending.push(operand)
                }
                ExprKind::Binary(_, left, right) => pending.extend([left, right]),
                ExprKind::Index(base, index) if self.is_string(base) => pending.push(index),
                _ => return false,
            }
        }
        !matches!(tree.types.kind(tree[value].ty), Kind::Complex(_))
    }

    fn is_string(&self, value: ExprId) -> bool {
        matches!(self.tree[value].kind, ExprKind::Decay(array) if matches!(self.tree[array].kind, ExprKind::String(_)))
    }

    /// Converts an argument as a prototype would.
    fn builtin_argument(&mut self, call: &Call, index: usize, ty: Type) -> ExprId {
        self.convert_for(call.arguments[index], ty, Purpose::Argument(index + 1, None, Loc::NONE))
    }

    /// Evaluates the arguments from `first`, which are otherwise ignored, before a result.
    fn after_ignored(&mut self, call: &Call, first: usize, result: ExprId) -> ExprId {
        let ignored = call.arguments.iter().skip(first).rev();
        ignored.fold(result, |result, &argument| {
            if self.is_constant(argument) { result } else { self.comma(argument, result, call.span.first) }
        })
    }

    fn nothing(&mut self, span: Span) -> ExprId {
        self.zero(Type::VOID, span)
    }

    fn general_builtin(&mut self, stem: &str, call: &Call) -> Option<ExprId> {
        let (span, loc) = (call.span, call.span.first);
        Some(match (stem, &call.arguments[..]) {
            ("constant_p", &[value]) => {
                let is_known = self.is_string(value) || self.is_constant(value);
                let is_open = !is_known && self.options.optimize && self.evaluation == Evaluation::AtRunTime;
                match is_open && self.may_become_constant(value) {
                    true => self.builtin_node(Builtin::IsConstant, &[value], Type::INT, span),
                    false => self.integer_expr(is_known.into(), Type::INT, span),
                }
            }
            ("classify_type", &[value]) => {
                let class = match self.tree.types.kind(self.tree[value].ty) {
                    Kind::Integer(_) | Kind::Enum(_) => 1,
                    Kind::Pointer(_) | Kind::NullPointer => 5,
                    Kind::Float(_) => 8,
                    Kind::Complex(_) => 9,
                    Kind::Record(id) => 12 + i128::from(self.tree.types.records[id].is_union),
                    _ => -1,
                };
                self.integer_expr(class, Type::INT, span)
            }
            ("expect" | "expect_with_probability", &[_, expected, ..]) => {
                let mut value = self.builtin_argument(call, 0, Type::LONG);
                if let (false, Some(truth)) = (self.is_constant(value), self.tree.truth(expected)) {
                    value = self.builtin_node(Builtin::Expect(truth), &[value], Type::LONG, span);
                }
                self.after_ignored(call, 1, value)
            }
            ("assume_aligned" | "extract_return_addr", &[pointer, ..]) => {
                let pointer = self.cast(pointer, Type::VOID_POINTER, span);
                self.after_ignored(call, 1, pointer)
            }
            ("prefetch" | "__clear_cache", [_, ..]) => {
                let nothing = self.nothing(span);
                self.after_ignored(call, 0, nothing)
            }
            ("object_size" | "dynamic_object_size", &[_, kind]) => {
                self.integer_expr(if self.tree.integer(kind)? < 2 { -1 } else { 0 }, Type::UNSIGNED_LONG, span)
            }
            ("alloca", [_]) => {
                let size = self.builtin_argument(call, 0, Type::UNSIGNED_LONG);
                self.builtin_node(Builtin::Alloca, &[size], Type::VOID_POINTER, span)
            }
            ("setjmp" | "longjmp", &[buffer, ..]) => self.jump_through(buffer, stem == "setjmp", span)?,
            ("trap", []) => self.builtin_node(Builtin::Trap, &[], Type::VOID, span),
            ("unreachable", []) => self.builtin_node(Builtin::Unreachable, &[], Type::VOID, span),
            ("frame_address" | "return_address", &[level]) if (0..=1024).contains(&self.tree.integer(level)?) => {
                let builtin = if stem == "frame_address" { Builtin::FrameAddress } else { Builtin::ReturnAddress };
                self.builtin_node(builtin, &[level], Type::VOID_POINTER, span)
            }
            ("complex", &[real, imaginary]) => {
                let [a, b] = [real, imaginary].map(|part| self.tree.types.kind(self.tree[part].ty));
                (a == b && matches!(a, Kind::Float(_))).then(|| self.make_complex(real, imaginary, span))?
            }
            ("shuffle", &[first, mask]) => self.shuffle(&[first], &[mask], span)?,
            ("shuffle", &[first, second, mask]) => self.shuffle(&[first, second], &[mask], span)?,
            ("shufflevector", [first, second, indexes @ ..]) if indexes.len().is_power_of_two() => {
                self.shuffle(&[*first, *second], indexes, span)?
            }
            ("LINE", []) => self.integer_expr(self.input.sources.map.position(loc)?.line.into(), Type::INT, span),
            ("FILE", []) => {
                let name = self.string_expr(self.input.sources.map.position(loc)?.file.into(), Type::CHAR, span);
                self.value(name)
            }
            _ => return self.list_builtin(stem, call),
        })
    }

    /// Calls a function of the C library that the program need not have declared.
    fn call_library(&mut self, name: &str, arguments: &[ExprId], span: Span) -> Option<ExprId> {
        let (name, ty) = (self.intern(name), self.library_type(name)?);
        let function = self.implicit_function(name, ty, span.first);
        let (callee, start) = (self.reference(function, span.first), self.open_exprs.len());
        self.open_exprs.extend(arguments);
        Some(self.call(callee, start, span))
    }

    /// The five-word buffer of `__builtin_setjmp` gets a pointer to a real `jmp_buf` in the caller's frame.
    fn jump_through(&mut self, buffer: ExprId, is_set: bool, span: Span) -> Option<ExprId> {
        const JMP_BUF_WORDS: u64 = 40;
        let (loc, words) = (span.first, self.tree.types.pointer_to(Type::VOID_POINTER));
        let buffer = self.cast(buffer, words, span);
        let first_word = self.dereference(buffer, loc);
        if !is_set {
            let one = self.integer_expr(1, Type::INT, span);
            return self.call_library("_longjmp", &[first_word, one], span);
        }
        let ty = self.tree.types.array_of(Type::LONG, crate::Length::Fixed(JMP_BUF_WORDS));
        let symbol = self.add_symbol(crate::SymbolKind::Local, Name::EMPTY, ty, loc);
        let real = self.reference(symbol, loc);
        let stored = self.assign(first_word, real, loc);
        self.call_library("_setjmp", &[stored], span)
    }

    /// `va_arg(list, type)` and `__builtin_convertvector(vector, type)`.
    fn builtin_with_type(&mut self, stem: &str, loc: Loc) -> Parsed<ExprId> {
        let (operand, lengths) = (self.assignment()?, self.array_lengths.len());
        self.expect(Comma)?;
        let (type_loc, ty) = (self.token.loc, self.type_name()?.unqualified());
        let (types, span) = (&self.tree.types, self.since(loc));
        let result = match (types.kind(self.tree[operand].ty), types.kind(ty)) {
            (Kind::Error, _) | (_, Kind::Error) => return Ok(self.error_expr(loc)),
            (Kind::Vector(_, count), Kind::Vector(_, wanted)) if stem == "convertvector" && count == wanted => {
                let (first, vector) = self.temporary(operand);
                let lanes: Vec<ExprId> = (0..count).map(|index| self.lane(vector, index)).collect();
                let converted = self.vector_of(ty, &lanes, span);
                Some(self.comma(first, converted, loc))
            }
            _ if stem == "va_arg" && types.is_complete(ty) && !types.is_array(ty) && !types.is_function(ty) => {
                let passed = self.promoted_argument_type(ty);
                if self.tree.types.size(passed) != self.tree.types.size(ty) {
                    report!(
                        self,
                        Varargs,
                        type_loc,
                        "{} is promoted to {} when passed through '...'",
                        self.show(ty),
                        self.show(passed)
                    );
                }
                self.list_address(operand).map(|list| {
                    let value = self.builtin_node(Builtin::VaArg, &[list], passed, span);
                    self.convert(value, ty)
                })
            }
            _ => None,
        };
        let Some(result) = result else {
            report!(
                self,
                Arguments,
                loc,
                "wrong types of arguments to '{stem}': {} and {}",
                self.show(self.tree[operand].ty),
                self.show(ty)
            );
            return Ok(self.error_expr(loc));
        };
        Ok(self.after_array_lengths(lengths, result))
    }

    fn offset_of(&mut self, loc: Loc) -> Parsed<ExprId> {
        let ty = self.type_name()?;
        self.expect(Comma)?;
        let pointer = self.tree.types.pointer_to(ty);
        let null = self.zero(pointer, Span::at(loc));
        let mut member = self.dereference(null, loc);
        loop {
            let (name, name_loc) = self.identifier()?;
            member = self.member(member, false, name_loc, name, name_loc);
            while self.accept(LeftBracket) {
                let index = self.expression()?;
                self.expect(RightBracket)?;
                member = self.subscript(member, index, self.previous);
            }
            if !self.accept(Dot) {
                break;
            }
        }
        let address = self.address_of(member, loc);
        if self.tree[address].ty.is_error() && !self.at(RightParen) {
            return Err(Recover);
        }
        Ok(self.cast(address, Type::UNSIGNED_LONG, self.since(loc)))
    }

    fn lane(&mut self, vector: ExprId, index: u32) -> ExprId {
        let Expr { loc, span, .. } = self.tree[vector];
        let index = self.integer_expr(index.into(), Type::INT, span);
        self.subscript(vector, index, loc)
    }

    fn vector_of(&mut self, ty: Type, lanes: &[ExprId], span: Span) -> ExprId {
        let Kind::Vector(element, _) = self.tree.types.kind(ty) else { return self.error_expr(span.first) };
        let size = self.tree.types.size(element);
        let init =
            |(index, &lane)| Init { offset: index * size, ty: element, bits: None, value: self.convert(lane, element) };
        let inits: Vec<Init> = (0..).zip(lanes).map(init).collect();
        self.literal_of(ty, &inits, span)
    }

    /// Picks lanes from one or two vectors, by a vector of indexes or by a list of them.
    fn shuffle(&mut self, sources: &[ExprId], selectors: &[ExprId], span: Span) -> Option<ExprId> {
        let (ty, loc) = (self.tree[sources[0]].ty.unqualified(), span.first);
        let Kind::Vector(element, count) = self.tree.types.kind(ty) else { return None };
        if !sources.iter().all(|&source| self.compatible(self.tree[source].ty.unqualified(), ty)) {
            return None;
        }
        let (size, total) = (self.tree.types.size(ty), count * sources.len() as u32);
        let inits: Vec<Init> =
            (0..).zip(sources).map(|(index, &value)| Init { offset: index * size, ty, bits: None, value }).collect();
        let joined_type = self.tree.types.add(Kind::Vector(element, total));
        let joined = self.literal_of(joined_type, &inits, span);
        let (mut setup, joined) = self.temporary(joined);
        let mut indexes = selectors.to_vec();
        if let Kind::Vector(_, lanes) = self.tree.types.kind(self.tree[selectors[0]].ty) {
            let (assignment, mask) = self.temporary(selectors[0]);
            setup = self.comma(setup, assignment, loc);
            indexes = (0..lanes).map(|index| self.lane(mask, index)).collect();
        }
        let last = self.integer_expr((total - 1).into(), Type::INT, span);
        for index in &mut indexes {
            let wrapped = self.binary(BinaryOp::And, *index, last, loc);
            *index = self.subscript(joined, wrapped, loc);
        }
        let ty = self.tree.types.add(Kind::Vector(element, indexes.len() as u32));
        let result = self.vector_of(ty, &indexes, span);
        Some(self.comma(setup, result, loc))
    }
}
