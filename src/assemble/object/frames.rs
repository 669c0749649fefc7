//! Call frame information: collects the `.cfi_*` directives and writes `.eh_frame` (LSB 5.0, section 10.6).

use super::section::{Position, write_leb128};
use super::{FixupKind, Location, ObjectBuilder};
use crate::{Assembler, Cfi, SectionKind};
use tabcc_platform::Target;

const ADVANCE_LOC: u8 = 0x40;
const OFFSET: u8 = 0x80;
const RESTORE: u8 = 0xc0;
const ADVANCE_LOC1: u8 = 0x02;
const OFFSET_EXTENDED: u8 = 0x05;
const RESTORE_EXTENDED: u8 = 0x06;
const UNDEFINED: u8 = 0x07;
const SAME_VALUE: u8 = 0x08;
const REGISTER: u8 = 0x09;
const REMEMBER_STATE: u8 = 0x0a;
const RESTORE_STATE: u8 = 0x0b;
const DEF_CFA: u8 = 0x0c;
const DEF_CFA_REGISTER: u8 = 0x0d;
const DEF_CFA_OFFSET: u8 = 0x0e;
const OFFSET_EXTENDED_SF: u8 = 0x11;
const DEF_CFA_SF: u8 = 0x12;
const DEF_CFA_OFFSET_SF: u8 = 0x13;
const PCREL_SDATA4: u8 = 0x1b;
const DATA_ALIGNMENT: i64 = -8;

/// What a frame's CIE says. Frames that agree on it share one.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct FrameOptions {
    /// It starts with no rules at all.
    pub simple: bool,
    pub is_signal: bool,
    pub return_column: Option<u8>,
}

struct Frame {
    start: Position,
    end: Position,
    options: FrameOptions,
    /// How many of `Frames::steps` belong to it and to those before it.
    steps_end: usize,
}

#[derive(Default)]
pub struct Frames {
    finished: Vec<Frame>,
    open: Option<(Position, FrameOptions, Location)>,
    /// Where each directive stood, and where its bytes in `code` end.
    steps: Vec<(Position, u32)>,
    code: Vec<u8>,
    cfa_offset: i32,
    remembered: Vec<i32>,
}

fn push_operation(operation: u8, operands: &[i64], signed_last: bool, out: &mut Vec<u8>) {
    out.push(operation);
    for (index, &operand) in operands.iter().enumerate() {
        write_leb128(operand, signed_last && index + 1 == operands.len(), 0, out);
    }
}

impl ObjectBuilder {
    pub(crate) fn frame_options(&mut self) -> Option<&mut FrameOptions> {
        self.frames.open.as_mut().map(|(_, options, _)| options)
    }

    pub(crate) fn cfa_offset(&self) -> i32 {
        self.frames.cfa_offset
    }

    pub(super) fn frame_directive(&mut self, directive: Cfi) {
        let (position, frames) = (self.position(), &mut self.frames);
        let out = &mut frames.code;
        match directive {
            Cfi::StartProc => {
                frames.cfa_offset = if self.target == Target::X86_64 { 8 } else { 0 };
                if frames.open.replace((position, FrameOptions::default(), self.location)).is_some() {
                    self.error("the previous '.cfi_startproc' has no '.cfi_endproc'");
                }
                return;
            }
            Cfi::EndProc => {
                if let Some((start, options, _)) = frames.open.take_if(|open| open.0.section == position.section) {
                    return frames.finished.push(Frame {
                        start,
                        end: position,
                        options,
                        steps_end: frames.steps.len(),
                    });
                }
            }
            Cfi::AdjustCfaOffset(change) => {
                return self.frame_directive(Cfi::DefCfaOffset(self.cfa_offset().wrapping_add(change)));
            }
            Cfi::Offset(_, offset) | Cfi::DefCfa(_, offset @ ..0) | Cfi::DefCfaOffset(offset @ ..0)
                if offset % 8 != 0 =>
            {
                return self.error("this offset in call frame information must be a multiple of 8");
            }
            Cfi::DefCfa(register, offset) => {
                frames.cfa_offset = offset;
                match offset {
                    0.. => push_operation(DEF_CFA, &[register.into(), offset.into()], false, out),
                    _ => push_operation(DEF_CFA_SF, &[register.into(), offset as i64 / DATA_ALIGNMENT], true, out),
                }
            }
            Cfi::DefCfaOffset(offset) => {
                frames.cfa_offset = offset;
                match offset {
                    0.. => push_operation(DEF_CFA_OFFSET, &[offset.into()], false, out),
                    _ => push_operation(DEF_CFA_OFFSET_SF, &[offset as i64 / DATA_ALIGNMENT], true, out),
                }
            }
            Cfi::DefCfaRegister(register) => push_operation(DEF_CFA_REGISTER, &[register.into()], false, out),
            Cfi::Offset(register, offset) => match (register, offset as i64 / DATA_ALIGNMENT) {
                (..64, slots @ 0..) => push_operation(OFFSET | register, &[slots], false, out),
                (_, slots @ 0..) => push_operation(OFFSET_EXTENDED, &[register.into(), slots], false, out),
                (_, slots) => push_operation(OFFSET_EXTENDED_SF, &[register.into(), slots], true, out),
            },
            Cfi::Restore(register @ ..64) => out.push(RESTORE | register),
            Cfi::Restore(register) => push_operation(RESTORE_EXTENDED, &[register.into()], false, out),
            Cfi::Undefined(register) => push_operation(UNDEFINED, &[register.into()], false, out),
            Cfi::SameValue(register) => push_operation(SAME_VALUE, &[register.into()], false, out),
            Cfi::Register(register, holder) => push_operation(REGISTER, &[register.into(), holder.into()], false, out),
            Cfi::RememberState => {
                frames.remembered.push(frames.cfa_offset);
                out.push(REMEMBER_STATE);
            }
            Cfi::RestoreState => {
                frames.cfa_offset = frames.remembered.pop().unwrap_or(frames.cfa_offset);
                out.push(RESTORE_STATE);
            }
        }
        self.frame_bytes(&[]);
    }

