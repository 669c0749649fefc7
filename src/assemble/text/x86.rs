//! x86-64 instructions, in AT&T and Intel syntax.

use super::cursor::{Cursor, Lower};
use super::expression::TERM;
use super::{Outcome, Parser};
use crate::Assembler;
use crate::object::Operator;
use tabcc_isa::x86::{Inst, Mem, Mnemonic, Operand, Prefix, Reg, RegClass, Segment, Spelling, size_from_keyword};
use tabcc_isa::{EncodeError, Value};

fn prefix_byte(name: &[u8]) -> Option<u8> {
    Some(match name {
        b"lock" => 0xf0,
        b"rep" | b"repe" | b"repz" => 0xf3,
        b"repne" | b"repnz" | b"bnd" => 0xf2,
        b"notrack" | b"ds" => 0x3e,
        b"cs" => 0x2e,
        b"fs" => 0x64,
        b"gs" => 0x65,
        b"data16" => 0x66,
        b"addr32" => 0x67,
        b"rex64" | b"rex.w" => 0x48,
        _ => return None,
    })
}

fn segment(reg: Reg) -> Segment {
    [Segment::Es, Segment::Cs, Segment::Ss, Segment::None, Segment::Fs, Segment::Gs][reg.number as usize]
}

/// A string instruction's operands are not encoded, but may ask for another segment or for 32-bit addresses.
fn implied_address_prefixes(operands: &[Operand]) -> impl Iterator<Item = u8> {
    let any = |test: fn(&Mem) -> bool| operands.iter().any(|operand| matches!(operand, Operand::Mem(mem) if test(mem)));
    let prefixes = [
        any(|mem| mem.segment == Segment::Fs).then_some(0x64),
        any(|mem| mem.segment == Segment::Gs).then_some(0x65),
        any(|mem| mem.base.is_some_and(|base| base.class == RegClass::Dword)).then_some(0x67),
    ];
    prefixes.into_iter().flatten()
}

/// Fills in the operands that may be left unwritten, and settles names that stand for two instructions.
fn complete(inst: &mut Inst, spelling: Spelling, is_att: bool) {
    use Mnemonic::*;
    let [first, second, third] = inst.operands;
    let is_xmm = |operand| matches!(operand, Operand::Reg(Reg { class: RegClass::Xmm, .. }));
    let is_sse = is_xmm(first) || is_xmm(second);
    match inst.mnemonic {
        Movq if !is_sse => (inst.mnemonic, inst.size) = (Mov, 8),
        Movsd if !is_sse => (inst.mnemonic, inst.size) = (Movs, 4),
        Cmpsd if !is_sse => (inst.mnemonic, inst.size) = (Cmps, 4),
        Rol | Ror | Rcl | Rcr | Shl | Sal | Shr | Sar if second == Operand::None => inst.operands[1] = 1.into(),
        Shld | Shrd if third == Operand::None => inst.operands[2] = Reg::CL.into(),
        Imul if matches!(second, Operand::Imm(_)) => inst.operands = [first, first, second],
        Int if first == 3.into() => *inst = Inst::nullary(Int3),
        Xchg if [first, second] == [Reg::RAX.into(); 2] => *inst = Inst::nullary(Nop).prefixed(inst.prefix),
        Xlat => inst.operands[0] = Operand::None,
        Fnstsw if first == Operand::None => inst.operands[0] = Reg::gpr(0, 2).into(),
        Fxch | Fcom | Fcomp | Fucom | Fucomp if first == Operand::None => inst.operands[0] = Reg::st(1).into(),
        Div | Idiv if matches!(first, Operand::Reg(Reg { number: 0, .. })) && second != Operand::None => {
            inst.operands = [second, third, third]
        }
        // With no operands these pop, as Intel's manual has it.
        Fadd | Fmul | Fsub | Fsubr | Fdiv | Fdivr if first == Operand::None => {
            inst.mnemonic = Mnemonic::from_name(&[inst.mnemonic.name_bytes(), b"p"].concat()).unwrap_or(inst.mnemonic);
            inst.operands = [Reg::st(1).into(), Reg::st(0).into(), third];
        }
        Fadd | Fmul | Fsub | Fsubr | Fdiv | Fdivr | Fcomi | Fcomip | Fucomi | Fucomip if second == Operand::None => {
            match first {
                Operand::Reg(_) => inst.operands = [Reg::st(0).into(), first, second],
                Operand::None => inst.operands = [Reg::st(0).into(), Reg::st(1).into(), second],
                _ => {}
            }
        }
        Faddp | Fmulp | Fsubp | Fsubrp | Fdivp | Fdivrp if second == Operand::None => {
            inst.operands = [if first == Operand::None { Reg::st(1).into() } else { first }, Reg::st(0).into(), second];
        }
        _ => {}
    }
    let pops = matches!(inst.mnemonic, Fsubp | Fsubrp | Fdivp | Fdivrp);
    if is_att && (pops || matches!(inst.operands[0], Operand::Reg(Reg { class: RegClass::St, number: 1.. }))) {
        inst.mnemonic = inst.mnemonic.swapped();
    }
    if let Some(predicate) = spelling.predicate {
        inst.operands[2] = Operand::imm(predicate as i32);
    }
    let is_string = inst.mnemonic.is_string();
    for operand in &mut inst.operands {
        match operand {
            Operand::Mem(mem) if spelling.memory_size != 0 => mem.size = spelling.memory_size,
            Operand::Mem(Mem { size, .. }) if is_string => inst.size = inst.size.max(*size),
            Operand::Reg(reg) if is_string => inst.size = reg.size(),
            _ => {}
        }
        if is_string {
            *operand = Operand::None;
        }
    }
}

