//! Shifts, rotations and bit manipulation.

use super::*;

impl Lifter<'_> {
    pub(super) fn bits(&mut self) -> Option<()> {
        use Mnemonic::*;
        let Inst { mnemonic, size, .. } = self.inst;
        let (width, bits) = (size.max(4), 8 * i64::from(size));
        let result = match mnemonic {
            Shl | Shr | Sar => self.shift(),
            Rol | Ror | Rcl | Rcr => self.rotate(),
            Shld | Shrd => self.double_shift(),
            Bt | Bts | Btr | Btc => {
                self.test_bit();
                return Some(());
            }
            Shlx | Shrx | Sarx | Rorx => {
                let (value, count) = (self.read(1), self.source(2));
                let code =
                    [(Shlx, Code::Shl), (Shrx, Code::Shr), (Sarx, Code::Sar)].iter().find(|row| row.0 == mnemonic);
                self.op(code.map_or(Code::Ror, |row| row.1), size, value, count)
            }
            Bsf | Bsr => {
                let value = self.read(1);
                let (value, old) = (self.zero_extend(value, size), self.read(0));
                let zeros =
                    self.op(if mnemonic == Bsf { Code::TrailingZeros } else { Code::LeadingZeros }, 8, value, 0);
                let position = if mnemonic == Bsf { zeros } else { self.xor(zeros, 63) };
                self.set_flags(FlagKind::Logic, size, value, 0);
                // Processors leave the whole destination alone for a zero, and C libraries rely on that.
                let chosen = self.select(8, value, position, old);
                self.write_register(old, if size == 2 { 2 } else { 8 }, chosen);
                return Some(());
            }
            Popcnt | Lzcnt | Tzcnt => {
                let value = self.read(1);
                let value = self.zero_extend(value, size);
                let count = match mnemonic {
                    Popcnt => self.op(Code::CountOnes, width, value, 0),
                    Lzcnt => {
                        let zeros = self.op(Code::LeadingZeros, width, value, 0);
                        self.op(Code::Add, 4, zeros, bits - 8 * i64::from(width))
                    }
                    _ => {
                        let stopped = if size == 2 { self.or(value, 0x10000) } else { value };
                        self.op(Code::TrailingZeros, width, stopped, 0)
                    }
                };
                let empty = self.compare(Cond::E, size, value, 0);
                if mnemonic == Popcnt {
                    let zero = self.mul(empty, flags::ZERO as i64);
                    self.set_flags(FlagKind::Bits, 8, zero, 0);
                } else {
                    self.set_flags(FlagKind::Result, size, count, empty);
                }
                count
            }
            Bswap | Movbe => {
                let value = self.read(usize::from(mnemonic == Movbe));
                self.op(Code::SwapBytes, size, value, 0)
            }
            Crc32 => {
                let (operands, size) = ([self.read(0), self.read(1), Slot::ZERO], self.size_of(1));
                self.routine(Routine::Crc, size, operands, 0x82f6_3b78)
            }
            Pdep | Pext => {
                let operands = [self.read(1), self.read(2), Slot::ZERO];
                self.routine(
                    if mnemonic == Pdep { Routine::DepositBits } else { Routine::ExtractBits },
                    size,
                    operands,
                    0,
                )
            }
            Andn => {
                let (inverted, other) = (self.read(1), self.read(2));
                let result = self.and_not(other, inverted);
                self.set_flags(FlagKind::Logic, size, result, 0);
                result
            }
            Blsi | Blsmsk | Blsr => {
                let value = self.read(1);
                let other = if mnemonic == Blsi { self.sub(Slot::ZERO, value) } else { self.add(value, -1) };
                let result = self.op(if mnemonic == Blsmsk { Code::Xor } else { Code::And }, size, value, other);
                let carry = self.compare(if mnemonic == Blsi { Cond::Ne } else { Cond::E }, size, value, 0);
                self.set_flags(FlagKind::Result, size, result, carry);
                result
            }
            Bzhi | Bextr => {
                let (mut value, control) = (self.read(1), self.read(2));
                let mut count = control;
                if mnemonic == Bextr {
                    let (shifted, within) =
                        (self.op(Code::Shr, size, value, control), self.compare(Cond::B, 1, control, bits));
                    (value, count) = (self.select(size, within, shifted, 0), self.shr(control, 8));
                }
                let (ones, whole) = (self.value(-1), self.compare(Cond::Ae, 1, count, bits));
                let above = self.shl(ones, count);
                let below = self.and_not(value, above);
                let result = self.select(size, whole, value, below);
                self.set_flags(FlagKind::Result, size, result, if mnemonic == Bzhi { whole } else { Slot::ZERO });
                result
            }
            _ => return None,
        };
        self.write(0, result);
        Some(())
    }

    /// The count as the processor masks it.
    fn count(&mut self, index: usize) -> Source {
        let limit = if self.inst.size == 8 { 63 } else { 31 };
        match self.inst.operands[index] {
            Operand::Reg(_) => self.op(Code::And, 4, RCX, limit).into(),
            _ => (self.immediate(index) & limit).into(),
        }
    }

    /// A count of zero changes no flag.
    fn set_flags_unless_zero(&mut self, count: Source, kind: FlagKind, a: Slot, b: Source) {
        let size = self.inst.size;
        if count.slot != Slot::ZERO {
            self.set_flags_if(count.slot, kind, size, a, b.slot);
        } else if count.imm != 0 {
            self.set_flags(kind, size, a, b);
        }
    }

    fn shift(&mut self) -> Slot {
        let (size, value, count) = (self.inst.size, self.read_for_update(0), self.count(1));
        let (code, kind) = match self.inst.mnemonic {
            Mnemonic::Shl => (Code::Shl, FlagKind::Shl),
            Mnemonic::Shr => (Code::Shr, FlagKind::Shr),
            _ => (Code::Sar, FlagKind::Sar),
        };
        self.set_flags_unless_zero(count, kind, value, count);
        let value = if size < 4 && code != Code::Shl { self.extend(value, size, code == Code::Sar) } else { value };
        self.op(code, size.max(4), value, count)
    }

    fn rotate(&mut self) -> Slot {
        let Inst { mnemonic, size, .. } = self.inst;
        let (value, count, top) = (self.read_for_update(0), self.count(1), 8 * i64::from(size) - 1);
        let left = matches!(mnemonic, Mnemonic::Rol | Mnemonic::Rcl);
        let (result, carry) = if matches!(mnemonic, Mnemonic::Rol | Mnemonic::Ror) {
            let value = if size < 4 { self.broadcast(value, size) } else { value };
            let count = if left { self.sub(Slot::ZERO, count).into() } else { count };
            let result = self.op(Code::Ror, size.max(4), value, count);
            (result, self.field(result, if left { 0 } else { top }, 1))
        } else {
            let full_turns = self.value(8 * (top + 2));
            let count = if left { self.value(count) } else { self.sub(full_turns, count) };
            let operands = [value, count, self.condition(Cond::B)];
            [0, 1].map(|part| self.routine(Routine::RotateThroughCarry, size, operands, part)).into()
        };
        let (sign, other) = (self.field(result, top, 1), if left { carry } else { self.field(result, top - 1, 1) });
        let bits = self.carry_and_overflow(carry, sign, other);
        let all = self.flags_with(flags::CARRY | flags::OVERFLOW, bits);
        self.set_flags_unless_zero(count, FlagKind::Bits, all, 0.into());
        result
    }

    /// Overflow is set if the two signs differ.
    fn carry_and_overflow(&mut self, carry: Slot, sign: Slot, other_sign: Slot) -> Slot {
        let overflow = self.xor(sign, other_sign);
        let overflow = self.shl(overflow, 11);
        self.or(carry, overflow)
    }

    fn double_shift(&mut self) -> Slot {
        let (size, left) = (self.inst.size, self.inst.mnemonic == Mnemonic::Shld);
        let (value, filler, count, bits) = (self.read_for_update(0), self.read(1), self.count(2), 8 * i64::from(size));
        let (value, filler) = (self.zero_extend(value, size), self.zero_extend(filler, size));
        let (toward, away) = if left { (Code::Shl, Code::Shr) } else { (Code::Shr, Code::Shl) };
        let (all, count_slot) = (self.value(bits), self.value(count));
        let rest = self.sub(all, count);
        let (kept, entering) = (self.op(toward, 8, value, count), self.op(away, 8, filler, rest));
        let shifted = self.or(kept, entering);
        let result = self.select(8, count_slot, shifted, value);
        let last_out = self.shr(value, if left { rest.into() } else { count.plus(-1) });
        let (carry, sign, old_sign) =
            (self.and(last_out, 1), self.field(result, bits - 1, 1), self.shr(value, bits - 1));
        let flags = self.carry_and_overflow(carry, sign, old_sign);
        self.set_flags_unless_zero(count, FlagKind::Result, result, flags.into());
        result
    }

    fn test_bit(&mut self) {
        let Inst { mnemonic, size, operands, .. } = self.inst;
        let (number, bits) = (self.read(1), 8 * i64::from(size));
        if let (Operand::Mem(memory), Operand::Reg(_)) = (operands[0], operands[1]) {
            let (address, signed) = (self.address(memory), self.sign_extend(number, size));
            let bytes = self.sar(signed, 3);
            let words = self.and(bytes, -i64::from(size));
            self.address = Some(Source { slot: self.add(address.slot, words), ..address });
        }
        let value = if mnemonic == Mnemonic::Bt { self.read(0) } else { self.read_for_update(0) };
        let position = self.and(number, bits - 1);
        let shifted = self.shr(value, position);
        let (carry, not_zero) = (self.and(shifted, 1), self.condition(Cond::Ne));
        self.set_flags(FlagKind::Result, 4, not_zero, carry);
        if mnemonic != Mnemonic::Bt {
            let one = self.value(1);
            let bit = self.shl(one, position);
            let result = match mnemonic {
                Mnemonic::Bts => self.or(value, bit),
                Mnemonic::Btr => self.and_not(value, bit),
                _ => self.xor(value, bit),
            };
            self.write(0, result);
        }
    }
}
