//! Walks a thread's stack: by call frame information, through signal frames, and by guessing where code has neither.

use crate::rules::{Offset, Rule, link_register};
use crate::{Address, Call, Symbols};
use std::rc::Rc;
use tabcc_cpu::memory::Memory;
use tabcc_cpu::stack_pointer;
use tabcc_cpu::{Registers, Slot};
use tabcc_platform::Target;

/// As many as the smallest frames make of the largest stack.
const DEEPEST_STACK: usize = 1 << 20;

/// How many lines from each end of a long backtrace are kept.
const KEPT_CALLS: [usize; 2] = [24, 8];

/// How many words are searched for a return address.
const FARTHEST_GUESS: u64 = 256;

#[derive(Clone)]
pub struct Frame {
    pub pc: u64,
    /// Whether `pc` is where a call will return, and not the instruction that was about to run.
    pub is_calling: bool,
    /// By the processor's numbering. One that a callee need not preserve shows the callee's value.
    pub registers: [u64; 32],
    pub target: Target,
}

fn read<const N: usize>(memory: &mut Memory, address: u64) -> Option<[u8; N]> {
    let mut bytes = [0; N];
    memory.read(address, &mut bytes).ok().map(|()| bytes)
}

#[inline]
pub fn read_word(memory: &mut Memory, address: u64) -> Option<u64> {
    memory.load(address, 8).ok()
}

impl Frame {
    pub fn innermost(registers: &Registers) -> Frame {
        let general = std::array::from_fn(|number| registers[Slot(number as u8)]);
        Frame { pc: registers.pc, is_calling: false, registers: general, target: registers.target }
    }

    /// An address inside the instruction that the frame is at.
    pub fn site(&self) -> u64 {
        self.pc.wrapping_sub(self.is_calling.into())
    }

    pub fn sp(&self) -> u64 {
        self.registers[usize::from(stack_pointer(self.target).0)]
    }

    fn resolve(&self, Offset(register, offset): Offset, base: u64) -> u64 {
        register.map_or(base, |register| self.registers[usize::from(register)]).wrapping_add_signed(offset)
    }

    fn base(&self, rule: &Rule, memory: &mut Memory) -> Option<u64> {
        let base = self.resolve(rule.base, 0);
        if rule.is_indirect { read_word(memory, base) } else { Some(base) }
    }

    fn apply(&self, rule: &Rule, memory: &mut Memory) -> Option<Frame> {
        let (base, mut caller) = (self.base(rule, memory)?, self.clone());
        for &(register, place) in &rule.saved {
            caller.registers[usize::from(register)] = read_word(memory, self.resolve(place, base))?;
        }
        caller.registers[usize::from(stack_pointer(self.target).0)] = base;
        (caller.pc, caller.is_calling) = (caller.registers[usize::from(link_register(self.target))], true);
        // Only a leaf on AArch64 may leave the stack pointer where it was.
        let ascends = base > self.sp() || (base == self.sp() && !self.is_calling);
        (ascends && !rule.is_outermost && caller.pc != 0).then_some(caller)
    }

    /// Whether this is the code that a signal handler returns to, which calls `rt_sigreturn`.
    pub fn is_signal_return(&self, memory: &mut Memory) -> bool {
        match self.target {
            Target::X86_64 => read(memory, self.pc).is_some_and(|code: [u8; 9]| {
                code == *b"\x48\xc7\xc0\x0f\0\0\0\x0f\x05" || code.starts_with(b"\xb8\x0f\0\0\0\x0f\x05")
            }),
            Target::Aarch64 => read(memory, self.pc) == Some(*b"\x68\x11\x80\xd2\x01\0\0\xd4"),
        }
    }

    /// Reads the `mcontext_t` that the kernel left on the stack.
    fn interrupted(&self, memory: &mut Memory) -> Option<Frame> {
        const X86_ORDER: [usize; 16] = [8, 9, 10, 11, 12, 13, 14, 15, 7, 6, 5, 3, 2, 0, 1, 4];
        let is_x86 = self.target == Target::X86_64;
        let (start, count) = if is_x86 { (40, 16) } else { (312, 32) };
        let mut word = |index: usize| read_word(memory, self.sp().wrapping_add(start + 8 * index as u64));
        let mut frame = Frame { pc: word(count)?, is_calling: false, ..self.clone() };
        for index in 0..count {
            frame.registers[X86_ORDER.get(index).filter(|_| is_x86).map_or(index, |&number| number)] = word(index)?;
        }
        Some(frame)
    }
}

