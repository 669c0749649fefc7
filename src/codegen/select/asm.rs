//! Inline assembly. Its operands get physical registers here, as a call's do, and the template is filled in.

use super::Selector;
use crate::lir::{self, Address, AsmPiece, Fixed, Inst, Origin, Reg, RegSet};
use crate::machine::{RBP, RSP};
use tabcc_ir::*;
use tabcc_isa::{Syntax, aarch64, x86};
use tabcc_source::Problem;

/// Where an operand is while the assembly runs.
#[derive(Clone, Copy)]
enum Location {
    Register(Reg),
    X87(u8),
    Memory(Address),
    Immediate(Value),
}

type Outcome<T> = Result<T, String>;

const TOO_FEW_REGISTERS: &str = "this 'asm' needs more registers than there are";

impl Selector<'_, '_> {
    pub(super) fn inline_assembly(&mut self, id: AsmId, following: &[Value]) {
        if let Err(message) = self.try_assembly(&self.function.asms[id], following) {
            self.sources.report(Problem::Assembly, self.loc, message);
        }
    }

    fn try_assembly(&mut self, asm: &InlineAsm, following: &[Value]) -> Outcome<()> {
        let mut fixed = Fixed::default();
        let mut popped_inputs = 0;
        for name in
            asm.clobbers.iter().filter(|name| !matches!(name.as_str(), "memory" | "cc" | "flags" | "fpsr" | "dirflag"))
        {
            match name.trim_start_matches('%') {
                "st" | "st(0)" => popped_inputs |= 1,
                "st(1)" => popped_inputs |= 2,
                name if name.starts_with("st(") => {}
                name => fixed.scratch |= self.named_register(name)?.bit(),
            }
        }
        // Whatever overwrites the link register needs the frame that a call does.
        self.code.has_calls |= !self.is_x86 && fixed.scratch & Reg(30).bit() != 0;
        let locations = self.place_operands(asm, fixed.scratch)?;

        let mut moves = Vec::new();
        let mut x87_inputs = [None; 2];
        for (operand, &location) in asm.operands.iter().zip(&locations) {
            match (location, operand.input) {
                (Location::Register(reg), Some(input)) => moves.push((reg, input)),
                (Location::Memory(Address { origin: Origin::None, base, .. }), Some(input)) => {
                    moves.push((base, input))
                }
                (Location::X87(depth), Some(input)) => x87_inputs[usize::from(depth)] = Some(input),
                _ => {}
            }
            match (location, operand.output) {
                (Location::Register(reg), Some(_)) => fixed.writes |= reg.bit(),
                (Location::X87(depth), Some(_)) => popped_inputs |= 1 << depth,
                _ => {}
            }
        }
        x87_inputs.iter().rev().flatten().enumerate().for_each(|(depth, &input)| self.push_extended(input, depth));
        fixed.reads = self.fill_registers(&moves);
        let pieces = self.fill_template(asm, &locations)?;
        self.code.assembly.push(pieces);
        self.push_fixed(Inst::new(lir::Op::Asm(self.code.assembly.len() as u32 - 1), Type::Void), fixed);

        let outputs =
            || asm.operands.iter().zip(&locations).enumerate().filter(|(_, (operand, _))| operand.output.is_some());
        for (index, (_, &location)) in outputs() {
            if let (Location::Register(reg), Some(value)) = (location, self.wanted_result(following, index)) {
                if !asm.labels.is_empty() {
                    return Err("'asm goto' with register outputs is not supported".into());
                }
                let dst = self.home(value);
                self.push(Inst::moving(self.function.ty(value), dst, reg));
            }
        }
        for depth in 0..2 {
            if let Some((index, _)) =
                outputs().find(|(_, (_, location))| matches!(location, Location::X87(at) if *at == depth))
            {
                self.pop_extended(self.wanted_result(following, index), 1);
            }
        }
        for _ in (0..2).filter(|&depth| x87_inputs[depth].is_some() && popped_inputs >> depth & 1 == 0) {
            self.pop_extended(None, 1);
        }
        Ok(())
    }

