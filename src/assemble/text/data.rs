//! Directives that put data or padding in a section.

use super::cursor::Cursor;
use super::expression::float;
use super::{Outcome, Parser};
use crate::Assembler;
use crate::object::{FixupKind, FragmentKind, Operator, SectionSpec};
use rustc_apfloat::ieee::{Double, Single, X87DoubleExtended};
use tabcc_elf::abi;
use tabcc_isa::Value;
use tabcc_platform::Target;

impl Parser<'_> {
    pub(super) fn data_directive(&mut self, name: &[u8], cursor: &mut Cursor) -> Option<Outcome> {
        let is_x86 = self.builder.target == Target::X86_64;
        Some(match name {
            b".byte" | b".dc.b" => self.integers(1, cursor),
            b".short" | b".value" | b".hword" | b".2byte" | b".dc.w" => self.integers(2, cursor),
            b".word" => self.integers(if is_x86 { 2 } else { 4 }, cursor),
            b".long" | b".int" | b".4byte" | b".dc.l" => self.integers(4, cursor),
            b".quad" | b".8byte" | b".dc.a" => self.integers(8, cursor),
            b".xword" | b".dword" if !is_x86 => self.integers(8, cursor),
            b".octa" => self.each(cursor, &|parser, cursor| parser.octa(cursor)),
            b".uleb128" | b".sleb128" => self.each(cursor, &|parser, cursor| {
                parser.expression(cursor).map(|value| parser.builder.leb128(value, name[1] == b's'))
            }),
            b".float" | b".single" => self.floats(4, float::<Single>, cursor),
            b".double" => self.floats(8, float::<Double>, cursor),
            b".tfloat" if is_x86 => self.floats(10, float::<X87DoubleExtended>, cursor),
            b".ascii" | b".asciz" | b".string" => self.each(cursor, &|parser, cursor| {
                let mut bytes = cursor.string()?;
                while cursor.peek() == b'"' {
                    bytes.extend(cursor.string()?);
                }
                bytes.extend((name != b".ascii").then_some(0));
                parser.put(1, &bytes)
            }),
            b".zero" | b".space" | b".skip" => self.expression(cursor).and_then(|count| {
                let fill = self.optional_constant(cursor)?.unwrap_or(0);
                self.skip(count, fill as u8)
            }),
            b".fill" => self.fill(cursor),
            b".org" => self.expression(cursor).and_then(|place| {
                let fill = self.optional_constant(cursor)?.unwrap_or(0);
                self.move_to(place, fill as u8)
            }),
            b".align" => self.alignment(!is_x86, cursor),
            b".p2align" => self.alignment(true, cursor),
            b".balign" => self.alignment(false, cursor),
            b".incbin" => self.binary_file(cursor),
            b".ident" => cursor.string().map(|text| self.ident(&text)),
            b".ltorg" | b".pool" if !is_x86 => {
                self.builder.place_literals();
                Ok(())
            }
            b".inst" if !is_x86 => self.each(cursor, &|parser, cursor| {
                parser.constant(cursor).map(|word| parser.builder.instruction_word(word as u32, None))
            }),
            b".tlsdesccall" if !is_x86 => self.expression(cursor).map(|value| {
                let value = value.with(tabcc_isa::Modifier::TlsDesc);
                self.builder.fixup(0, FixupKind::Marker(abi::R_AARCH64_TLSDESC_CALL), value);
            }),
            _ => return None,
        })
    }

    /// Reads a list, which may be empty.
    fn each(&mut self, cursor: &mut Cursor, item: &dyn Fn(&mut Self, &mut Cursor) -> Outcome) -> Outcome {
        while !cursor.is_done() {
            item(self, cursor)?;
            if !cursor.eat(b',') {
                break;
            }
        }
        Ok(())
    }

    /// Emits a pattern, or in a `.struct` only counts it.
    fn put(&mut self, count: i64, pattern: &[u8]) -> Outcome {
        let count = u64::try_from(count).map_err(|_| "the count is negative")?;
        match &mut self.state.structure_offset {
            Some(offset) => *offset = offset.wrapping_add(count.wrapping_mul(pattern.len() as u64) as i64),
            None if count == 1 => self.builder.bytes(pattern),
            None => self.builder.fill(count, pattern),
        }
        Ok(())
    }

    fn integers(&mut self, size: u8, cursor: &mut Cursor) -> Outcome {
        self.each(cursor, &|parser, cursor| {
            let value = parser.expression(cursor)?;
            match value.as_number() {
                Some(number) if size < 8 && !matches!(number >> (8 * size), 0 | -1) => {
                    parser.warn(format!("the value {number} does not fit in {} bits, and is truncated", 8 * size))?;
                    parser.put(1, &number.to_le_bytes()[..size as usize])?;
                }
                Some(number) => return parser.put(1, &number.to_le_bytes()[..size as usize]),
                None => parser.builder.data(size, value),
            }
            Ok(())
        })
    }

    fn octa(&mut self, cursor: &mut Cursor) -> Outcome {
        let mut ahead = *cursor;
        let digits = ahead.word().strip_prefix(b"0x").and_then(|digits| str::from_utf8(digits).ok());
        let number = match digits.and_then(|digits| u128::from_str_radix(digits, 16).ok()) {
            Some(number) => {
                *cursor = ahead;
                number
            }
            None => self.constant(cursor)? as u128,
        };
        self.put(1, &number.to_le_bytes())
    }

    fn floats(&mut self, size: usize, read: fn(&mut Cursor) -> Outcome<u128>, cursor: &mut Cursor) -> Outcome {
        self.each(cursor, &|parser, cursor| parser.put(1, &read(cursor)?.to_le_bytes()[..size]))
    }

    fn skip(&mut self, count: Value, fill: u8) -> Outcome {
        match count.as_number() {
            Some(count) => return self.put(count, &[fill]),
            None => self.builder.fragment(FragmentKind::Fill(fill), count),
        }
        Ok(())
    }

    /// `.fill count, size, value`, whose value has at most 4 bytes.
    fn fill(&mut self, cursor: &mut Cursor) -> Outcome {
        let count = self.expression(cursor)?;
        let size = self.optional_constant(cursor)?.unwrap_or(1).clamp(0, 8) as usize;
        let pattern = (self.optional_constant(cursor)?.unwrap_or(0) as u32 as u64).to_le_bytes();
        match count.as_number() {
            Some(count) => self.put(count, &pattern[..size]),
            None if size == 1 => self.skip(count, pattern[0]),
            None => Err("a constant that is already defined is needed here".into()),
        }
    }

    /// `.org`, or an assignment to `.`. A plain number counts from the start of the section.
    pub(super) fn move_to(&mut self, place: Value, fill: u8) -> Outcome {
        let count = match (place.as_number(), self.state.structure_offset) {
            (Some(place), Some(offset)) => place.wrapping_sub(offset).into(),
            (number, _) => {
                let place = number.map_or(place, |offset| Value::from(self.builder.section_start()).plus(offset));
                let here = self.builder.here();
                self.builder.combine(Operator::Subtract, place, here.into())?
            }
        };
        if count.as_number().is_some_and(i64::is_negative) {
            Err("attempt to move backwards".into())
        } else {
            self.skip(count, fill)
        }
    }

    fn alignment(&mut self, is_power: bool, cursor: &mut Cursor) -> Outcome {
        let amount = self.constant(cursor)? as u64;
        let bytes = if is_power { 1 << amount.min(62) } else { amount.max(1) };
        let fill = self.optional_constant(cursor)?.map(|fill| fill as u8);
        let limit =
            self.optional_constant(cursor)?.and_then(|limit| u32::try_from(limit).ok()).filter(|&limit| limit != 0);
        match self.state.structure_offset {
            Some(offset) => return self.put(offset.wrapping_neg() & (bytes - 1) as i64, &[0]),
            None => self.builder.pad(bytes, limit.unwrap_or(u32::MAX), fill),
        }
        Ok(())
    }

    fn binary_file(&mut self, cursor: &mut Cursor) -> Outcome {
        let (path, bytes) = self.read_named(cursor)?;
        let (start, count) = (self.optional_constant(cursor)?.unwrap_or(0), self.optional_constant(cursor)?);
        let part = || {
            let rest = bytes.get(usize::try_from(start).ok()?..)?;
            count.map_or(Some(rest), |count| rest.get(..usize::try_from(count).ok()?))
        };
        self.builder.fill(1, part().ok_or_else(|| format!("{path} has only {} bytes", bytes.len()))?);
        Ok(())
    }

    fn ident(&mut self, text: &[u8]) {
        let current = self.builder.current_section();
        let spec =
            SectionSpec { flags: abi::SHF_MERGE | abi::SHF_STRINGS, entry_size: 1, ..SectionSpec::named(b".comment") };
        let comment = self.builder.declare_section(spec);
        self.builder.switch_to(comment);
        self.builder.bytes(&[b"\0", text, b"\0"].concat());
        self.builder.switch_to(current);
    }
}
