//! Signal frames, laid out as each target's kernel lays them out, so handlers can read and change `ucontext_t`.

use crate::abi::errno::Errno;
use crate::kernel::Kernel;
use crate::loader::SIGNAL_RETURN_PAGE;
use crate::signals::{Action, SignalInfo, UNBLOCKABLE, action_flag};
use tabcc_cpu::{Registers, Slot, X87};
use tabcc_platform::Target;

/// The registers of `mcontext_t` on x86-64, from r8 to rsp.
const X86_ORDER: [u8; 16] = [8, 9, 10, 11, 12, 13, 14, 15, 7, 6, 5, 3, 2, 0, 1, 4];
const RED_ZONE: u64 = 128;

/// Places in `ucontext_t`, in words.
const X86_REGISTERS: usize = 5;
const X86_FLOAT_POINTER: usize = 28;
const X86_MASK: usize = 37;
const ARM_MASK: usize = 5;
const ARM_REGISTERS: usize = 23;
const ARM_FLOATS: usize = 58;
const ARM_CONTEXT_WORDS: usize = ARM_FLOATS + 512;

fn vector_halves(count: u8) -> impl Iterator<Item = Slot> {
    (0..count).flat_map(Slot::vector)
}

/// As `fxsave` stores it.
fn x86_float_state(registers: &mut Registers) -> [u64; 64] {
    let (mut words, x87) = ([0; 64], &mut registers.float.x87);
    words[0] = u64::from(x87.word(0)) | u64::from(x87.word(1)) << 16 | u64::from(x87.word(3)) << 32;
    for index in 0..8 {
        let bits = *x87.register(index as u8);
        (words[4 + 2 * index], words[5 + 2 * index]) = (bits as u64, (bits >> 64) as u64);
    }
    words[3] = registers.float.state() | 0xffff << 32;
    words[20..].iter_mut().zip(vector_halves(16)).for_each(|(word, half)| *word = registers[half]);
    words
}

fn restore_x86_float_state(registers: &mut Registers, words: [u64; 64]) {
    let x87 = &mut registers.float.x87;
    [(0, 0), (1, 16), (3, 32)].into_iter().for_each(|(which, at)| x87.set_word(which, (words[0] >> at) as u16));
    for index in 0..8 {
        *x87.register(index as u8) = u128::from(words[4 + 2 * index]) | u128::from(words[5 + 2 * index] as u16) << 64;
    }
    registers.float.set_state(words[3]);
    words[20..].iter().zip(vector_halves(16)).for_each(|(&word, half)| registers[half] = word);
}

impl Kernel<'_> {
    /// As `stack_t`.
    pub fn alternate_stack_words(&mut self) -> [u64; 3] {
        let (sp, stack) = (self.machine.registers.sp(), self.thread().alternate_stack.clone());
        let state = if stack.is_empty() { 2 } else { stack.contains(&sp.wrapping_sub(1)).into() };
        [stack.start, state, stack.end - stack.start]
    }

    pub fn push_frame(&mut self, info: SignalInfo, action: Action, mask: u64) -> Result<(), Errno> {
        let stack = self.alternate_stack_words();
        let switches = action.flags & action_flag::ON_STACK != 0 && stack[1] == 0;
        let registers = &mut self.machine.registers;
        let top = if switches { stack[0] + stack[2] } else { registers.sp().wrapping_sub(RED_ZONE) };
        let restorer = if action.flags & action_flag::RESTORER != 0 { action.restorer } else { SIGNAL_RETURN_PAGE };
        let mut context = vec![0, 0, stack[0], stack[1], stack[2]];
        let (sp, arguments) = if registers.target == Target::X86_64 {
            let floats_at = top.wrapping_sub(512) & !63;
            let sp = (floats_at.wrapping_sub(440) & !15).wrapping_sub(8);
            context.extend(X86_ORDER.map(|number| registers[Slot(number)]));
            context.extend([
                registers.pc,
                registers.status(),
                0x002b_0000_0000_0033,
                0,
                0,
                mask,
                info.details[0],
                floats_at,
            ]);
            context.resize(X86_MASK, 0);
            let floats = x86_float_state(registers);
            self.write_words(sp, &[&[restorer], &context[..], &[mask], &info.words()].concat())?;
            self.write_words(floats_at, &floats)?;
            let registers = &mut self.machine.registers;
            (registers.float.x87, registers[Slot::DIRECTION]) = (X87::default(), 0);
            registers.float.set_state(0x1f80);
            (sp, [(7, info.signal.into()), (6, sp + 8 * (X86_MASK as u64 + 2)), (2, sp + 8), (0, 0), (0, 0)])
        } else {
            let record = top.wrapping_sub(16) & !15;
            let sp = record.wrapping_sub(8 * (16 + ARM_CONTEXT_WORDS as u64));
            context.push(mask);
            context.resize(ARM_REGISTERS - 1, 0);
            context.push(info.details[0]);
            context.extend((0..32).map(|number| registers[Slot(number)]));
            context.extend([
                registers.pc,
                registers.status(),
                0,
                528 << 32 | 0x4650_8001,
                registers.float.state().rotate_left(32),
            ]);
            context.extend(vector_halves(32).map(|half| registers[half]));
            context.resize(ARM_CONTEXT_WORDS, 0);
            context.extend([registers[Slot(29)], registers[Slot(30)]]);
            self.write_words(sp, &[&info.words(), &context[..]].concat())?;
            (sp, [(0, info.signal.into()), (1, sp), (2, sp + 128), (29, record), (30, restorer)])
        };
        let registers = &mut self.machine.registers;
        arguments.into_iter().for_each(|(number, value)| registers[Slot(number)] = value);
        registers.set_sp(sp);
        (registers.pc, registers[Slot::MONITOR]) = (action.handler, 0);
        Ok(())
    }

    pub fn pop_frame(&mut self) -> Result<(), Errno> {
        let sp = self.machine.registers.sp();
        let mask = if self.target() == Target::X86_64 {
            let context: [u64; X86_MASK + 1] = self.read_words(sp)?;
            if context[X86_FLOAT_POINTER] != 0 {
                let floats = self.read_words(context[X86_FLOAT_POINTER])?;
                restore_x86_float_state(&mut self.machine.registers, floats);
            }
            self.restore_general(X86_ORDER.into_iter(), &context[X86_REGISTERS..]);
            context[X86_MASK]
        } else {
            let context: [u64; ARM_FLOATS + 66] = self.read_words(sp.wrapping_add(128))?;
            self.restore_general(0..32, &context[ARM_REGISTERS..]);
            let registers = &mut self.machine.registers;
            registers.float.set_state(context[ARM_FLOATS + 1].rotate_left(32));
            context[ARM_FLOATS + 2..].iter().zip(vector_halves(32)).for_each(|(&word, half)| registers[half] = word);
            context[ARM_MASK]
        };
        self.thread().mask = mask & !UNBLOCKABLE;
        Ok(())
    }

    /// The program counter and the status follow the general registers on both targets.
    fn restore_general(&mut self, order: impl ExactSizeIterator<Item = u8>, words: &[u64]) {
        let (registers, count) = (&mut self.machine.registers, order.len());
        order.zip(words).for_each(|(number, &word)| registers[Slot(number)] = word);
        (registers.pc, registers[Slot::MONITOR]) = (words[count], 0);
        registers.set_status(words[count + 1]);
    }
}