fn guessed(base: u8, size: u64, saved: &[(u8, i64)]) -> Rule {
    let saved = saved.iter().map(|&(register, offset)| (register, Offset(None, offset))).collect();
    Rule { base: Offset(Some(base), size as i64), is_indirect: false, saved, is_outermost: false }
}

/// If an x86-64 call ends at an address: where it goes, or 0 if it is indirect.
fn call_before(memory: &mut Memory, address: u64) -> Option<u64> {
    let code: [u8; 7] = read(memory, address.wrapping_sub(7))?;
    if let [_, _, 0xe8, a, b, c, d] = code {
        return Some(address.wrapping_add_signed(i32::from_le_bytes([a, b, c, d]).into()));
    }
    [0, 1, 3, 4, 5].into_iter().any(|at| code[at] == 0xff && code[at + 1] & 0x38 == 0x10).then_some(0)
}

impl Symbols {
    fn rule_at(&self, address: u64) -> Option<Rc<Rule>> {
        let module = self.module_at(address)?;
        module.binary.rules.at(&module.binary.elf, address.wrapping_sub(module.bias))
    }

    pub(crate) fn rule(&self, frame: &Frame) -> Option<Rc<Rule>> {
        self.rule_at(frame.site())
    }

    pub(crate) fn is_first_function(&self, frame: &Frame) -> bool {
        self.symbol_at(frame.site()).is_some_and(|(name, _)| matches!(name, "_start" | "__clone" | "clone"))
    }

    /// For hand-written assembly, and after a jump to nowhere.
    fn guess_rule(&self, frame: &Frame, memory: &mut Memory) -> Option<Rule> {
        if self.is_first_function(frame) {
            return None;
        }
        let code = self.symbol_at(frame.site()).map_or(0..0, |(_, code)| code);
        if frame.target == Target::Aarch64 {
            let (record, link) = (frame.registers[29], frame.registers[30]);
            let has_record = frame.is_calling
                || code.contains(&link)
                || (frame.pc != code.start && read_word(memory, record.wrapping_add(8)) == Some(link));
            return Some(if has_record { guessed(29, 16, &[(29, -16), (30, -8)]) } else { guessed(31, 0, &[]) });
        }
        let sets_frame_pointer = read(memory, code.start) == Some(*b"\x55\x48\x89\xe5");
        if sets_frame_pointer && frame.pc >= code.start + 4 && read(memory, frame.pc) != Some([0xc3]) {
            return Some(guessed(5, 16, &[(5, -16), (16, -8)]));
        }
        let callee = |index| {
            let address = read_word(memory, frame.sp().wrapping_add(8 * index))?;
            Some((index, self.module_at(address).and(call_before(memory, address))?))
        };
        let calls: Vec<(u64, u64)> = (0..FARTHEST_GUESS).filter_map(callee).collect();
        let certain = calls.iter().find(|call| call.1 == code.start && !code.is_empty());
        let (index, _) = calls.first().filter(|call| call.0 == 0 && !frame.is_calling).or(certain).or(calls.first())?;
        Some(guessed(4, 8 * (index + 1), &[(16, -8)]))
    }

    /// Whether the call frame information shows that no frame is made between two instructions.
    pub fn has_same_frame(&self, first: u64, second: u64) -> bool {
        self.rule_at(first).zip(self.rule_at(second)).is_some_and(|(first, second)| first.base == second.base)
    }

    pub fn caller(&self, frame: &Frame, memory: &mut Memory) -> Option<Frame> {
        // The code that a handler returns to has no rule, or in glibc one that loads the stack pointer.
        if self.rule_at(frame.pc).is_none_or(|rule| rule.is_indirect) && frame.is_signal_return(memory) {
            return frame.interrupted(memory);
        }
        match self.rule(frame) {
            Some(rule) => frame.apply(&rule, memory),
            None => frame.apply(&self.guess_rule(frame, memory)?, memory),
        }
    }

