//! Initializers (C23 6.7.11), flattened to values at offsets.
//! Each pair of braces keeps a path from its own object down to the subobject that the next value goes to.

use crate::check::assign::Purpose;
use crate::{
    BitField, ExprId, ExprKind, Field, FieldId, Id, Init, Kind, Length, Parsed, Parser, Recover, Type, report,
};
use std::collections::BTreeMap;
use tabcc_preprocess::TokenKind::{self, Colon, Comma, Dot, Equal, LeftBrace, LeftBracket, RightBrace, RightBracket};
use tabcc_source::{Loc, Name, Problem, Standard};

/// The most values that ranges such as `[0 ... 9] =` may make of one initializer.
const MAX_VALUES: u64 = 1 << 24;

/// An object or subobject.
#[derive(Clone, Copy)]
struct Slot {
    ty: Type,
    offset: u64,
    bits: Option<BitField>,
}

/// An aggregate, and the index of its current element or field.
#[derive(Clone, Copy)]
struct Level {
    slot: Slot,
    index: u64,
}

/// The state of one whole initializer.
#[derive(Default)]
struct Progress {
    /// Its first item in `open_inits`.
    start: usize,
    /// No value so far reaches beyond this bit.
    reach: u64,
    has_elided_braces: bool,
    /// The member last designated in each union, by the union's offset and first field.
    union_members: BTreeMap<(u64, usize), usize>,
}

