//! Sends every computed `goto` through one block, so that n jumps to m labels make n + m edges and not n × m.
//! Code generation copies the jump back into each of them.

use tabcc_ir::*;

pub fn share_indirect_jumps(function: &mut Function) -> bool {
    let target = |&block: &Block| match function.op(function.terminator(block)) {
        Op::IndirectJump(target) => Some((block, target)),
        _ => None,
    };
    let jumps: smallvec::SmallVec<_, _> = function.layout.iter().filter_map(target).collect();
    if jumps.len() < 2 {
        return false;
    }
    let dispatcher = function.add_block();
    function.layout.push(dispatcher);
    for &(block, _) in &jumps {
        let jump = function.terminator(block);
        function.instructions[jump].op = Op::Jump(dispatcher);
    }
    let targets = function.phis.add(jumps);
    let target = function.append(dispatcher, Op::Phi(targets), Type::I64, Loc::NONE);
    function.append(dispatcher, Op::IndirectJump(target), Type::Void, Loc::NONE);
    true
}
