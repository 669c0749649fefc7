//! Misuses of functions whose meaning is known, from an attribute or because they are the C library's.

use crate::{Definition, ExprId, ExprKind, FormatAttribute, FormatFamily, Linkage, List, Parser, SymbolId, report};
use tabcc_source::Loc;

fn library_format(name: &[u8]) -> Option<FormatAttribute> {
    let (family, format, takes_list) = match name {
        b"printf" | b"warn" | b"warnx" => (FormatFamily::Printf, 1, false),
        b"fprintf" | b"sprintf" | b"dprintf" | b"asprintf" | b"syslog" | b"err" | b"errx" => {
            (FormatFamily::Printf, 2, false)
        }
        b"snprintf" => (FormatFamily::Printf, 3, false),
        b"vprintf" => (FormatFamily::Printf, 1, true),
        b"vfprintf" | b"vsprintf" => (FormatFamily::Printf, 2, true),
        b"vsnprintf" => (FormatFamily::Printf, 3, true),
        b"scanf" => (FormatFamily::Scanf, 1, false),
        b"fscanf" | b"sscanf" => (FormatFamily::Scanf, 2, false),
        _ => return None,
    };
    Some(FormatAttribute { family, format, first: if takes_list { 0 } else { format + 1 } })
}

/// A bit for each parameter that must not be null.
fn library_nonnull(name: &[u8]) -> u16 {
    match name {
        b"strlen" | b"strchr" | b"strrchr" | b"strdup" | b"puts" | b"atoi" | b"atof" | b"atol" | b"printf"
        | b"fclose" | b"memset" => 1,
        b"strcpy" | b"strcat" | b"strcmp" | b"strstr" | b"fputs" | b"fopen" | b"fprintf" | b"memcpy" | b"memmove" => 3,
        _ => 0,
    }
}