    /// The stack pointer before the frame's function was called, which stays the same until it returns.
    pub fn frame_base(&self, frame: &Frame, memory: &mut Memory) -> Option<u64> {
        match self.rule(frame) {
            Some(rule) => frame.base(&rule, memory),
            None => frame.base(&self.guess_rule(frame, memory)?, memory),
        }
    }

    /// Where a frame keeps its caller's registers, by their numbers.
    pub fn saved_registers(&self, frame: &Frame, memory: &mut Memory) -> Vec<(u8, u64)> {
        let Some((rule, base)) = self.rule(frame).zip(self.frame_base(frame, memory)) else { return Vec::new() };
        let mut saved: Vec<_> =
            rule.saved.iter().map(|&(register, place)| (register, frame.resolve(place, base))).collect();
        tabcc_platform::sort_by_key(&mut saved, |saved| saved.0);
        saved
    }

    /// The innermost frames, down to `main`.
    pub fn frames(&self, registers: &Registers, memory: &mut Memory, most: usize) -> Vec<Frame> {
        let mut frames = vec![Frame::innermost(registers)];
        while frames.len() < most.min(DEEPEST_STACK)
            && let Some(caller) = frames.last().and_then(|frame| self.user_caller(frame, memory))
        {
            frames.push(caller);
        }
        frames
    }

    fn is_in_main(&self, site: u64) -> bool {
        self.symbol_at(site).is_some_and(|(name, _)| name == "main")
    }

    /// What calls `main` is of no interest, unless it is `main`.
    pub fn user_caller(&self, frame: &Frame, memory: &mut Memory) -> Option<Frame> {
        self.caller(frame, memory)
            .filter(|caller| !self.is_in_main(frame.site()) || self.position(caller.site()).is_some())
    }

    #[inline(never)]
    pub fn describe(&self, captured: &[u64]) -> Vec<Call> {
        self.fold(&mut captured.iter().enumerate().map(|(depth, &pc)| (pc, pc.wrapping_sub((depth > 0).into()))))
    }

    #[inline(never)]
    pub fn backtrace(&mut self, registers: &Registers, memory: &mut Memory) -> Vec<Call> {
        self.update(memory.space());
        let frames = std::iter::successors(Some(Frame::innermost(registers)), |frame| self.caller(frame, memory));
        self.fold(&mut frames.take(DEEPEST_STACK).map(|frame| (frame.pc, frame.site())))
    }

    /// Takes each frame's program counter and site.
    fn fold(&self, frames: &mut dyn Iterator<Item = (u64, u64)>) -> Vec<Call> {
        let mut runs: Vec<((u64, u64), u32)> = Vec::new();
        for frame in frames {
            match runs.last_mut() {
                Some((last, count)) if *last == frame => *count += 1,
                _ => runs.push((frame, 1)),
            }
        }
        runs.truncate(runs.iter().rposition(|run| self.is_in_main(run.0.1)).map_or(usize::MAX, |main| main + 1));
        // It has a second name, which may be the one that its address gives.
        let signal_return = self.address_of("__restore_rt");
        let call = |&((pc, site), count): &((u64, u64), u32)| {
            let name = self.symbol_at(site).map(|(name, _)| name);
            let function = if Some(pc) == signal_return { Some("<signal handler called>") } else { name };
            Call {
                pc: Address(pc),
                function: function.map(String::from),
                position: self.position(site),
                count,
                is_gap: false,
            }
        };
        let [inner, outer] = KEPT_CALLS;
        if runs.len() <= inner + outer + 1 {
            return runs.iter().map(call).collect();
        }
        let (middle, last) = runs[inner..].split_at(runs.len() - inner - outer);
        let gap = Call { count: middle.iter().map(|run| run.1).sum(), is_gap: true, ..Call::default() };
        runs[..inner].iter().map(call).chain([gap]).chain(last.iter().map(call)).collect()
    }
}
