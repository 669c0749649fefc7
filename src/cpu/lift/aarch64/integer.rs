//! Arithmetic on general registers.

use super::*;

impl Lifter<'_> {
    pub(super) fn shifted(&mut self, size: u8, value: Slot, shift: Shift, amount: u8) -> Slot {
        let (code, value) = match shift {
            Shift::Lsl | Shift::Msl => (Code::Shl, value),
            Shift::Lsr => (Code::Shr, value),
            Shift::Asr => (Code::Sar, value),
            Shift::Ror => (Code::Ror, value),
            extend => (Code::Shl, self.extend(value, 1 << (extend as u8 & 3), extend as u8 & 4 != 0)),
        };
        if amount == 0 { value } else { self.op(code, size, value, i64::from(amount)) }
    }

    /// An immediate or a register, with the shift that may follow it.
    fn flexible(&mut self, index: usize) -> Source {
        let (register, size) = (self.register(index), self.size_of(0));
        match (self.operand(index), self.operand(index + 1)) {
            (Operand::Imm(value), Operand::Shift(_, amount)) => (value.addend << amount).into(),
            (Operand::Imm(value), _) => value.addend.into(),
            (_, Operand::Shift(shift, amount)) => self.shifted(size, register, shift, amount).into(),
            _ => register.into(),
        }
    }

    pub(super) fn integer(&mut self) -> Option<()> {
        use Mnemonic::*;
        if !self.is_general(0) {
            return None;
        }
        let (mnemonic, size) = (self.inst.mnemonic, self.size_of(0));
        let [old, a, b, c] = [0, 1, 2, 3].map(|index| self.register(index));
        let mut simple = |code: Code| self.op(code, size, a, b);
        let result = match mnemonic {
            Lslv => simple(Code::Shl),
            Lsrv => simple(Code::Shr),
            Asrv => simple(Code::Sar),
            Rorv => simple(Code::Ror),
            Udiv => simple(Code::DivUnsigned),
            Sdiv => simple(Code::DivSigned),
            Umulh => simple(Code::MulHighUnsigned),
            Smulh => simple(Code::MulHighSigned),
            Clz => simple(Code::LeadingZeros),
            Rev => simple(Code::SwapBytes),
            Add | Adds | Sub | Subs => {
                let (second, adds) = (self.flexible(2), matches!(mnemonic, Add | Adds));
                if matches!(mnemonic, Adds | Subs) {
                    self.set_flags(if adds { FlagKind::AddInvertingCarry } else { FlagKind::Sub }, size, a, second);
                }
                match second {
                    _ if old == ZERO => return Some(()),
                    _ if adds => self.op(Code::Add, size, a, second),
                    // The translator follows a pointer through additions alone.
                    Source { slot: ZERO, imm } => self.op(Code::Add, size, a, -imm),
                    _ => self.op(Code::Sub, size, a, second),
                }
            }
            Adc | Adcs | Sbc | Sbcs => {
                let subtract = matches!(mnemonic, Sbc | Sbcs);
                let carry = self.condition(if subtract { Cond::B } else { Cond::Ae });
                self.add_with_carry(size, [a, b, carry], subtract, matches!(mnemonic, Adcs | Sbcs).then_some(!subtract))
            }
            Orr if a == ZERO => {
                let value = self.flexible(2);
                self.write(0, value);
                return Some(());
            }
            And | Ands | Bic | Bics | Orr | Orn | Eor | Eon => {
                let mut second = self.flexible(2);
                if matches!(mnemonic, Bic | Bics | Orn | Eon) {
                    second = self.op(Code::Xor, size, second.slot, -1).into();
                }
                let code = match mnemonic {
                    Orr | Orn => Code::Or,
                    Eor | Eon => Code::Xor,
                    _ => Code::And,
                };
                let result = self.op(code, size, a, second);
                if matches!(mnemonic, Ands | Bics) {
                    self.set_flags(FlagKind::Result, size, result, flags::CARRY as i64);
                }
                result
            }
            Movz | Movn | Adr | Adrp => {
                let value = self.flexible(1).imm;
                self.write(0, if mnemonic == Movn { !value } else { value });
                return Some(());
            }
            Movk => {
                let shift = if let Operand::Shift(_, amount) = self.operand(2) { amount } else { 0 };
                let (kept, value) = (self.op(Code::And, size, old, !(0xffff << shift)), self.flexible(1));
                self.op(Code::Or, size, kept, value)
            }
            Sbfm | Ubfm | Bfm => self.bitfield(size, old, a),
            Extr => match self.immediate(3) {
                count if a == b || count == 0 => self.op(Code::Ror, size, b, count),
                count => {
                    let (low, high) = (self.op(Code::Shr, size, b, count), self.op(Code::Shl, size, a, -count));
                    self.op(Code::Or, size, low, high)
                }
            },
            Madd | Msub | Smaddl | Smsubl | Umaddl | Umsubl => {
                let (factor_size, signed) =
                    (if matches!(mnemonic, Madd | Msub) { 8 } else { 4 }, matches!(mnemonic, Smaddl | Smsubl));
                let [a, b] = [a, b].map(|factor| self.extend(factor, factor_size, signed));
                let product = self.op(Code::Mul, size, a, b);
                match mnemonic {
                    Msub | Smsubl | Umsubl => self.op(Code::Sub, size, c, product),
                    _ if c == ZERO => product,
                    _ => self.op(Code::Add, size, c, product),
                }
            }
            Rbit => {
                let bytes = self.op(Code::SwapBytes, size, a, 0);
                self.reverse(bytes, 1, 1)
            }
            Rev16 => self.reverse(a, 2, 8),
            Rev32 => self.reverse(a, 4, 8),
            Cls => {
                let signs = self.op(Code::Sar, size, a, -1);
                let magnitude = self.op(Code::Xor, size, a, signs);
                let zeros = self.op(Code::LeadingZeros, size, magnitude, 0);
                self.op(Code::Add, size, zeros, -1)
            }
            Crc32b | Crc32h | Crc32w | Crc32x | Crc32cb | Crc32ch | Crc32cw | Crc32cx => {
                let variant = mnemonic as u16 - Crc32b as u16;
                self.routine(
                    Routine::Crc,
                    1 << (variant % 4),
                    [a, b, ZERO],
                    if variant < 4 { 0xedb8_8320 } else { 0x82f6_3b78 },
                )
            }
            Csel | Csinc | Csinv | Csneg => {
                let otherwise = match mnemonic {
                    Csel => b.into(),
                    Csinc => Source::from(b).plus(1),
                    Csinv => self.op(Code::Xor, size, b, -1).into(),
                    _ => self.op(Code::Sub, size, ZERO, b).into(),
                };
                let met = self.holds(3);
                self.select(size, met, a, otherwise)
            }
            Ccmp | Ccmn => {
                let (met, second) = (self.holds(3), Source { slot: a, imm: self.immediate(1) });
                self.set_flags(
                    if mnemonic == Ccmp { FlagKind::Sub } else { FlagKind::AddInvertingCarry },
                    size,
                    old,
                    second,
                );
                self.keep_flags_if(met);
                return Some(());
            }
            _ => return None,
        };
        self.write(0, result);
        Some(())
    }

    fn bitfield(&mut self, size: u8, old: Slot, source: Slot) -> Slot {
        let (rotation, top, bits) = (self.immediate(2), self.immediate(3), 8 * i64::from(size));
        let (from, to, count) =
            if top >= rotation { (rotation, 0, top - rotation + 1) } else { (0, bits - rotation, top + 1) };
        let field = match self.inst.mnemonic {
            Mnemonic::Bfm => {
                let field = self.op(Code::Shr, size, source, from);
                return self.deposit(old, field, to, count);
            }
            _ if to + count == bits && to > 0 => source,
            Mnemonic::Ubfm if from + count == bits => self.op(Code::Shr, size, source, from),
            Mnemonic::Ubfm => {
                let lowered = if from == 0 { source } else { self.op(Code::Shr, size, source, from) };
                self.op(Code::And, size, lowered, (u64::MAX >> (64 - count)) as i64)
            }
            _ if from + count == bits => self.op(Code::Sar, size, source, from),
            _ if from == 0 && matches!(count, 8 | 16 | 32) => self.sign_extend(source, count as u8 / 8),
            _ => {
                let raised = self.op(Code::Shl, size, source, bits - from - count);
                self.op(Code::Sar, size, raised, bits - count)
            }
        };
        if to == 0 { field } else { self.op(Code::Shl, size, field, to) }
    }
}