    fn named_register(&self, name: &str) -> Outcome<Reg> {
        let name = name.trim_start_matches('%');
        let reg = if self.is_x86 {
            x86::Reg::from_name(name.as_bytes()).and_then(|reg| match reg.class {
                x86::RegClass::Xmm => Some(Reg::vector(reg.number)),
                _ => reg.is_general().then_some(Reg(reg.number.into())),
            })
        } else {
            let scalar =
                aarch64::Reg::from_name(name.replacen('r', "x", usize::from(name.starts_with('r'))).as_bytes());
            let vector = aarch64::Reg::vector_from_name(name.as_bytes()).map(Reg::vector);
            vector.or(scalar
                .map(|reg| if reg.is_general() { Reg(reg.number.min(31).into()) } else { Reg::vector(reg.number) }))
        };
        reg.ok_or_else(|| format!("unknown register name '{name}' in 'asm'"))
    }

    fn place_operands(&mut self, asm: &InlineAsm, clobbered: RegSet) -> Outcome<Vec<Location>> {
        let mut taken = clobbered | if self.is_x86 { RSP.bit() | RBP.bit() } else { 0 };
        for operand in &asm.operands {
            if let AsmPlace::Fixed(name) = &operand.place {
                taken |= self.named_register(name)?.bit();
            }
        }
        // These have the fewest registers to choose from, so they choose first.
        let mut high_bytes = Vec::new();
        for _ in asm.operands.iter().filter(|operand| operand.place == AsmPlace::HighByte) {
            let reg = (0..4).map(Reg).find(|reg| taken & reg.bit() == 0).ok_or(TOO_FEW_REGISTERS)?;
            taken |= reg.bit();
            high_bytes.push(reg);
        }
        let machine = self.machine;
        let mut choose = |ty| -> Outcome<Reg> {
            let reg = machine.first_free(ty, taken).ok_or(TOO_FEW_REGISTERS)?;
            taken |= reg.bit();
            Ok(reg)
        };
        let mut locations = Vec::new();
        for operand in &asm.operands {
            locations.push(match (&operand.place, operand.input) {
                (AsmPlace::Integer, _) => Location::Register(choose(Type::I64)?),
                (AsmPlace::HighByte, _) => Location::Register(high_bytes.remove(0)),
                (AsmPlace::Vector, _) => Location::Register(choose(Type::F64)?),
                (AsmPlace::Fixed(name), _) => Location::Register(self.named_register(name)?),
                (&AsmPlace::X87(depth), _) => Location::X87(depth),
                (&AsmPlace::Tied(output), _) => {
                    *locations.get(output as usize).ok_or("a matching constraint names no output")?
                }
                (AsmPlace::Immediate, Some(value)) => Location::Immediate(value),
                (_, Some(value)) => Location::Memory(match self.function.op(value) {
                    Op::SlotAddress(..) if self.is_x86 => self.block_address(value),
                    Op::Address(id, _) if self.is_x86 && self.output.is_near(&self.module.symbols[id]) => {
                        self.block_address(value)
                    }
                    _ => Address::based(choose(Type::I64)?),
                }),
                (_, None) => unreachable!("memory and immediate operands have inputs"),
            });
        }
        Ok(locations)
    }