impl Parser<'_> {
    /// Reads the initializer of an object onto `open_inits`, and gives the type, completed if it was an array of unknown length.
    pub(super) fn initializer(&mut self, mut ty: Type, loc: Loc) -> Parsed<Type> {
        let is_empty = self.at(LeftBrace) && self.peek().kind == RightBrace;
        if self.tree.types.is_variable_length(ty) && !is_empty {
            report!(
                self,
                Initializer,
                loc,
                "variable-sized object may not be initialized except with an empty initializer"
            )
            .advise("an array's length is fixed only if it is a constant, such as a number or a #define");
            ty = Type::ERROR;
        } else if !self.tree.types.is_complete(ty) && !self.tree.types.is_array(ty) {
            report!(self, IncompleteType, loc, "a variable of incomplete type {} cannot be initialized", self.show(ty))
                .advise("until a type is defined, only a pointer to it can be declared");
            ty = Type::ERROR;
        }
        let slot = Slot { ty, offset: 0, bits: None };
        let mut progress = Progress { start: self.open_inits.len(), ..Progress::default() };
        let length = if self.at(LeftBrace) {
            self.braced_initializer(slot, &mut progress).inspect_err(|_| self.open_inits.truncate(progress.start))?
        } else {
            let value = self.assignment()?;
            if self.tree.types.is_array(ty) && !self.initializes_whole(slot, value) {
                if !self.tree[value].ty.is_error() {
                    let crate::Expr { loc, span, .. } = self.tree[value];
                    report!(
                        self,
                        Initializer,
                        loc,
                        "an array of type {} must be initialized with a list in braces",
                        self.show(ty)
                    )
                    .span(span);
                }
                return Ok(Type::ERROR);
            }
            self.place(slot, value, &mut progress)
        };
        let is_zero = matches!(self.open_inits[progress.start..], [only] if self.tree.truth(only.value) == Some(false));
        if progress.has_elided_braces && !is_zero {
            report!(self, MissingBraces, loc, "missing braces around initializer");
        }
        Ok(match self.tree.types.kind(ty) {
            Kind::Array(element, Length::Unknown) => self.tree.types.array_of(element, Length::Fixed(length)),
            _ => ty,
        })
    }

    fn is_aggregate(&self, ty: Type) -> bool {
        matches!(self.tree.types.kind(ty), Kind::Array(..) | Kind::Record(_) | Kind::Vector(..))
    }

    /// Whether a value is for this slot as a whole, rather than for its first subobject.
    fn initializes_whole(&mut self, slot: Slot, value: ExprId) -> bool {
        let (types, given) = (&self.tree.types, self.tree[value].ty);
        match (types.kind(slot.ty), types.kind(given), self.tree[value].kind) {
            (Kind::Array(element, _), Kind::Array(unit, _), ExprKind::String(_)) => {
                types.is_integer(element) && types.size(element) == types.size(unit) && !types.is_bool(element)
            }
            (Kind::Array(..), Kind::Array(..), ExprKind::Symbol(symbol)) if self.tree[symbol].name.is_empty() => {
                self.compatible(slot.ty, given)
            }
            (Kind::Array(..), ..) => false,
            (Kind::Record(_) | Kind::Vector(..), ..) => self.compatible(slot.ty.unqualified(), given.unqualified()),
            _ => true,
        }
    }

    /// The subobject at a level's index, which moves past unnamed bit-fields. `None` at the end.
    fn current(&self, level: &mut Level) -> Option<Slot> {
        let types = &self.tree.types;
        let (element, length) = match types.kind(level.slot.ty) {
            Kind::Array(element, Length::Fixed(length)) => (element, length),
            Kind::Array(element, _) => (element, u64::MAX),
            Kind::Vector(element, length) => (element, length.into()),
            Kind::Record(id) => loop {
                let Field { ty, offset, bits, name, .. } =
                    *types.fields_of(&types.records[id]).get(usize::try_from(level.index).ok()?)?;
                if bits.is_none() || !name.is_empty() {
                    return Some(Slot { ty, offset: level.slot.offset + offset, bits });
                }
                level.index += 1;
            },
            _ => return (level.index == 0 || level.slot.ty.is_error()).then_some(level.slot),
        };
        let offset = level.slot.offset.saturating_add(types.size(element).saturating_mul(level.index));
        (level.index < length).then_some(Slot { ty: element, offset, bits: None })
    }

    fn is_union(&self, ty: Type) -> bool {
        self.tree.types.record(ty).is_some_and(|record| record.is_union)
    }

    fn step_past(&self, level: &mut Level) {
        level.index = if self.is_union(level.slot.ty) { u64::from(u32::MAX) } else { level.index + 1 };
    }

    /// Finds the next subobject, leaving the aggregates that are full.
    fn next_slot(&self, path: &mut Vec<Level>) -> Option<Slot> {
        loop {
            if let Some(slot) = self.current(path.last_mut()?) {
                return Some(slot);
            }
            if path.len() == 1 {
                return None;
            }
            path.pop();
            self.step_past(path.last_mut()?);
        }
    }

    /// Reads `{ … }` for an object, and gives the number of elements that it has as an array.
    fn braced_initializer(&mut self, object: Slot, progress: &mut Progress) -> Parsed<u64> {
        let open = self.advance();
        if self.at(RightBrace) {
            self.extension(open, Some(Standard::C23), "empty initializer braces");
        }
        let length = self.nested(|parser| parser.initializer_list(object, progress));
        if length.is_ok()
            && matches!(
                self.token.kind,
                TokenKind::Number | TokenKind::Identifier | TokenKind::Character | TokenKind::String | LeftBrace
            )
        {
            let after = self.input.sources.map.after(self.previous);
            self.syntax_error(Problem::Syntax, after, "',' or '}'").insert(after, ",");
        }
        let closed = length.and_then(|length| self.close(RightBrace, open).map(|()| length));
        if closed.is_err() {
            while !matches!(self.token.kind, RightBrace | TokenKind::Semicolon | TokenKind::End) {
                if self.accept(LeftBrace) {
                    self.skip_past(LeftBrace, RightBrace);
                } else {
                    self.advance();
                }
            }
            self.accept(RightBrace);
        }
        closed
    }

    fn initializer_list(&mut self, object: Slot, progress: &mut Progress) -> Parsed<u64> {
        let mut path = vec![Level { slot: object, index: 0 }];
        let (mut length, mut has_designators, mut has_excess) = (0, false, false);
        let first_item = self.open_inits.len();
        while !self.at(RightBrace) {
            let (loc, mut ranges) = (self.token.loc, Vec::new());
            if self.at_designator() {
                has_designators = true;
                path.truncate(1);
                self.designation(&mut path, &mut ranges, progress)?;
            }
            let mut slot = self.next_slot(&mut path);
            let mut start = self.open_inits.len();
            if self.at(LeftBrace) {
                if let Some(slot) = slot {
                    self.forget(slot, progress);
                    start = self.open_inits.len();
                    self.braced_initializer(slot, progress)?;
                } else {
                    self.advance();
                    self.skip_past(LeftBrace, RightBrace);
                }
            } else {
                let mut value = self.assignment()?;
                if path.len() == 1
                    && path[0].index == 0
                    && !has_designators
                    && self.tree.types.is_array(object.ty)
                    && self.initializes_whole(object, value)
                {
                    self.accept(Comma);
                    return Ok(self.place(object, value, progress));
                }
                while let Some(aggregate) =
                    slot.filter(|&slot| self.is_aggregate(slot.ty) && !self.initializes_whole(slot, value))
                {
                    if self.tree.types.size(aggregate.ty) == 0
                        && self.tree.types.is_complete(aggregate.ty)
                        && path.len() == 1
                        && self.tree.types.is_array(object.ty)
                    {
                        slot = None;
                        break;
                    }
                    progress.has_elided_braces = true;
                    path.push(Level { slot: aggregate, index: 0 });
                    slot = self.next_slot(&mut path);
                }
                if let Some(slot) = slot {
                    let mut again = value;
                    if !ranges.is_empty()
                        && self.evaluation == crate::Evaluation::AtRunTime
                        && !self.tree.types.is_array(slot.ty)
                    {
                        (value, again) = self.evaluate_once(value);
                    }
                    self.place(slot, value, progress);
                    start = self.open_inits.len() - 1;
                    if again != value {
                        self.place(slot, again, &mut Progress::default());
                        start += 1;
                    }
                }
            }
            if slot.is_some() {
                self.repeat(start, &ranges, &mut path, progress)?;
                length = length.max(path[0].index + 1);
            } else if !std::mem::replace(&mut has_excess, true) {
                report!(self, ExcessInitializers, loc, "excess elements in initializer of {}", self.show(object.ty));
            }
            if let Some(level) = path.last_mut() {
                self.step_past(level);
            }
            if !self.accept(Comma) {
                break;
            }
        }
        let is_zero = self
            .open_inits
            .get(first_item..)
            .is_none_or(|items| matches!(items, [only] if self.tree.truth(only.value) == Some(false)));
        if !has_designators && !is_zero && length > 0 {
            self.check_missing_field(object.ty, length);
        }
        Ok(length)
    }

    fn check_missing_field(&mut self, ty: Type, given: u64) {
        if let Some(record) = self.tree.types.record(ty).filter(|record| !record.is_union)
            && self.wants(Problem::MissingFieldInitializers, self.token.loc)
            && let Some(field) =
                self.tree.types.fields_of(record).iter().skip(given as usize).find(|field| !field.name.is_empty())
            && self.tree.types.size(field.ty) > 0
        {
            report!(
                self,
                MissingFieldInitializers,
                self.token.loc,
                "missing initializer for field '{}' of {}",
                self.text(field.name),
                self.show(ty)
            );
        }
    }

    fn at_designator(&mut self) -> bool {
        self.at(Dot) || self.at(LeftBracket) || (self.at(TokenKind::Identifier) && self.peek().kind == Colon)
    }

    /// Extends the path to the designated subobject. Each range is noted as its level and its last index.
    fn designation(
        &mut self,
        path: &mut Vec<Level>,
        ranges: &mut Vec<(usize, u64)>,
        progress: &mut Progress,
    ) -> Parsed<()> {
        self.extension(self.token.loc, Some(Standard::C99), "a designator");
        loop {
            let depth = path.len() - 1;
            if self.at(LeftBracket) {
                let (first, last) = self.index_designator(path[depth].slot.ty)?;
                path[depth].index = first;
                ranges.extend((last > first).then_some((depth, last)));
            } else {
                let is_old_style = !self.accept(Dot);
                let (name, loc) = self.identifier()?;
                self.field_designator(path, name, loc, progress)?;
                if is_old_style {
                    return self.expect(Colon);
                }
            }
            if !self.at(Dot) && !self.at(LeftBracket) {
                self.accept(Equal);
                return Ok(());
            }
            let slot = path.last_mut().and_then(|level| self.current(level)).ok_or(Recover)?;
            path.push(Level { slot, index: 0 });
        }
    }

    fn index_designator(&mut self, array: Type) -> Parsed<(u64, u64)> {
        let loc = self.advance();
        let first = self.integer_constant("an index in an initializer")?.ok_or(Recover)?;
        let last = if self.accept(TokenKind::Ellipsis) {
            self.integer_constant("an index in an initializer")?.ok_or(Recover)?
        } else {
            first
        };
        self.close(RightBracket, loc)?;
        let length = match self.tree.types.kind(array) {
            Kind::Array(_, Length::Fixed(length)) => length,
            Kind::Array(element, _) => (1 << 40) / self.tree.types.size(element).max(1),
            Kind::Error => return Err(Recover),
            _ => {
                report!(self, Initializer, loc, "array index in non-array initializer");
                return Err(Recover);
            }
        };
        if first < 0 || last < first || last >= length.into() {
            report!(self, Initializer, loc, "array index in initializer exceeds array bounds");
            return Err(Recover);
        }
        Ok((first as u64, last as u64))
    }

    fn field_designator(&mut self, path: &mut Vec<Level>, name: Name, loc: Loc, progress: &mut Progress) -> Parsed<()> {
        loop {
            let depth = path.len() - 1;
            let slot = path[depth].slot;
            let Some(record) = self.tree.types.record(slot.ty).copied() else {
                if !slot.ty.is_error() {
                    report!(self, Initializer, loc, "field name not in record or union initializer");
                }
                return Err(Recover);
            };
            let Some(field) = self.find_field(&record, name) else {
                self.no_such_member(slot.ty, name, loc);
                return Err(Recover);
            };
            if record.is_union {
                self.switch_union_member(slot, record.fields.range().start, field, progress);
            }
            path[depth].index = (field.index() - record.fields.range().start) as u64;
            if self.tree.types.fields[field].name == name {
                return Ok(());
            }
            let slot = self.current(&mut path[depth]).ok_or(Recover)?;
            path.push(Level { slot, index: 0 });
        }
    }

    /// Drops a union's values if they were for another member. Without a designator, that was its first.
    fn switch_union_member(&mut self, union: Slot, first: usize, field: FieldId, progress: &mut Progress) {
        if progress.union_members.insert((union.offset, first), field.index()).unwrap_or(first) != field.index() {
            self.forget(union, progress);
        }
    }

    /// Drops the earlier values inside a subobject that is being initialized anew.
    fn forget(&mut self, slot: Slot, progress: &Progress) {
        let (types, size) = (&self.tree.types, self.tree.types.size(slot.ty));
        if slot.bits.is_none() && slot.offset.saturating_mul(8) < progress.reach {
            let is_inside = |init: &mut Init| {
                let start = init.offset.wrapping_sub(slot.offset);
                start < size && init.bits.map_or_else(|| types.size(init.ty), |bits| bits.size.into()) <= size - start
            };
            self.open_inits.extract_if(progress.start.., is_inside).for_each(drop);
        }
    }

    /// Records one value, and gives its length if it is a string.
    fn place(&mut self, slot: Slot, value: ExprId, progress: &mut Progress) -> u64 {
        let mut init = Init { offset: slot.offset, ty: slot.ty, bits: slot.bits, value };
        let mut length = 0;
        if let (Kind::Array(element, room), Kind::Array(_, Length::Fixed(given))) =
            (self.tree.types.kind(slot.ty), self.tree.types.kind(self.tree[value].ty))
        {
            length = given;
            match room {
                Length::Fixed(room) if room + 1 < given => {
                    let loc = self.tree[value].loc;
                    report!(
                        self,
                        ExcessInitializers,
                        loc,
                        "initializer-string for {} is too long: it needs {given} elements",
                        self.show(slot.ty)
                    );
                }
                Length::Fixed(_) => {}
                _ => init.ty = self.tree.types.array_of(element, Length::Fixed(given)),
            }
        } else {
            init.value = self.convert_for(value, slot.ty, Purpose::Initialization);
        }
        let first_bit = slot.offset.saturating_mul(8).saturating_add(slot.bits.map_or(0, |bits| bits.shift.into()));
        if first_bit < progress.reach {
            self.check_override(init, progress);
        }
        let width = slot.bits.map_or_else(|| self.tree.types.size(init.ty).saturating_mul(8), |bits| bits.width.into());
        progress.reach = progress.reach.max(first_bit.saturating_add(width));
        self.open_inits.push(init);
        length
    }

    fn check_override(&mut self, init: Init, progress: &Progress) {
        /// Only this many earlier values are looked at, so that the check stays linear.
        const WINDOW: usize = 1024;
        let loc = self.tree[init.value].loc;
        let mut earlier = self.open_inits[progress.start..].iter().rev().take(WINDOW);
        if self.wants(Problem::OverrideInit, loc)
            && !init.ty.is_error()
            && earlier.any(|other| (other.offset, other.bits) == (init.offset, init.bits))
        {
            report!(self, OverrideInit, loc, "initialized field overwritten");
        }
    }

    /// Copies the values from `start` to the other elements of each range, and moves the path to the last of them.
    fn repeat(
        &mut self,
        start: usize,
        ranges: &[(usize, u64)],
        path: &mut [Level],
        progress: &mut Progress,
    ) -> Parsed<()> {
        for &(depth, last) in ranges.iter().rev() {
            let Kind::Array(element, _) = self.tree.types.kind(path[depth].slot.ty) else { continue };
            let (stride, copies, end) =
                (self.tree.types.size(element), last.saturating_sub(path[depth].index), self.open_inits.len());
            if copies.saturating_mul((end - start).max(1) as u64).saturating_add(end as u64) > MAX_VALUES {
                return Err(self
                    .exceed_limit(self.previous, format!("the initializer passes the limit of {MAX_VALUES} values")));
            }
            for copy in 1..=copies {
                self.open_inits.extend_from_within(start..end);
                self.open_inits.iter_mut().rev().take(end - start).for_each(|init| init.offset += copy * stride);
            }
            path[depth].index = last;
            path[depth + 1..].iter_mut().for_each(|level| level.slot.offset += copies * stride);
            progress.reach = progress.reach.max((path[depth].slot.offset + (last + 1) * stride).saturating_mul(8));
        }
        Ok(())
    }
}
