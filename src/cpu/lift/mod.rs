//! Turns guest instructions into blocks of micro-operations.

mod aarch64;
mod builder;
mod x86;

use crate::machine::Fault;
use crate::memory::{Memory, Region};
use crate::op::{Exit, Op};
use builder::Builder;
use tabcc_platform::Target;

const MOST_INSTRUCTIONS: usize = 64;

/// In bytes.
pub const LONGEST_BLOCK: usize = 256;

/// Instructions that run one after another, and how the last of them leaves.
pub struct Block {
    pub pc: u64,
    pub ops: Box<[Op]>,
    /// Where each instruction ends, counting from `pc`.
    pub ends: Box<[u16]>,
    pub exit: Exit,
    /// Its bytes, if they are in shared memory, where they can change through another mapping.
    pub shared_source: Option<Box<[u8]>>,
}

impl Block {
    #[inline]
    pub fn is_outdated(&self, memory: &mut Memory) -> bool {
        self.shared_source.as_deref().is_some_and(|source| {
            let mut bytes = vec![0; source.len()];
            memory.fetch(self.pc, &mut bytes);
            bytes != source
        })
    }

    pub fn length(&self) -> u8 {
        self.ends.len() as u8
    }

    /// The address of an instruction, or of the block's end.
    pub fn address(&self, instruction: u8) -> u64 {
        self.pc + instruction.checked_sub(1).map_or(0, |before| self.ends[usize::from(before)].into())
    }

    pub fn end(&self) -> u64 {
        self.address(self.length())
    }

    /// The operations of the first `count` instructions.
    pub fn prefix(&self, count: u8) -> &[Op] {
        &self.ops[..self.ops.partition_point(|op| op.instruction < count)]
    }
}

/// Fails only if the very first instruction cannot run.
pub fn lift(target: Target, memory: &mut Memory, pc: u64) -> Result<Block, Fault> {
    let mut builder = Builder::default();
    let mut ends = Vec::new();
    let region = memory.space().region_at(pc).map(|(_, region)| region);
    let is_shared = region.is_some_and(Region::is_shared);
    // In writable memory, an instruction may rewrite the very next one.
    let writable = is_shared || region.is_some_and(|region| region.protection.writable());
    let mut bytes = [0; LONGEST_BLOCK];
    let (fetched, shortfall) = memory.fetch(pc, &mut bytes);
    let mut offset = 0;
    let exit = loop {
        let (here, rest) = (pc.wrapping_add(offset as u64), &bytes[offset..fetched]);
        let lifted = match target {
            _ if memory.traps.breaks_at(here) => Err(Some(Fault::Breakpoint)),
            Target::X86_64 => x86::lift(&mut builder, rest, here),
            Target::Aarch64 => aarch64::lift(&mut builder, rest, here),
        };
        let (length, exit) = match lifted {
            Ok(lifted) => lifted,
            Err(fault) if offset == 0 => return Err(fault.or(shortfall.map(Fault::Memory)).unwrap_or(illegal(rest))),
            Err(_) => {
                builder.abandon_instruction();
                break Exit::Jump(here);
            }
        };
        builder.finish_instruction(ends.len() as u8);
        offset += usize::from(length);
        ends.push(offset as u16);
        match exit {
            Some(exit) => break exit,
            None if writable || ends.len() == MOST_INSTRUCTIONS => break Exit::Jump(pc + offset as u64),
            None => {}
        }
    };
    memory.watch(pc..pc + offset as u64);
    Ok(Block {
        pc,
        ops: builder.ops.into(),
        ends: ends.into(),
        exit,
        shared_source: is_shared.then(|| bytes[..offset].into()),
    })
}

/// An instruction's length, and its exit if it ends the block. An error without a fault means too few bytes.
type Lifted = Result<(u8, Option<Exit>), Option<Fault>>;

fn illegal(bytes: &[u8]) -> Fault {
    Fault::Illegal { bytes: std::array::from_fn(|index| bytes.get(index).copied().unwrap_or(0)) }
}

#[test]
fn no_instruction_runs_out_of_temporaries() {
    let mut state = 1_u64;
    let mut most = [0; 2];
    for round in 0..600_000 {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        let (random, builder) = ((state ^ state >> 29).to_le_bytes(), &mut Builder::default());
        let prefix: &[u8] = [&[][..], b"\x0f", b"\x66\x0f", b"\x66\x0f\x38", b"\x66\x0f\x3a"][round / 2 % 5];
        let lifted = match round % 2 {
            0 => x86::lift(builder, &[prefix, &random].concat(), 0),
            _ => aarch64::lift(builder, &random, 0),
        };
        if lifted.is_ok() {
            builder.finish_instruction(0);
            let highest = builder.ops.iter().map(|op| op.d.0).max().unwrap_or(0);
            most[round % 2] = highest.max(most[round % 2]);
        }
    }
    // One to spare allows for a rarer way of addressing memory.
    let temporaries = crate::op::Slot::TEMPORARIES;
    assert!(most.iter().all(|highest| (temporaries.start..temporaries.end - 1).contains(highest)), "{most:?}");
}