    /// Ends a step of the open frame, with these bytes last.
    pub(crate) fn frame_bytes(&mut self, bytes: &[u8]) {
        let position = self.position();
        if self.frames.open.is_none_or(|open| open.0.section != position.section) {
            return self.error("this directive needs a '.cfi_startproc' before it, in the same section");
        }
        self.frames.code.extend_from_slice(bytes);
        self.frames.steps.push((position, self.frames.code.len() as u32));
    }

    pub(super) fn write_frames(&mut self) {
        let frames = std::mem::take(&mut self.frames);
        if let Some((.., location)) = frames.open {
            self.location = location;
            return self.error("this '.cfi_startproc' has no '.cfi_endproc'");
        } else if frames.finished.is_empty() {
            return;
        }
        let section = self.section(".eh_frame", SectionKind::ReadOnly);
        self.switch_to(section);
        self.align(8);
        let (mut commons, mut body) = (Vec::new(), Vec::new());
        let (mut step, mut copied) = (0, 0);
        for frame in &frames.finished {
            let known = commons.iter().find(|&&(options, _)| options == frame.options).copied();
            let (_, common) = known.unwrap_or_else(|| {
                commons.push((frame.options, self.position().bytes));
                self.frame_entry(&mut self.common_entry(frame.options));
                commons[commons.len() - 1]
            });
            let mut address = self.offset(frame.start);
            body.clear();
            body.extend((self.position().bytes + 4 - common).to_le_bytes());
            body.extend([0; 4]);
            body.extend(self.offset(frame.end).wrapping_sub(address).to_le_bytes());
            body.push(0);
            for &(position, end) in &frames.steps[step..frame.steps_end] {
                let next = self.offset(position);
                push_advance(next.wrapping_sub(address) / self.code_alignment() as u32, &mut body);
                body.extend_from_slice(&frames.code[copied..end as usize]);
                (address, copied) = (next, end as usize);
            }
            step = frame.steps_end;
            let start = self.label_at(frame.start);
            self.fixup(8, FixupKind::Relative { size: 4, is_branch: false, via_got: 0 }, start.into());
            self.frame_entry(&mut body);
        }
    }

    pub(super) fn code_alignment(&self) -> u8 {
        if self.target == Target::X86_64 { 1 } else { 4 }
    }

    fn frame_entry(&mut self, body: &mut Vec<u8>) {
        body.resize((body.len() + 4).next_multiple_of(8) - 4, 0);
        self.bytes(&(body.len() as u32).to_le_bytes());
        self.bytes(body);
    }

    fn common_entry(&self, options: FrameOptions) -> Vec<u8> {
        let (return_column, rules): (_, &[u8]) = match self.target {
            Target::X86_64 => (16, &[DEF_CFA, 7, 8, OFFSET | 16, 1]),
            Target::Aarch64 => (30, &[DEF_CFA, 31, 0]),
        };
        let mut body = vec![0, 0, 0, 0, 1];
        body.extend_from_slice(if options.is_signal { b"zRS\0" } else { b"zR\0" });
        body.push(self.code_alignment());
        write_leb128(DATA_ALIGNMENT, true, 0, &mut body);
        body.extend([options.return_column.unwrap_or(return_column), 1, PCREL_SDATA4]);
        body.extend_from_slice(if options.simple { &[] } else { rules });
        body
    }
}

fn push_advance(units: u32, out: &mut Vec<u8>) {
    let log = match units {
        0 => return,
        1..0x40 => return out.push(ADVANCE_LOC | units as u8),
        0x40..0x100 => 0,
        0x100..0x1_0000 => 1,
        _ => 2,
    };
    out.push(ADVANCE_LOC1 + log);
    out.extend_from_slice(&units.to_le_bytes()[..1 << log]);
}