    fn fill_template(&mut self, asm: &InlineAsm, locations: &[Location]) -> Outcome<Vec<AsmPiece>> {
        if asm.is_basic {
            return Ok(vec![AsmPiece::Text(asm.template.clone())]);
        }
        let (mut pieces, mut text) = (Vec::new(), String::new());
        let mut letters = asm.template.chars().peekable();
        // Which arm of `{att|intel}` is being read.
        let mut arm = None;
        while let Some(letter) = letters.next() {
            let is_wanted = arm.is_none_or(|syntax| syntax == self.options.syntax);
            match letter {
                '{' if self.is_x86 => arm = Some(Syntax::Att),
                '|' if arm.is_some() => arm = Some(Syntax::Intel),
                '}' if arm.is_some() => arm = None,
                _ if !is_wanted => {}
                '%' if letters.next_if_eq(&'=').is_some() => {
                    text += &self.output.assembler.new_label().index().to_string()
                }
                '%' if letters.peek().is_some_and(|next| "%{|}".contains(*next)) => text.extend(letters.next()),
                '%' => {
                    let modifier = letters.next_if(char::is_ascii_alphabetic);
                    let digits: String = std::iter::from_fn(|| letters.next_if(char::is_ascii_digit)).collect();
                    let number: usize =
                        digits.parse().map_err(|_| "an operand number is missing after '%' in this 'asm'")?;
                    let piece = match locations.get(number) {
                        Some(_) if self.is_x86 && modifier == Some('z') => {
                            let suffix = ["b", "w", "l", "q"][asm.operands[number].size.clamp(1, 8).ilog2() as usize];
                            AsmPiece::Text(if self.options.syntax == Syntax::Att { suffix } else { "" }.into())
                        }
                        Some(&Location::Memory(address)) => {
                            AsmPiece::Memory(address.plus(if self.is_x86 && modifier == Some('H') { 8 } else { 0 }))
                        }
                        Some(&location) => AsmPiece::Text(self.spell(location, &asm.operands[number], modifier)?),
                        None => AsmPiece::Label(
                            *asm.labels
                                .get(number - locations.len())
                                .ok_or("operand number out of range in this 'asm'")?,
                        ),
                    };
                    pieces.extend([AsmPiece::Text(std::mem::take(&mut text)), piece]);
                }
                _ => text.push(letter),
            }
        }
        pieces.push(AsmPiece::Text(text));
        Ok(pieces)
    }

    fn spell(&mut self, location: Location, operand: &AsmOperand, modifier: Option<char>) -> Outcome<String> {
        let is_att = self.is_x86 && self.options.syntax == Syntax::Att;
        let unknown = || format!("the operand modifier '{}' does not apply here", modifier.unwrap_or(' '));
        let mut name = Vec::new();
        match location {
            Location::Immediate(value) => {
                let number = match (self.function.op(value), modifier) {
                    (Op::Constant(0), Some(bank @ ('w' | 'x'))) if !self.is_x86 => format!("{bank}zr"),
                    (Op::Constant(number), Some('n')) => number.wrapping_neg().to_string(),
                    (Op::Constant(number), _) => number.to_string(),
                    (Op::Address(id, 0), _) => self.module.symbols[id].name.clone(),
                    (Op::Address(id, offset), _) => format!("{}{offset:+}", self.module.symbols[id].name),
                    _ => return Err("an immediate operand of this 'asm' is not a constant".into()),
                };
                return Ok(if is_att && !matches!(modifier, Some('c' | 'n' | 'P' | 'p' | 'a')) {
                    format!("${number}")
                } else {
                    number
                });
            }
            Location::X87(depth) => x86::Reg::st(depth).write_name(&mut name),
            Location::Register(reg) if self.is_x86 => match modifier {
                _ if reg.is_vector() => x86::Reg::xmm(reg.number()),
                Some('h') if reg.number() < 4 => x86::Reg { class: x86::RegClass::HighByte, number: reg.number() },
                Some(letter) => x86::Reg::gpr(reg.number(), 1 << "bwkq".find(letter).ok_or_else(unknown)?),
                None => x86::Reg::gpr(reg.number(), operand.size as u8),
            }
            .write_name(&mut name),
            Location::Register(reg) => {
                let bank = modifier.unwrap_or(if reg.is_vector() { 'v' } else { 'x' });
                let banks = if reg.is_vector() { "bhsdqv" } else { "wx" };
                return if banks.contains(bank) { Ok(format!("{bank}{}", reg.number())) } else { Err(unknown()) };
            }
            Location::Memory(_) => unreachable!("memory is spelt once the frame is laid out"),
        }
        Ok(format!("{}{}", if is_att { "%" } else { "" }, String::from_utf8_lossy(&name)))
    }
}
