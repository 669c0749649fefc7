//! The string instructions. A repeated one is a block that branches to itself, so it can be interrupted.

use super::*;
use tabcc_isa::x86::Prefix;

impl Lifter<'_> {
    pub(super) fn string(&mut self) -> Option<Exit> {
        use Mnemonic::*;
        let Inst { mnemonic, size, prefix, .. } = self.inst;
        let repeats = matches!(prefix, Prefix::Rep | Prefix::Repne);
        let one = self.value(1);
        let wanted = if repeats { self.compare(Cond::Ne, 8, RCX, 0) } else { one };
        let (mut done, mut again) = (wanted, one);
        // With nothing to do, the instruction reads its own bytes and ignores them.
        let mut element = |pointer: Slot| {
            let own = self.pc & !7;
            let address = self.select(8, wanted, pointer, own as i64);
            self.load(size, address.into())
        };
        match mnemonic {
            Movs | Stos if !repeats => {
                let value = if mnemonic == Movs { self.load(size, RSI.into()) } else { RAX };
                self.store(size, RDI.into(), value);
            }
            Movs | Stos => {
                let most = self.select(8, Slot::DIRECTION, wanted, RCX);
                let (code, source) = if mnemonic == Movs { (Code::CopyRun, RSI) } else { (Code::FillRun, RAX) };
                done = self.ternary(code, size, [RDI, source, most], 0);
            }
            Lods => {
                let value = element(RSI);
                let value = if size < 4 { self.op(Code::Merge, size, RAX, value) } else { value };
                let chosen = self.select(8, wanted, value, RAX);
                self.set(RAX, chosen);
            }
            _ => {
                let (a, b) = (if mnemonic == Cmps { element(RSI) } else { RAX }, element(RDI));
                self.set_flags_if(wanted, FlagKind::Sub, size, a, b);
                again = self.compare(if prefix == Prefix::Repne { Cond::Ne } else { Cond::E }, size, a, b);
            }
        }
        let forward = self.mul(done, i64::from(size));
        let backward = self.sub(Slot::ZERO, forward);
        let step = self.select(8, Slot::DIRECTION, backward, forward);
        for (pointer, used) in [(RSI, matches!(mnemonic, Movs | Cmps | Lods)), (RDI, mnemonic != Lods)] {
            if used {
                let moved = self.add(pointer, step);
                self.set(pointer, moved);
            }
        }
        repeats.then(|| {
            let left = self.sub(RCX, done);
            let again = self.select(8, left, again, 0);
            self.set(RCX, left);
            self.set(Slot::EXIT, again);
            Exit::Branch(self.pc)
        })
    }
}
