//! Rotation, which moves a loop's test to its end.

use super::{block_size, shaped};
use crate::duplicate::copy_targets;
use crate::edit::can_be_copied;
use tabcc_ir::*;

/// Copies the test at the top of each loop to before it. Leaves slots for `promote`.
pub fn rotate(function: &mut Function) -> bool {
    const LARGEST_TEST: u32 = 16;
    let (flow, shapes) = shaped(function);
    let mut edges = Vec::new();
    for id in flow.loops.loops.ids() {
        let (header, Some(shape)) = (flow.loops.loops[id].header, shapes[id]) else { continue };
        let leaves = |block: Block| flow.graph.successors[block].iter().any(|&next| !flow.loops.contains(id, next));
        if leaves(header)
            && !shape.latch.is_some_and(leaves)
            && block_size(function, header) <= LARGEST_TEST
            && can_be_copied(function, header)
        {
            edges.push((shape.preheader, header));
        }
    }
    copy_targets(function, &edges)
}