impl Parser<'_> {
    /// The arguments are converted.
    pub(crate) fn lint_call(&mut self, function: SymbolId, arguments: List<ExprId>, loc: Loc) {
        let (symbol, attributes) = (&self.tree[function], self.tree.attributes_of(function));
        let is_library = (symbol.linkage, symbol.definition) == (Linkage::External, Definition::None)
            && !self.input.options.freestanding
            && (symbol.is_implicit || self.input.sources.map.is_system(symbol.loc));
        if !is_library && attributes.format.is_none() && attributes.nonnull == 0 {
            return;
        }
        let name = if is_library { self.text(symbol.name).to_owned() } else { String::new() };
        let (format, nonnull) = (
            attributes.format.or_else(|| library_format(name.as_bytes())),
            attributes.nonnull | library_nonnull(name.as_bytes()),
        );
        let arguments = self.tree[arguments].to_vec();
        for (index, &argument) in arguments.iter().enumerate().take(16).filter(|(index, _)| nonnull >> index & 1 != 0) {
            if self.tree.types.is_pointer(self.tree[argument].ty) && self.tree.integer(argument) == Some(0) {
                report!(self, Nonnull, loc, "argument {} null where non-null expected", index + 1);
            }
        }
        if let Some(format) = format {
            self.lint_format(format, &arguments);
        }
        self.lint_library_call(&name, &arguments, loc);
    }

    fn lint_library_call(&mut self, name: &str, arguments: &[ExprId], loc: Loc) {
        match (name, arguments) {
            ("free" | "realloc", &[pointer, ..]) => {
                if let Some(object) = self.addressed_object(pointer).map(|object| self.whole_object(object))
                    && matches!(self.tree[object].kind, ExprKind::Symbol(_) | ExprKind::String(_))
                {
                    report!(
                        self,
                        FreeNonheapObject,
                        loc,
                        "'{name}' called on unallocated object {}",
                        self.quote(object)
                    );
                }
            }
            ("abs" | "labs" | "llabs", &[value]) => {
                let (given, wanted) = (self.tree[self.unconverted(value)].ty.unqualified(), self.tree[value].ty);
                if self.tree.types.is_float(given)
                    || (self.tree.types.size(given) > self.tree.types.size(wanted) && self.tree.types.is_signed(given))
                {
                    report!(
                        self,
                        AbsoluteValue,
                        loc,
                        "'{name}' takes {}, so an argument of type {} is cut short",
                        self.show(wanted),
                        self.show(given)
                    );
                }
            }
            ("memset", &[_, value, length])
                if matches!(self.tree[self.written(length)].kind, ExprKind::Integer { value: 0, .. })
                    && self.tree.integer(value) != Some(0)
                    && !self.tree[length].loc.is_in_macro() =>
            {
                report!(
                    self,
                    MemsetTransposedArgs,
                    loc,
                    "'memset' used with constant zero length parameter; this could be due to transposed parameters"
                );
            }
            ("memset" | "memcpy" | "memmove" | "memcmp" | "strncpy" | "read", &[first, second, length])
            | ("fgets" | "snprintf", &[first @ second, length, ..]) => {
                let target = if name == "read" { second } else { first };
                self.lint_pointer_size(name, [first, second], length);
                if name != "memcmp" {
                    self.lint_room(name, target, self.tree.integer(length), loc);
                }
            }
            ("strcpy" | "strcat", &[target, source]) => {
                self.lint_room(name, target, self.literal_bytes(source).map(|text| text.len() as i128 + 1), loc)
            }
            ("gets", _) => {
                _ = report!(self, Deprecated, loc, "'gets' cannot limit what it reads, and C11 removed it; use 'fgets'")
            }
            _ => {}
        }
    }

    /// A pointer is converted to one whose target is `target`.
    pub(crate) fn lint_allocation(&mut self, pointer: ExprId, target: crate::Type) {
        if let crate::Expr { kind: ExprKind::Call(callee, arguments), loc, .. } = self.tree[pointer]
            && let [size] = self.tree[arguments]
            && let Some(size @ 1..) = self.tree.integer(size).filter(|&size| size < self.tree.types.size(target).into())
            && self.tree.callee(callee).is_some_and(|function| self.text(self.tree[function].name) == "malloc")
        {
            report!(
                self,
                AllocSize,
                loc,
                "allocation of insufficient size {size} for type {} with size {}",
                self.show(target),
                self.tree.types.size(target)
            );
        }
    }

    fn lint_pointer_size(&mut self, name: &str, pointers: [ExprId; 2], length: ExprId) {
        if let ExprKind::SizeOf(ty, Some(operand)) = self.tree[self.written(length)].kind
            && self.tree.types.is_pointer(ty)
            && pointers.iter().any(|&pointer| self.is_same_object(pointer, operand))
        {
            let crate::Expr { loc, span, .. } = self.tree[length];
            report!(
                self,
                SizeofPointerMemaccess,
                loc,
                "'sizeof' in this '{name}' call measures the pointer {}, not what it points to",
                self.quote(operand)
            )
            .span(span);
        }
    }

    /// The size of the whole variable that a pointer is the address of.
    pub(super) fn room_at(&self, pointer: ExprId) -> Option<i128> {
        let object = &self.tree[self.addressed_object(pointer)?];
        Some(self.tree.types.size(object.ty).into()).filter(|&size| {
            size > 0 && matches!(object.kind, ExprKind::Symbol(_)) && self.tree.types.is_complete(object.ty)
        })
    }

    fn lint_room(&mut self, name: &str, target: ExprId, length: Option<i128>, loc: Loc) {
        if let (Some(room), Some(length)) = (self.room_at(target), length)
            && length > room
            && self.evaluation != crate::Evaluation::Never
        {
            report!(
                self,
                StringopOverflow,
                loc,
                "'{name}' writing {length} bytes into a region of size {room} overflows the destination"
            );
        }
    }
}
