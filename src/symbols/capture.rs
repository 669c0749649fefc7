//! Records a stack quickly, as the memory checker does at every `malloc` and `free`.
//!
//! Nearly every caller can be found from the stack and frame pointers alone, by a step that depends only on the address.
//! A stack that has any other frame is walked in full.

use crate::Symbols;
use crate::frames::{Frame, read_word};
use crate::rules::{Offset, link_register};
use tabcc_cpu::memory::Memory;
use tabcc_cpu::{Registers, Slot, frame_pointer, stack_pointer};

const REMEMBERED_STEPS: usize = 4096;

#[derive(Clone, Copy)]
enum Step {
    /// The frame's base is an offset from one of the pointers, and what it has saved is at offsets from that.
    Plain {
        is_from_frame_pointer: bool,
        base: i64,
        link: Option<i64>,
        frame_pointer: Option<i64>,
    },
    Outermost,
    Unusual,
}

/// A direct-mapped cache of steps, by site.
#[derive(Default)]
pub struct Steps(Vec<(u64, Step)>);

impl Symbols {
    #[cold]
    fn step_from(&mut self, frame: &Frame, memory: &mut Memory) -> Option<Step> {
        if self.module_at(frame.pc).is_none() {
            self.update(memory.space());
        }
        if frame.is_signal_return(memory) {
            return None;
        }
        let Some(rule) = self.rule(frame) else { return self.is_first_function(frame).then_some(Step::Outermost) };
        if rule.is_outermost {
            return Some(Step::Outermost);
        }
        let place_of = |register: u8| match rule.saved.iter().find(|saved| saved.0 == register) {
            Some(&(_, Offset(from, offset))) => from.is_none().then_some(Some(offset)),
            None => Some(None),
        };
        let (Offset(register, base), target) = (rule.base, frame.target);
        let is_from_frame_pointer = register == Some(frame_pointer(target).0);
        let (link, frame_pointer) = (place_of(link_register(target))?, place_of(frame_pointer(target).0)?);
        (!rule.is_indirect && (is_from_frame_pointer || register == Some(stack_pointer(target).0)))
            .then_some(Step::Plain { is_from_frame_pointer, base, link, frame_pointer })
    }

    fn capture_by_steps(
        &mut self,
        Steps(steps): &mut Steps,
        registers: &Registers,
        memory: &mut Memory,
        out: &mut [u64],
    ) -> Option<usize> {
        let (target, mut pc, mut sp) = (registers.target, registers.pc, registers.sp());
        let (mut fp, mut returns_to) = (registers[frame_pointer(target)], registers[Slot(link_register(target))]);
        steps.resize(REMEMBERED_STEPS, (0, Step::Unusual));
        for (depth, place) in out.iter_mut().enumerate() {
            *place = pc;
            let site = pc.wrapping_sub((depth > 0).into());
            let known = &mut steps[(site ^ site >> 12) as usize % REMEMBERED_STEPS];
            if known.0 != site {
                let frame = Frame { pc, is_calling: depth > 0, registers: [0; 32], target };
                *known = (site, self.step_from(&frame, memory).unwrap_or(Step::Unusual));
            }
            let Step::Plain { is_from_frame_pointer, base, link, frame_pointer } = known.1 else {
                return matches!(known.1, Step::Outermost).then_some(depth + 1);
            };
            let base = (if is_from_frame_pointer { fp } else { sp }).wrapping_add_signed(base);
            if let Some(offset) = link {
                returns_to = read_word(memory, base.wrapping_add_signed(offset))?;
            }
            if let Some(offset) = frame_pointer {
                fp = read_word(memory, base.wrapping_add_signed(offset))?;
            }
            if base < sp || (base == sp && depth > 0) || returns_to == 0 {
                return Some(depth + 1);
            }
            (pc, sp) = (returns_to, base);
        }
        Some(out.len())
    }

    /// Fills `out` with the program counter and then return addresses, for `describe` to name later.
    /// It gives how many there are.
    pub fn capture(&mut self, steps: &mut Steps, registers: &Registers, memory: &mut Memory, out: &mut [u64]) -> usize {
        if let Some(count) = self.capture_by_steps(steps, registers, memory, out) {
            return count;
        }
        let mut next = Some(Frame::innermost(registers));
        for (depth, place) in out.iter_mut().enumerate() {
            let Some(frame) = next else { return depth };
            if self.module_at(frame.pc).is_none() {
                self.update(memory.space());
            }
            (*place, next) = (frame.pc, self.caller(&frame, memory));
        }
        out.len()
    }
}
