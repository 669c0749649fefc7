//! Loads, stores and atomics. Threads only ever change between instructions, so ordering needs no work.

use super::*;
use tabcc_isa::aarch64::Writeback;

impl Lifter<'_> {
    /// The address to access, and what the base register becomes afterwards.
    fn address(&mut self) -> (Source, Option<(Slot, Source)>) {
        let memory = self
            .inst
            .operands
            .iter()
            .find_map(|operand| if let Operand::Mem(memory) = operand { Some(*memory) } else { None });
        let Some(memory) = memory else { return (self.immediate(1).into(), None) };
        let base = slot_of(memory.base);
        if base == SP {
            self.check_alignment(16, SP.into());
        }
        let moved = match memory.index {
            Some(index) => {
                let offset = self.shifted(8, slot_of(index), memory.extend, memory.amount.unwrap_or(0));
                self.add(base, offset).into()
            }
            None => Source::from(base).plus(memory.offset.addend),
        };
        match memory.writeback {
            Writeback::None => (moved, None),
            Writeback::Pre => (moved, Some((base, moved))),
            Writeback::Post => (base.into(), Some((base, moved))),
        }
    }

    pub(super) fn memory(&mut self) -> Option<()> {
        use Mnemonic::*;
        let mnemonic = self.inst.mnemonic;
        if !(Ldr as u16..=Casp as u16).contains(&(mnemonic as u16)) {
            return None;
        }
        let (address, writeback) = self.address();
        let name = mnemonic.name();
        let (stem, narrow) = match name.as_bytes()[name.len() - 1] {
            b'b' => (&name[..name.len() - 1], Some(1)),
            b'h' => (&name[..name.len() - 1], Some(2)),
            b'w' => (&name[..name.len() - 1], Some(4)),
            _ => (name, None),
        };
        let size = narrow.unwrap_or(self.size_of(usize::from(stem.starts_with("st") && stem.contains('x'))));
        match stem {
            "ldr" | "ldur" | "ldtr" => self.load_registers(Code::Load, size, 1, address),
            "ldrs" | "ldurs" | "ldtrs" => self.load_registers(Code::LoadSigned, size, 1, address),
            "ldp" | "ldnp" => self.load_registers(Code::Load, size, 2, address),
            "ldps" => self.load_registers(Code::LoadSigned, size, 2, address),
            "str" | "stur" | "sttr" => self.store_registers(size, 1, address),
            "stp" | "stnp" => self.store_registers(size, 2, address),
            _ if self.is_general(0) || mnemonic == Casp => self.atomic(stem, size, address)?,
            _ => self.structures(stem, size, address),
        }
        if let Some((base, moved)) = writeback {
            self.set(base, moved);
        }
        Some(())
    }

    fn load_registers(&mut self, code: Code, size: u8, count: usize, address: Source) {
        let offsets = (0..count as i64 * i64::from(size)).step_by(size.min(8).into());
        let words: Vec<Slot> = offsets.map(|offset| self.load_as(code, size.min(8), address.plus(offset))).collect();
        for index in 0..count {
            match self.register(index) {
                low if size == 16 => self.set_vector([low, Slot(low.0 + 1)], [words[2 * index], words[2 * index + 1]]),
                _ => self.write(index, words[index]),
            }
        }
    }

    fn store_registers(&mut self, size: u8, count: usize, address: Source) {
        for index in 0..count {
            let (register, place) = (self.register(index), address.plus(index as i64 * i64::from(size)));
            self.store(size.min(8), place, register);
            if size == 16 {
                self.store(8, place.plus(8), Slot(register.0 + 1));
            }
        }
    }

    fn atomic(&mut self, stem: &str, size: u8, address: Source) -> Option<()> {
        let count = if stem.ends_with("xp") || stem == "casp" { 2 } else { 1 };
        if size * count > 1 {
            self.check_alignment(size * count, address);
        }
        let places: Vec<Source> = (0..count).map(|index| address.plus((index * size).into())).collect();
        let (first, second) = (self.register(0), self.register(1));
        match stem {
            "ldar" => self.load_registers(Code::Load, size, 1, address),
            "stlr" => self.store_registers(size, 1, address),
            "ldxr" | "ldaxr" | "ldxp" | "ldaxp" => {
                let claim = self.value(address.plus(1));
                self.load_registers(Code::Load, size, count.into(), address);
                self.set(Slot::MONITOR, claim);
            }
            "stxr" | "stlxr" | "stxp" | "stlxp" => {
                let failed = self.compare(Cond::Ne, 8, Slot::MONITOR, address.plus(1));
                for (index, &place) in places.iter().enumerate() {
                    let (old, new) = (self.load_as(Code::LoadForUpdate, size, place), self.register(1 + index));
                    let chosen = self.select(8, failed, old, new);
                    self.store(size, place, chosen);
                }
                self.set(Slot::MONITOR, 0);
                self.write(0, failed);
            }
            "cas" | "casp" => {
                let member = |register: Slot, index: usize| {
                    if register == LINK && index == 1 { ZERO } else { Slot(register.0 + index as u8) }
                };
                let old: Vec<Slot> =
                    places.iter().map(|&place| self.load_as(Code::LoadForUpdate, size, place)).collect();
                let different = (0..old.len()).fold(ZERO, |any, index| {
                    let differs = self.compare(Cond::Ne, size, old[index], member(first, index));
                    self.or(any, differs)
                });
                for (index, &place) in places.iter().enumerate() {
                    let chosen = self.select(8, different, old[index], member(second, index));
                    self.store(size, place, chosen);
                }
                (0..old.len()).for_each(|index| self.write_general(member(first, index), size, old[index]));
            }
            _ => {
                let old = self.load_as(Code::LoadForUpdate, size, address);
                let new = match stem {
                    "swp" => first,
                    "ldadd" => self.add(old, first),
                    "ldclr" => self.and_not(old, first),
                    "ldeor" => self.xor(old, first),
                    "ldset" => self.or(old, first),
                    _ => {
                        let orders =
                            [("ldsmax", Cond::G), ("ldsmin", Cond::L), ("ldumax", Cond::A), ("ldumin", Cond::B)];
                        let kept = self.compare(orders.iter().find(|row| row.0 == stem)?.1, size, old, first);
                        self.select(8, kept, old, first)
                    }
                };
                self.store(size, address, new);
                self.write(1, old);
            }
        }
        Some(())
    }

    /// `ld1` to `ld4`, `st1` to `st4`, and the replicating loads.
    fn structures(&mut self, stem: &str, size: u8, address: Source) {
        let (first, count, halves, lane) = match self.operand(0) {
            Operand::List { first, count, arrangement } => (first, count, usize::from(arrangement.bytes() / 8), None),
            Operand::LaneList { first, count, index, .. } => (first, count, 2, Some(index)),
            _ => return,
        };
        let (loads, ways) = (stem.starts_with("ld"), usize::from(stem.as_bytes()[2] - b'0'));
        let registers: Vec<Vector> = (0..count).map(|index| Slot::vector(first + index)).collect();
        let place = |index: usize, size: u8| address.plus(index as i64 * i64::from(size));
        if lane.is_some() || stem.ends_with('r') {
            if let (false, Some(lane)) = (loads, lane) {
                for (index, &register) in registers.iter().enumerate() {
                    let value = self.lane(register, size, lane);
                    self.store(size, place(index, size), value);
                }
                return;
            }
            let values: Vec<Slot> = (0..registers.len()).map(|index| self.load(size, place(index, size))).collect();
            for (register, value) in registers.into_iter().zip(values) {
                let result = lane.map(|lane| self.with_lane(register, size, lane, value)).unwrap_or_else(|| {
                    let all = self.broadcast(value, size);
                    [all, if halves == 2 { all } else { ZERO }]
                });
                self.set_vector(register, result);
            }
            return;
        }
        // In memory, each run of `ways` words holds one half of each register.
        let order = |word: usize| if ways == 1 { (word / halves, word % halves) } else { (word % ways, word / ways) };
        let mut words: Vec<Slot> = (0..registers.len() * halves)
            .map(|word| if loads { self.load(8, place(word, 8)) } else { registers[order(word).0][order(word).1] })
            .collect();
        if ways > 1 && size < 8 {
            words = words.chunks(ways).flat_map(|group| self.transpose(size, group, loads)).collect();
        }
        for (word, value) in words.into_iter().enumerate() {
            if loads {
                self.set(registers[order(word).0][order(word).1], value)
            } else {
                self.store(8, place(word, 8), value)
            }
        }
        if loads && halves == 1 {
            registers.iter().for_each(|register| self.set(register[1], 0));
        }
    }

    /// Deals interleaved lanes out to one word each, or the reverse.
    fn transpose(&mut self, size: u8, words: &[Slot], dealing: bool) -> Vec<Slot> {
        let (size, ways) = (usize::from(size), words.len());
        let origin = |byte: usize| {
            let (lane, per_word) = (byte / size, 8 / size);
            let from =
                if dealing { lane % per_word * ways + lane / per_word } else { lane % ways * per_word + lane / ways };
            (from * size + byte % size) as u8
        };
        let pick = |word: usize| {
            let indices = self.value(i64::from_le_bytes(std::array::from_fn(|byte| origin(8 * word + byte))));
            self.look_up(words, indices)
        };
        (0..ways).map(pick).collect()
    }

    /// The bytes of a table that `indices` names, with zero for an index past its end.
    pub(super) fn look_up(&mut self, table: &[Slot], indices: Slot) -> Slot {
        (0..).zip(table.chunks(2)).fold(ZERO, |found, (index, pair)| {
            let local = self.xor(indices, crate::op::repeated(16 * index, 1));
            let part =
                self.ternary(Code::Lanes(LaneOp::Lookup), 1, [pair[0], pair.get(1).copied().unwrap_or(ZERO), local], 0);
            self.or(found, part)
        })
    }
}
