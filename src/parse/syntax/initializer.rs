//! Initializers (C23 6.7.11), flattened to values at offsets.
//! Each pair of braces keeps a path from its own object down to the subobject that the next value goes to.

use crate::check::assign::Purpose;
use crate::{BitField, ExprId, ExprKind, Field, Id, Init, Kind, Length, Parsed, Parser, Recover, Type, report};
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

/// `[first ... last]`, which is read as `[first]` and then copied.
#[derive(Clone, Copy)]
struct Range {
    /// The place of its array in the path.
    depth: usize,
    copies: u64,
    stride: u64,
}

/// The offsets that `offset` is copied to by some ranges, in order and with itself first.
fn repetitions(offset: u64, ranges: &[Range]) -> Vec<u64> {
    ranges.iter().fold(vec![offset], |offsets, range| {
        let along = |offset: u64| (0..=range.copies).map(move |copy| offset.saturating_add(copy * range.stride));
        offsets.into_iter().flat_map(along).collect()
    })
}

/// The state of one whole initializer.
#[derive(Default)]
struct Progress {
    /// Its first item in `open_inits`.
    start: usize,
    /// No value so far reaches beyond this bit.
    reach: u64,
    has_elided_braces: bool,
    /// The member last initialized in each union, by the union's offset and first field.
    union_members: BTreeMap<(u64, usize), u64>,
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
                self.designation(&mut path, &mut ranges)?;
            }
            let mut slot = self.next_slot(&mut path);
            let mut start = 0;
            if self.at(LeftBrace) {
                if let Some(slot) = slot {
                    self.choose_union_members(&path, &ranges, progress);
                    if slot.bits.is_none() && slot.offset.saturating_mul(8) < progress.reach {
                        self.forget(slot.ty, &repetitions(slot.offset, &ranges), progress);
                    }
                    start = self.open_inits.len();
                    self.braced_initializer(slot, progress)?;
                    self.copy_union_members(slot, &ranges, progress)?;
                } else {
                    self.advance();
                    self.skip_past(LeftBrace, RightBrace);
                }
            } else {
                let value = self.assignment()?;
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
                    progress.has_elided_braces = true;
                    // As in gcc, an aggregate with no room still takes one value, as an excess.
                    slot = self.current(path.push_mut(Level { slot: aggregate, index: 0 }));
                }
                if let Some(slot) = slot {
                    self.choose_union_members(&path, &ranges, progress);
                    start = self.open_inits.len();
                    self.place(slot, value, progress);
                }
            }
            if slot.is_some() {
                self.repeat(start, &ranges, &mut path, progress)?;
            } else if !std::mem::replace(&mut has_excess, true) {
                let full = path[path.len() - 1].slot.ty;
                report!(self, ExcessInitializers, loc, "excess elements in initializer of {}", self.show(full));
            }
            if slot.is_some() || path.len() > 1 {
                length = length.max(path[0].index + 1);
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

    /// Extends the path to the designated subobject. Ranges lead to their first elements.
    fn designation(&mut self, path: &mut Vec<Level>, ranges: &mut Vec<Range>) -> Parsed<()> {
        self.extension(self.token.loc, Some(Standard::C99), "a designator");
        loop {
            let depth = path.len() - 1;
            if self.at(LeftBracket) {
                let (first, last) = self.index_designator(path[depth].slot.ty)?;
                path[depth].index = first;
                if let Kind::Array(element, _) = self.tree.types.kind(path[depth].slot.ty)
                    && last > first
                {
                    ranges.push(Range { depth, copies: last - first, stride: self.tree.types.size(element) });
                    self.check_value_count(
                        ranges.iter().fold(1, |count: u64, range| count.saturating_mul(range.copies + 1)),
                    )?;
                }
            } else {
                let is_old_style = !self.accept(Dot);
                let (name, loc) = self.identifier()?;
                self.field_designator(path, name, loc)?;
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

    fn field_designator(&mut self, path: &mut Vec<Level>, name: Name, loc: Loc) -> Parsed<()> {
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

            path[depth].index = (field.index() - record.fields.range().start) as u64;
            if self.tree.types.fields[field].name == name {
                return Ok(());
            }
            let slot = self.current(&mut path[depth]).ok_or(Recover)?;
            path.push(Level { slot, index: 0 });
        }
    }

    /// Notes which member of each union on the path is being initialized, and drops the values of any other.
    #[inline]
    fn choose_union_members(&mut self, path: &[Level], ranges: &[Range], progress: &mut Progress) {
        for (depth, &Level { slot, index }) in path.iter().enumerate() {
            // A union that has no entry holds its first member, so most initializers make none.
            if let Some(union) = self.tree.types.record(slot.ty).filter(|record| record.is_union)
                && (index > 0 || !progress.union_members.is_empty())
            {
                let fields = union.fields.range().start;
                let mut changed =
                    repetitions(slot.offset, &ranges[..ranges.partition_point(|range| range.depth < depth)]);
                changed.retain(|&offset| progress.union_members.insert((offset, fields), index).unwrap_or(0) != index);
                if changed.first().is_some_and(|first| first.saturating_mul(8) < progress.reach) {
                    self.forget(slot.ty, &changed, progress);
                }
            }
        }
    }

    /// The copies that ranges make of a subobject hold the same members of its unions as it does.
    fn copy_union_members(&mut self, slot: Slot, ranges: &[Range], progress: &mut Progress) -> Parsed<()> {
        if ranges.is_empty() {
            return Ok(());
        }
        let inside = (slot.offset, 0)..(slot.offset.saturating_add(self.tree.types.size(slot.ty)), 0);
        let chosen: Vec<_> = progress.union_members.range(inside).map(|(&union, &index)| (union, index)).collect();
        for ((offset, fields), index) in chosen {
            progress.union_members.extend(repetitions(offset, ranges).into_iter().map(|copy| ((copy, fields), index)));
            self.check_value_count(progress.union_members.len() as u64)?;
        }
        Ok(())
    }

    /// Drops the earlier values inside the subobjects of a type that are being initialized anew. `offsets` are in order.
    fn forget(&mut self, ty: Type, offsets: &[u64], progress: &Progress) {
        let (types, size) = (&self.tree.types, self.tree.types.size(ty));
        let is_inside = |init: &mut Init| {
            let Some(before) = offsets[..offsets.partition_point(|&offset| offset <= init.offset)].last() else {
                return false;
            };
            let start = init.offset - before;
            start < size && init.bits.map_or_else(|| types.size(init.ty), |bits| bits.size.into()) <= size - start
        };
        self.open_inits.extract_if(progress.start.., is_inside).for_each(drop);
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

    fn check_value_count(&mut self, count: u64) -> Parsed<()> {
        if count <= MAX_VALUES {
            return Ok(());
        }
        Err(self.exceed_limit(self.previous, format!("the initializer passes the limit of {MAX_VALUES} values")))
    }

    /// Repeats the values from `start` in a form that has no effects, so that each is evaluated once however often it is copied.
    fn save_values(&mut self, start: usize) {
        for index in start..self.open_inits.len() {
            let mut again = self.open_inits[index];
            if !self.tree.types.is_array(again.ty) {
                (self.open_inits[index].value, again.value) = self.evaluate_once(again.value);
            }
            self.open_inits.push(again);
        }
    }

    /// Copies the values from `start` to the other elements of each range, and moves the path to the last of them.
    fn repeat(
        &mut self,
        mut start: usize,
        ranges: &[Range],
        path: &mut [Level],
        progress: &mut Progress,
    ) -> Parsed<()> {
        let written = self.open_inits.len();
        let is_fixed = |init: &Init| self.is_constant(init.value);
        if !ranges.is_empty()
            && self.evaluation == crate::Evaluation::AtRunTime
            && !self.open_inits[start..].iter().all(is_fixed)
        {
            self.save_values(start);
            start = written;
        }
        for &Range { depth, copies, stride } in ranges.iter().rev() {
            let (last, end) = (path[depth].index + copies, self.open_inits.len());
            self.check_value_count(copies.saturating_mul((end - start).max(1) as u64).saturating_add(end as u64))?;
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
