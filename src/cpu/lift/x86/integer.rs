//! Moves and arithmetic on general registers.

use super::*;

impl Lifter<'_> {
    pub(super) fn integer(&mut self) -> Option<()> {
        use Mnemonic::*;
        let Inst { mnemonic, size, cond, operands, .. } = self.inst;
        let width = size.max(4);
        match mnemonic {
            Mov if matches!(operands[0], Operand::Reg(Reg { class: RegClass::Segment, .. })) => return None,
            Mov | Movabs | Movnti => {
                let value = self.source(1);
                self.write(0, value);
            }
            Movzx | Movsx | Movsxd => {
                let (signed, from) = (mnemonic != Movzx, self.size_of(1));
                let value = self.source_as(1, if signed { Code::LoadSigned } else { Code::Load }).slot;
                let value = if self.is_memory(1) { value } else { self.extend(value, from, signed) };
                self.write(0, value);
            }
            Lea => {
                let Operand::Mem(memory) = operands[1] else { return None };
                let offset = self.offset(memory);
                self.write(0, offset);
            }
            Xor | Sub if operands[0] == operands[1] => {
                self.set_flags(FlagKind::Logic, size, Slot::ZERO, 0);
                self.write(0, 0);
            }
            Add | Sub | Cmp => {
                let a = if mnemonic == Cmp { self.read(0) } else { self.read_for_update(0) };
                let b = self.source(1);
                self.set_flags(if mnemonic == Add { FlagKind::Add } else { FlagKind::Sub }, size, a, b);
                let result = match (mnemonic, b) {
                    (Cmp, _) => return Some(()),
                    (Add, _) => self.op(Code::Add, width, a, b),
                    // The translator follows a pointer through additions alone.
                    (_, Source { slot: Slot::ZERO, imm }) => self.op(Code::Add, width, a, -imm),
                    _ => self.op(Code::Sub, width, a, b),
                };
                self.write(0, result);
            }
            Test if operands[0] == operands[1] => {
                let value = self.read(0);
                self.set_flags(FlagKind::Logic, size, value, 0);
            }
            And | Or | Xor | Test => {
                let a = if mnemonic == Test { self.read(0) } else { self.read_for_update(0) };
                let b = self.source(1);
                let code = match mnemonic {
                    Or => Code::Or,
                    Xor => Code::Xor,
                    _ => Code::And,
                };
                let result = self.op(code, width, a, b);
                self.set_flags(FlagKind::Logic, size, result, 0);
                if mnemonic != Test {
                    self.write(0, result);
                }
            }
            Adc | Sbb => {
                let operands = [self.read_for_update(0), self.read(1), self.condition(Cond::B)];
                let result = self.add_with_carry(size, operands, mnemonic == Sbb, Some(false));
                self.write(0, result);
            }
            Adcx | Adox => {
                let (cond, flag) = if mnemonic == Adcx { (Cond::B, flags::CARRY) } else { (Cond::O, flags::OVERFLOW) };
                let (operands, old) = ([self.read(0), self.read(1), self.condition(cond)], self.read_flags());
                let result = self.add_with_carry(size, operands, false, Some(false));
                let carry = self.condition(Cond::B);
                let carry = self.mul(carry, flag as i64);
                let all = self.blend(flag as i64, carry, old);
                self.set_flags(FlagKind::Bits, 8, all, 0);
                self.write(0, result);
            }
            Inc | Dec => {
                let (a, carry) = (self.read_for_update(0), self.condition(Cond::B));
                self.set_flags(if mnemonic == Inc { FlagKind::Increment } else { FlagKind::Decrement }, size, a, carry);
                let result = self.op(Code::Add, width, a, if mnemonic == Inc { 1 } else { -1 });
                self.write(0, result);
            }
            Not => {
                let a = self.read_for_update(0);
                let result = self.op(Code::Xor, width, a, -1);
                self.write(0, result);
            }
            Neg => {
                let a = self.read_for_update(0);
                self.set_flags(FlagKind::Sub, size, Slot::ZERO, a);
                let result = self.op(Code::Sub, width, Slot::ZERO, a);
                self.write(0, result);
            }
            Imul if operands[1] != Operand::None => {
                let first = usize::from(operands[2] != Operand::None);
                let (a, b) = (self.read(first), self.source(first + 1));
                self.set_flags(FlagKind::MulSigned, size, a, b);
                let result = self.op(Code::Mul, width, a, b);
                self.write(0, result);
            }
            Mul | Imul => {
                let factor = self.read(0);
                let (low, high) = self.multiply(RAX, factor, mnemonic == Imul);
                if mnemonic == Imul {
                    self.set_flags(FlagKind::MulSigned, size, RAX, factor);
                } else {
                    let lost = self.compare(Cond::Ne, size, high, 0);
                    let bits = self.mul(lost, (flags::CARRY | flags::OVERFLOW) as i64);
                    self.set_flags(FlagKind::Result, size, low, bits);
                }
                self.write_pair(low, high);
            }
            Mulx => {
                let factor = self.read(2);
                let (low, high) = self.multiply(RDX, factor, false);
                self.write(1, low);
                self.write(0, high);
            }
            Div | Idiv => {
                let (divisor, high) = (self.read(0), if size == 1 { self.shr(RAX, 8) } else { RDX });
                let code = if mnemonic == Idiv { Code::DivWideSigned } else { Code::DivWideUnsigned };
                let quotient = self.ternary(code, size, [RAX, divisor, high], 0);
                let product = self.op(Code::Mul, width, quotient, divisor);
                let remainder = self.op(Code::Sub, width, RAX, product);
                self.write_pair(quotient, remainder);
            }
            Cbw | Cwde | Cdqe => {
                let extended = self.sign_extend(RAX, size / 2);
                self.write_register(RAX, size, extended);
            }
            Cwd | Cdq | Cqo => {
                let value = if size == 2 { self.sign_extend(RAX, 2) } else { RAX };
                let sign = self.op(Code::Sar, width, value, 8 * i64::from(width) - 1);
                self.write_register(RDX, size, sign);
            }
            Set => {
                let met = self.condition(cond);
                self.write(0, met);
            }
            Cmov => {
                let (new, old, met) = (self.read(1), self.read(0), self.condition(cond));
                let chosen = self.select(width, met, new, old);
                self.write(0, chosen);
            }
            Xchg | Xadd => {
                let (a, b) = (self.read_for_update(0), self.read(1));
                let (old, mut new) = (self.copy(a), self.copy(b));
                if mnemonic == Xadd {
                    self.set_flags(FlagKind::Add, size, a, b);
                    new = self.add(a, b);
                }
                let order = if self.is_memory(0) { [(0, new), (1, old)] } else { [(1, old), (0, new)] };
                order.into_iter().for_each(|(index, value)| self.write(index, value));
            }
            Cmpxchg => self.compare_and_exchange(size),
            Cmpxchg8b => self.compare_and_exchange_pair(4),
            Cmpxchg16b => self.compare_and_exchange_pair(8),
            Xlat => {
                let index = self.zero_extend(RAX, 1);
                let address = self.add(RBX, index);
                let value = self.load(1, address.into());
                self.write_register(RAX, 1, value);
            }
            _ => return None,
        }
        Some(())
    }

    fn multiply(&mut self, a: Slot, b: Slot, signed: bool) -> (Slot, Slot) {
        let size = self.inst.size;
        let (a, b) = (self.extend(a, size, signed), self.extend(b, size, signed));
        let low = self.mul(a, b);
        let code = if signed { Code::MulHighSigned } else { Code::MulHighUnsigned };
        (low, if size == 8 { self.op(code, 8, a, b) } else { self.shr(low, 8 * i64::from(size)) })
    }

    /// Writes `ah:al` or `rdx:rax`.
    fn write_pair(&mut self, low: Slot, high: Slot) {
        let size = self.inst.size;
        if size == 1 {
            let both = self.deposit(low, high, 8, 8);
            return self.write_register(RAX, 2, both);
        }
        self.write_register(RAX, size, low);
        self.write_register(RDX, size, high);
    }

    /// A register that is not written keeps even its upper half.
    fn write_register_if(&mut self, condition: Slot, register: Slot, size: u8, value: Slot) {
        let written =
            if size < 4 { self.op(Code::Merge, size, register, value) } else { self.zero_extend(value, size) };
        let chosen = self.select(8, condition, written, register);
        self.set(register, chosen);
    }

    fn compare_and_exchange(&mut self, size: u8) {
        let (old, new) = (self.read_for_update(0), self.read(1));
        let (old, equal) = (self.copy(old), self.compare(Cond::E, size, RAX, old));
        self.set_flags(FlagKind::Sub, size, RAX, old);
        if let Operand::Reg(Reg { class: RegClass::Dword, number }) = self.inst.operands[0] {
            self.write_register_if(equal, Slot(number), size, new);
        } else {
            let chosen = self.select(8, equal, new, old);
            self.write(0, chosen);
        }
        let different = self.xor(equal, 1);
        self.write_register_if(different, RAX, size, old);
    }

    fn compare_and_exchange_pair(&mut self, size: u8) {
        let address = self.memory(0);
        if size == 8 {
            self.check_alignment(16, address);
        }
        let places = [address, address.plus(size.into())];
        let old = places.map(|place| self.load_as(Code::LoadForUpdate, size, place));
        let (low, high) = (self.compare(Cond::Ne, size, RAX, old[0]), self.compare(Cond::Ne, size, RDX, old[1]));
        let different = self.or(low, high);
        for (half, new) in [RBX, RCX].into_iter().enumerate() {
            let chosen = self.select(8, different, old[half], new);
            self.store(size, places[half], chosen);
        }
        self.write_register_if(different, RAX, size, old[0]);
        self.write_register_if(different, RDX, size, old[1]);
        let zero = self.select(8, different, Slot::ZERO, flags::ZERO as i64);
        self.replace_flags(flags::ZERO, zero);
    }
}