impl Parser<'_> {
    /// Gives whether the name is an instruction's.
    pub(super) fn x86_instruction(&mut self, mut name: Lower, cursor: &mut Cursor) -> Outcome<bool> {
        // These wait until the operands have been read, in which `.` is the start of the whole instruction.
        let mut prefix_bytes = Vec::new();
        let (mut prefix, mut is_prefixed) = (Prefix::None, false);
        while let Some(byte) = prefix_byte(name.get()) {
            let is_alone = cursor.is_done();
            match byte {
                0xf0 if !is_alone => prefix = Prefix::Lock,
                0xf3 if !is_alone => prefix = Prefix::Rep,
                _ => prefix_bytes.push(byte),
            }
            if is_alone {
                self.builder.bytes(&prefix_bytes);
                return Ok(true);
            }
            (name, is_prefixed) = (Lower::new(cursor.word()), true);
        }
        if name.get() == b"jecxz" {
            prefix_bytes.push(0x67);
            name = Lower::new(b"jrcxz");
        }
        let name = name.get();
        let Some(spelling) = Spelling::parse(name, self.builder.syntax) else {
            return if is_prefixed { Err(self.unknown(name)) } else { Ok(false) };
        };
        let (is_att, is_branch) = (!self.is_intel(), spelling.mnemonic.is_branch());
        let mut inst = Inst::nullary(spelling.mnemonic).when(spelling.cond).sized(spelling.size).prefixed(prefix);
        let (mut count, mut starts) = (0, [cursor.at; 3]);
        while !cursor.is_done() && (count == 0 || cursor.eat(b',')) {
            if count == 3 {
                return Err(format!("too many operands for '{}'", String::from_utf8_lossy(name)));
            }
            cursor.peek();
            starts[count] = cursor.at;
            inst.operands[count] =
                if is_att { self.att_operand(is_branch, cursor)? } else { self.intel_operand(is_branch, cursor)? };
            count += 1;
        }
        if !cursor.is_done() {
            return Err(cursor.expected("',' or the end of the line") + intel_hint(is_att, cursor.text));
        }
        let reversed = is_att && inst.mnemonic != Mnemonic::Enter;
        if reversed {
            inst.operands[..count].reverse();
        }
        let written = inst.operands;
        complete(&mut inst, spelling, is_att);
        if inst.mnemonic.is_string() || inst.mnemonic == Mnemonic::Xlat {
            prefix_bytes.extend(implied_address_prefixes(&written));
        }
        if !prefix_bytes.is_empty() {
            self.builder.bytes(&prefix_bytes);
        }
        if spelling.waits {
            self.builder.x86(&Inst::nullary(Mnemonic::Fwait));
        }
        let wrong_source = matches!(inst.operands[1], Operand::Reg(reg) if spelling.memory_size != 0 && reg.size() != spelling.memory_size);
        let mut result = if wrong_source { Err(EncodeError::Size) } else { self.builder.try_x86(&inst) };
        if result == Err(EncodeError::AmbiguousSize)
            && is_att
            && self.fixed_location.is_none()
            && self.builder.try_x86(&inst.sized(4)).is_ok()
        {
            let name = String::from_utf8_lossy(name);
            self.warn(format!("'{name}' has no size suffix and no register operand, so it is taken as '{name}l'"))?;
            result = Ok(());
        }
        result.map(|()| true).map_err(|error| {
            let position = |index: u8| if reversed { (count as u8).saturating_sub(index).max(1) } else { index + 1 };
            cursor.at = match error {
                EncodeError::Operand(index) | EncodeError::Range(index) | EncodeError::Address(index) => {
                    starts[position(index) as usize - 1]
                }
                _ => starts[0],
            };
            let name = String::from_utf8_lossy(name);
            let message = match inst.operands {
                [Operand::Mem(_), Operand::Mem(_), _] => {
                    format!("too many memory references for '{name}': one operand must be a register")
                }
                _ => crate::error::describe(error, &name, &position),
            };
            message + intel_hint(is_att, cursor.text)
        })
    }

    /// `name = %register`
    pub(super) fn x86_register_alias(&mut self, name: &[u8], cursor: &mut Cursor) -> Outcome {
        cursor.at += 1;
        let register = cursor
            .keyword(|word| Reg::from_name(word).map(|_| word.to_vec()))
            .ok_or_else(|| cursor.expected("a register"))?;
        self.state.register_aliases.insert(name.into(), register);
        Ok(())
    }

    #[inline]
    fn aliased_register(&self, cursor: &mut Cursor) -> Option<Reg> {
        let (mut ahead, aliases) = (*cursor, &self.state.register_aliases);
        let register = if aliases.is_empty() { None } else { Reg::from_name(aliases.get(ahead.word())?) }?;
        *cursor = ahead;
        Some(register)
    }

    /// A register, where `st` may have a number after it.
    fn x86_register(&mut self, cursor: &mut Cursor) -> Outcome<Option<Reg>> {
        let has_mark = cursor.eat(b'%');
        match cursor.keyword(Reg::from_name).or_else(|| self.aliased_register(cursor)) {
            Some(Reg { class: RegClass::St, .. }) if cursor.eat(b'(') => {
                let number = self.constant(cursor)?;
                cursor.expect(b')')?;
                if (0..8).contains(&number) {
                    Ok(Some(Reg::st(number as u8)))
                } else {
                    Err("the x87 registers are st(0) to st(7)".into())
                }
            }
            None if has_mark => {
                let name = String::from_utf8_lossy({ *cursor }.word());
                let hint = if ["mm", "ymm", "zmm"].iter().any(|bank| name.starts_with(bank)) {
                    ": MMX and AVX are not supported"
                } else {
                    ""
                };
                Err(format!("bad register name '%{name}'{hint}"))
            }
            found => Ok(found),
        }
    }

    fn marked_register(&mut self, cursor: &mut Cursor) -> Outcome<Option<Reg>> {
        if cursor.peek() == b'%' { self.x86_register(cursor) } else { Ok(self.aliased_register(cursor)) }
    }

    fn att_operand(&mut self, is_branch: bool, cursor: &mut Cursor) -> Outcome<Operand> {
        if cursor.eat(b'$') {
            return self.expression(cursor).map(Operand::Imm);
        }
        let is_indirect = cursor.eat(b'*');
        let mut mem = Mem::absolute(0);
        match self.marked_register(cursor)? {
            Some(reg) if reg.class == RegClass::Segment && cursor.eat(b':') => mem.segment = segment(reg),
            Some(reg) => return Ok(reg.into()),
            None => {}
        }
        let mut ahead = *cursor;
        if !(ahead.eat(b'(') && (matches!(ahead.peek(), b'%' | b',') || self.aliased_register(&mut ahead).is_some())) {
            mem.displacement = self.expression(cursor)?;
        }
        if !cursor.eat(b'(') {
            return Ok(if is_branch && !is_indirect { Operand::Target(mem.displacement) } else { mem.into() });
        }
        mem.base = self.marked_register(cursor)?;
        if cursor.eat(b',') {
            mem.index = self.marked_register(cursor)?;
            if cursor.eat(b',') && cursor.peek() != b')' || mem.index.is_none() {
                mem.scale = self.scale(cursor)?;
            }
        }
        cursor.expect(b')').map(|()| mem.into())
    }

    fn scale(&mut self, cursor: &mut Cursor) -> Outcome<u8> {
        let value = self.binary(cursor, TERM)?;
        checked_scale(value)
    }

    /// A sum of registers, scaled registers and terms, in or out of brackets, with keywords among them.
    fn intel_operand(&mut self, is_branch: bool, cursor: &mut Cursor) -> Outcome<Operand> {
        let mut mem = Mem::absolute(0);
        let (mut is_memory, mut is_offset, mut depth) = (false, false, 0u32);
        let (mut operator, mut terms) = (Some(Operator::Add), 0);
        loop {
            match cursor.peek() {
                b'[' => (is_memory, depth, operator) = (true, depth + 1, operator.or(Some(Operator::Add))),
                b']' if depth > 0 && operator.is_none() => depth -= 1,
                b'+' if operator.is_none() => operator = Some(Operator::Add),
                b'-' if operator.is_none() => operator = Some(Operator::Subtract),
                _ => {
                    let Some(pending) = operator else { break };
                    let mut ahead = *cursor;
                    if let Some(size) =
                        ahead.keyword(size_from_keyword).filter(|_| ahead.eat_word("ptr") || ahead.peek() == b'[')
                    {
                        (*cursor, mem.size) = (ahead, size);
                        continue;
                    }
                    let mut ahead = *cursor;
                    if ahead.eat_word("offset") && !matches!(ahead.peek(), b'[' | b']' | b'+' | b'-' | b',' | 0) {
                        (*cursor, is_offset) = (ahead, true);
                        continue;
                    }
                    let mut ahead = *cursor;
                    if ahead.eat_word("flat") && ahead.eat(b':') || is_branch && ahead.eat_word("short") {
                        *cursor = ahead;
                        continue;
                    }
                    match self.x86_register(cursor)? {
                        Some(reg) if reg.class == RegClass::Segment && cursor.eat(b':') => {
                            (mem.segment, is_memory) = (segment(reg), true);
                            continue;
                        }
                        Some(reg) if depth == 0 && terms == 0 => return Ok(reg.into()),
                        Some(reg) => {
                            let scale = if cursor.eat(b'*') { Some(self.scale(cursor)?) } else { None };
                            add_register(&mut mem, reg, scale, pending)?;
                        }
                        None => {
                            let term = self.binary(cursor, TERM)?;
                            match if cursor.eat(b'*') { self.x86_register(cursor)? } else { None } {
                                Some(reg) => add_register(&mut mem, reg, Some(checked_scale(term)?), pending)?,
                                None => mem.displacement = self.builder.combine(pending, mem.displacement, term)?,
                            }
                        }
                    }
                    (operator, terms) = (None, terms + 1);
                    continue;
                }
            }
            cursor.at += 1;
        }
        Ok(match mem.displacement {
            _ if depth > 0 => return Err(cursor.expected("']'")),
            value if is_offset => Operand::Imm(value),
            _ if is_memory => mem.into(),
            value if is_branch && mem.size == 0 => Operand::Target(value),
            value if self.builder.is_absolute(value) => Operand::Imm(value),
            _ => mem.into(),
        })
    }
}

