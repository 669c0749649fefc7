//! Adds what checking needs to a lifted block: a test of whatever decides its exit, and marks on new stack.

use crate::lift::Block;
use crate::op::{Code, Exit, FLAG_SLOTS, Op, Slot, bit};
use crate::registers::{argument_slots, stack_pointer};
use tabcc_platform::Target;

/// A frame up to this size is marked by operations of its own, each of at most `WIDEST_MARK` bytes.
const SMALL_FRAME: i64 = 512;
const WIDEST_MARK: i64 = 128;

/// A function may use this much below the stack pointer, so that is where the stack really ends.
fn red_zone(target: Target) -> i64 {
    if target == Target::X86_64 { 128 } else { 0 }
}

/// A whole function in one instruction, whose work the checker does.
pub fn service(target: Target, pc: u64, service: u8) -> Block {
    let (sp, [a, b, c]) = (stack_pointer(target), argument_slots(target));
    let serve = Op { code: Code::Serve, size: service, d: Slot(0), a, b, c, instruction: 0, imm: pc as i64 };
    let (ops, length) = match target {
        Target::X86_64 => (vec![Op::new(Code::Load, 8, Slot::EXIT, sp, 0), serve, Op::new(Code::Add, 8, sp, sp, 8)], 1),
        Target::Aarch64 => (vec![serve, Op::new(Code::Add, 8, Slot::EXIT, Slot(30), 0)], 4),
    };
    Block { pc, ops: ops.into(), ends: [length].into(), exit: Exit::Return, shared_source: None }
}

pub fn block(target: Target, block: Block) -> Block {
    let mut all = Vec::new();
    for original in block.ops.chunk_by(|first, second| first.instruction == second.instruction) {
        let (mut ops, instruction) = (original.to_vec(), original[0].instruction);
        let exit = (instruction + 1 == block.length()).then_some(block.exit);
        if let Some(exit @ (Exit::Branch(_) | Exit::JumpIndirect | Exit::CallIndirect)) = exit {
            require_exit(&mut ops, exit);
        }
        if exit == Some(Exit::Return) {
            // What a function leaves in the red zone must not pass for the next one's variables.
            ops.splice(..0, marks(target, -red_zone(target), 0));
        }
        mark_new_stack(target, &mut ops, exit.is_none_or(|exit| matches!(exit, Exit::Jump(_))));
        all.extend(ops.into_iter().map(|op| Op { instruction, ..op }));
    }
    Block { ops: all.into(), ..block }
}

/// How many operations come before the first that changes a register. Only they can have the instruction restarted.
fn uncommitted(ops: &[Op]) -> usize {
    ops.iter().take_while(|op| op.writes() & (bit(Slot::ZERO) - 1) & !FLAG_SLOTS == 0).count()
}

fn require_exit(ops: &mut Vec<Op>, exit: Exit) {
    let Some(writer) = ops.iter().rposition(|op| op.writes() == bit(Slot::EXIT)) else { return };
    let require = |slot| Op::new(Code::Require, 8, Slot::EXIT, slot, i64::from(matches!(exit, Exit::Branch(_))));
    if writer < uncommitted(ops) {
        ops.insert(writer + 1, require(Slot::EXIT));
    } else if exit == Exit::CallIndirect && ops[writer].is_move() {
        ops.insert(uncommitted(ops), require(ops[writer].a));
    }
}

/// Makes the bytes between two offsets from the stack pointer undefined.
fn marks(target: Target, low: i64, high: i64) -> impl Iterator<Item = Op> {
    (low..high).step_by(WIDEST_MARK as usize).map(move |start| {
        Op::new(Code::Undefine, (high - start).min(WIDEST_MARK) as u8, Slot::EXIT, stack_pointer(target), start)
    })
}

/// A move to the stack pointer goes back to an old frame or over to another stack, so only arithmetic makes new stack.
fn mark_new_stack(target: Target, ops: &mut Vec<Op>, exit_is_free: bool) {
    let (sp, zone) = (stack_pointer(target), red_zone(target));
    let Some(writer) = ops.iter().rposition(|op| op.writes() == bit(sp)) else { return };
    match movement(&ops[..=writer], sp) {
        Movement::By(0..) | Movement::Unrelated => {}
        Movement::By(change) if change >= -SMALL_FRAME => drop(ops.splice(..0, marks(target, change - zone, -zone))),
        _ if exit_is_free && uncommitted(ops) == writer => {
            ops[writer].d = Slot::EXIT;
            let mark = Op { b: sp, ..Op::new(Code::UndefineRun, 8, Slot::EXIT, Slot::EXIT, -zone) };
            ops.splice(writer + 1..writer + 1, [mark, Op::new(Code::Add, 8, sp, Slot::EXIT, 0)]);
        }
        _ => {}
    }
}

/// How a value stands to the stack pointer from before its instruction.
#[derive(Clone, Copy)]
enum Movement {
    By(i64),
    Computed,
    Unrelated,
}

/// That of the last operation's result.
fn movement(ops: &[Op], sp: Slot) -> Movement {
    let Some((op, earlier)) = ops.split_last() else { return Movement::Unrelated };
    let first = match earlier.iter().rposition(|earlier| earlier.writes() == bit(op.a)) {
        Some(writer) => movement(&earlier[..=writer], sp),
        None if op.a == sp => Movement::By(0),
        None => Movement::Unrelated,
    };
    match (op.code, first) {
        (Code::Add, Movement::By(change)) if op.b == Slot::ZERO => Movement::By(change.saturating_add(op.imm)),
        (Code::Sub, Movement::By(change)) if op.b == Slot::ZERO => Movement::By(change.saturating_sub(op.imm)),
        // AArch64 code lowers the pointer in another register, and aligns it on the way back.
        (Code::And, _) | (Code::Add | Code::Sub, Movement::By(_) | Movement::Computed) => Movement::Computed,
        _ => Movement::Unrelated,
    }
}
