//! AArch64 instructions.

use super::cursor::{Cursor, Lower};
use super::expression::float;
use super::{Outcome, Parser};
use rustc_apfloat::ieee::Double;
use tabcc_isa::aarch64::{
    Arrangement, Inst, Mem, Mnemonic, Operand, Reg, Shift, Writeback, named_operand, parse_mnemonic,
};
use tabcc_isa::{EncodeError, Modifier, Value};

impl Parser<'_> {
    /// Gives whether the name is an instruction's.
    pub(super) fn aarch64_instruction(&mut self, name: &[u8], cursor: &mut Cursor) -> Outcome<bool> {
        let Some(mut inst) = parse_mnemonic(name) else { return Ok(false) };
        let first = (inst.operands[0] != Operand::None) as usize;
        let (mut count, mut starts) = (first, [cursor.at; 4]);
        while !cursor.is_done() && (count == first || cursor.eat(b',')) {
            if count == 4 {
                return Err(format!("too many operands for '{}'", String::from_utf8_lossy(name)));
            }
            cursor.peek();
            starts[count] = cursor.at;
            inst.operands[count] = self.aarch64_operand(&inst, count, cursor)?;
            count += 1;
        }
        if !cursor.is_done() {
            return Err(cursor.expected("',' or the end of the line"));
        }
        self.builder.try_aarch64(&inst).map(|()| true).map_err(|error| {
            cursor.at = match error {
                EncodeError::Operand(index) | EncodeError::Range(index) | EncodeError::Address(index) => {
                    starts[index as usize]
                }
                _ => starts[first],
            };
            let message = crate::error::describe(error, &String::from_utf8_lossy(name), &|index| {
                (index + 1 - first as u8).max(1)
            });
            match (inst.mnemonic, error) {
                (Mnemonic::Mov, EncodeError::Range(_)) => message + ": use 'ldr' with '=', or 'movz' and 'movk'",
                _ => message,
            }
        })
    }

    /// `name .req register`
    pub(super) fn register_alias(&mut self, name: &[u8], cursor: &mut Cursor) -> Outcome {
        let mut ahead = *cursor;
        let register = self.unalias(ahead.word());
        if Reg::from_name(register.get()).is_none() && Reg::vector_from_name(register.get()).is_none() {
            return Err(cursor.expected("a register"));
        }
        *cursor = ahead;
        self.state.register_aliases.insert(name.to_ascii_lowercase(), register.get().into());
        Ok(())
    }

    #[inline]
    fn unalias(&self, word: &[u8]) -> Lower {
        let aliases = &self.state.register_aliases;
        let register = if aliases.is_empty() { None } else { aliases.get(&word.to_ascii_lowercase()) };
        Lower::new(register.map_or(word, Vec::as_slice))
    }

    #[inline]
    pub(super) fn aarch64_register(&self, cursor: &mut Cursor) -> Option<Reg> {
        let mut ahead = *cursor;
        let register = Reg::from_name(self.unalias(ahead.word()).get())?;
        *cursor = ahead;
        Some(register)
    }

    fn vector(&self, cursor: &mut Cursor) -> Option<(u8, Arrangement)> {
        let mut ahead = *cursor;
        let word = ahead.word();
        let dot = word.iter().position(|&byte| byte == b'.')?;
        let number = Reg::vector_from_name(self.unalias(&word[..dot]).get())?;
        let arrangement = Arrangement::from_name(Lower::new(&word[dot + 1..]).get())?;
        *cursor = ahead;
        Some((number, arrangement))
    }

    fn lane_index(&mut self, cursor: &mut Cursor) -> Outcome<Option<u8>> {
        if !cursor.eat(b'[') {
            return Ok(None);
        }
        let index = u8::try_from(self.constant(cursor)?).unwrap_or(u8::MAX);
        cursor.expect(b']').map(|()| Some(index))
    }

    fn aarch64_operand(&mut self, inst: &Inst, index: usize, cursor: &mut Cursor) -> Outcome<Operand> {
        match cursor.peek() {
            b'[' => return self.address(cursor).map(Operand::Mem),
            b'{' => return self.list(cursor),
            b'=' => return self.pooled(inst, cursor),
            b'a'..=b'z' | b'A'..=b'Z' | b'_' if !takes_label(inst.mnemonic, index) => {
                if let Some(register) = self.aarch64_register(cursor) {
                    if inst.mnemonic != Mnemonic::Casp {
                        return Ok(register.into());
                    }
                    cursor.expect(b',')?;
                    let is_next =
                        self.aarch64_register(cursor) == Some(Reg { number: register.number + 1, ..register });
                    return if is_next {
                        Ok(Operand::Pair(register))
                    } else {
                        Err("the registers of a pair must be consecutive".into())
                    };
                }
                if let Some((number, arrangement)) = self.vector(cursor) {
                    let lane = |index| Operand::Lane { number, lane_bytes: arrangement.lane_bytes, index };
                    return Ok(self.lane_index(cursor)?.map_or(Operand::Vector(number, arrangement), lane));
                }
                if let Some(operand) = cursor.keyword(|word| named_operand(inst.mnemonic, index, word)) {
                    return Ok(operand);
                }
                if index >= 2
                    && let Some((shift, amount)) = self.shift(cursor)?
                {
                    return Ok(Operand::Shift(shift, amount.unwrap_or(0)));
                }
                if let Some(name) = cursor
                    .keyword(|word| is_like_register(word).then(|| String::from_utf8_lossy(word).into_owned()))
                    .filter(|name| {
                        self.builder.names.find(name.as_bytes()).is_none() && !matches!(inst.mnemonic, Mnemonic::Ldr)
                    })
                {
                    return Err(format!("'{name}' is not a register: they are x0 to x30, w0 to w30, sp and xzr"));
                }
            }
            _ => {}
        }
        let mut ahead = *cursor;
        ahead.eat(b'#');
        let is_hex = ahead.rest().starts_with(b"0x");
        if inst.mnemonic.name_bytes()[0] == b'f'
            && matches!(ahead.peek(), b'0'..=b'9' | b'-' | b'+' | b'.')
            && !is_hex
            && !takes_integer(inst.mnemonic)
        {
            *cursor = ahead;
            return float::<Double>(cursor).map(|bits| Operand::Float(f64::from_bits(bits as u64)));
        }
        self.immediate(cursor).map(Operand::Imm)
    }

    /// `#:modifier:expression`, where the first two are optional.
    fn immediate(&mut self, cursor: &mut Cursor) -> Outcome<Value> {
        cursor.eat(b'#');
        if !cursor.eat(b':') {
            return self.expression(cursor);
        }
        let modifier = cursor.keyword(Modifier::from_name).filter(|modifier| !modifier.is_suffix());
        let modifier = modifier.ok_or_else(|| cursor.expected("a relocation such as lo12"))?;
        cursor.expect(b':')?;
        let value = self.expression(cursor)?;
        Ok(match value.as_number() {
            None => value.with(modifier),
            Some(number) if modifier == Modifier::Lo12 => (number & 0xfff).into(),
            Some(_) => return Err(format!("':{}:' needs a symbol", modifier.name())),
        })
    }

    fn shift(&mut self, cursor: &mut Cursor) -> Outcome<Option<(Shift, Option<u8>)>> {
        let Some(shift) = cursor.keyword(Shift::from_name) else { return Ok(None) };
        if matches!(cursor.peek(), b']' | 0) && (shift as u8) < Shift::Lsl as u8 {
            return Ok(Some((shift, None)));
        }
        cursor.eat(b'#');
        Ok(Some((shift, Some(u8::try_from(self.constant(cursor)?).unwrap_or(u8::MAX)))))
    }

    fn offset_or_index(&mut self, mem: &mut Mem, cursor: &mut Cursor) -> Outcome {
        mem.index = self.aarch64_register(cursor);
        if mem.index.is_none() {
            mem.offset = self.immediate(cursor)?;
        } else if cursor.eat(b',') {
            (mem.extend, mem.amount) = self.shift(cursor)?.ok_or_else(|| cursor.expected("lsl, uxtw, sxtw or sxtx"))?;
        }
        Ok(())
    }

    fn address(&mut self, cursor: &mut Cursor) -> Outcome<Mem> {
        cursor.at += 1;
        let mut mem = Mem::offset(self.aarch64_register(cursor).ok_or_else(|| cursor.expected("a base register"))?, 0);
        let has_offset = cursor.eat(b',');
        if has_offset {
            self.offset_or_index(&mut mem, cursor)?;
        }
        cursor.expect(b']')?;
        if cursor.eat(b'!') {
            mem.writeback = Writeback::Pre;
        } else if !has_offset && cursor.eat(b',') {
            mem.writeback = Writeback::Post;
            self.offset_or_index(&mut mem, cursor)?;
        }
        Ok(mem)
    }

    /// `{v0.4s, v1.4s}` or `{v0.4s-v3.4s}`, perhaps with a lane.
    fn list(&mut self, cursor: &mut Cursor) -> Outcome<Operand> {
        cursor.at += 1;
        let (first, arrangement) = self.vector(cursor).ok_or_else(|| cursor.expected("a vector register"))?;
        let mut count = 1;
        while !cursor.eat(b'}') {
            let is_range = cursor.eat(b'-');
            if !is_range {
                cursor.expect(b',')?;
            }
            let (number, same) = self.vector(cursor).ok_or_else(|| cursor.expected("a vector register"))?;
            let distance = number.wrapping_sub(first) % 32;
            if same != arrangement || distance > 3 || !is_range && distance != count {
                return Err("a list has up to four consecutive registers of one arrangement".into());
            }
            count = distance + 1;
        }
        let lanes = |index| Operand::LaneList { first, count, lane_bytes: arrangement.lane_bytes, index };
        Ok(self.lane_index(cursor)?.map_or(Operand::List { first, count, arrangement }, lanes))
    }

    /// The `=value` of an `ldr`, as the label of its place in the literal pool.
    fn pooled(&mut self, inst: &Inst, cursor: &mut Cursor) -> Outcome<Operand> {
        let size = match (inst.mnemonic, inst.operands[0]) {
            (Mnemonic::Ldrsw, _) => 4,
            (Mnemonic::Ldr, Operand::Reg(register)) if matches!(register.bytes(), 4 | 8) => register.bytes(),
            _ => return Err("'=' can only load a register of 32 or 64 bits, with 'ldr'".into()),
        };
        cursor.at += 1;
        let value = self.immediate(cursor)?;
        if size == 4 && value.as_number().is_some_and(|number| !matches!(number >> 32, 0 | -1)) {
            return Err("the value does not fit in 32 bits".into());
        }
        Ok(self.builder.literal(value, size).into())
    }
}

/// Whether an operand is always a label, so that a symbol may have a register's name.
fn takes_label(mnemonic: Mnemonic, index: usize) -> bool {
    use Mnemonic::*;
    matches!((mnemonic, index), (B | Bl, _) | (Adr | Adrp | Cbz | Cbnz, 1) | (Tbz | Tbnz, 2))
}

fn takes_integer(mnemonic: Mnemonic) -> bool {
    matches!(mnemonic, Mnemonic::Fcvtzs | Mnemonic::Fcvtzu | Mnemonic::Fccmp | Mnemonic::Fccmpe)
}

fn is_like_register(word: &[u8]) -> bool {
    matches!(word, [b'x' | b'w' | b'r', digits @ ..] if !digits.is_empty() && digits.iter().all(u8::is_ascii_digit))
}