fn checked_scale(value: Value) -> Outcome<u8> {
    match value.as_number() {
        Some(scale @ (1 | 2 | 4 | 8)) => Ok(scale as u8),
        _ => Err("the scale must be 1, 2, 4 or 8".into()),
    }
}

fn add_register(mem: &mut Mem, reg: Reg, scale: Option<u8>, operator: Operator) -> Outcome {
    match (mem.base, mem.index, scale) {
        _ if operator != Operator::Add => return Err("a register cannot be subtracted in an address".into()),
        (None, _, None) => mem.base = Some(reg),
        // The stack pointer can only be a base.
        (Some(base), None, None) if reg.number == 4 => (mem.base, mem.index) = (Some(reg), Some(base)),
        (_, None, _) => *mem = mem.indexed(reg, scale.unwrap_or(1)),
        _ => return Err("an address has at most one base and one index register".into()),
    }
    Ok(())
}

/// Points out a line in Intel syntax that is being read as AT&T.
fn intel_hint(is_att: bool, statement: &[u8]) -> &'static str {
    let mut words = statement.split(|&byte| !byte.is_ascii_alphanumeric() && byte != b'%');
    if is_att && words.any(|word| Reg::from_name(Lower::new(word).get()).is_some()) {
        " (registers start with % in AT&T syntax; for Intel syntax, begin with '.intel_syntax noprefix')"
    } else {
        ""
    }
}
