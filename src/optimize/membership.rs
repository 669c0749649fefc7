//! Joins a chain of tests that asks whether one integer is in a set, such as `c >= 'a' && c <= 'z'`.
//! One range becomes one comparison, and a few near each other a switch that is tested as bits.

use crate::edit::{add_at_end, place_at_end};
use smallvec::SmallVec;
use tabcc_ir::flow::Graph;
use tabcc_ir::*;

const LONGEST_CHAIN: usize = 32;

/// Ranges of signed numbers, in order and apart. Each has both its ends.
type Set = SmallVec<(i64, i64), 4>;

/// A branch to `inside` if `value` is in `set`. Each way is given as its edge: the block that it leaves, then its target.
#[derive(Clone)]
struct Test {
    value: Value,
    set: Set,
    inside: (Block, Block),
    outside: (Block, Block),
}

fn highest(ty: Type) -> i64 {
    i64::MAX >> (64 - 8 * ty.size())
}

impl Test {
    fn of(function: &Function, block: Block) -> Option<Test> {
        use Condition::*;
        let Op::Branch { condition, then, otherwise, likely: None } = function.op(function.terminator(block)) else {
            return None;
        };
        let (relation, value, bound) = match function.op(condition) {
            Op::Compare(relation, left, right) => (relation, left, function.integer(right)?),
            _ => (NotEqual, condition, 0),
        };
        let top = highest(function.ty(value));
        let (range, is_inverted) = match relation {
            _ if then == otherwise || relation.is_unsigned() && bound < 0 => return None,
            Equal | NotEqual => ((bound, bound), relation == NotEqual),
            LessEqual | Greater => ((!top, bound), relation == Greater),
            GreaterEqual | Less => ((bound, top), relation == Less),
            BelowEqual | Above => ((0, bound), relation == Above),
            Below | AboveEqual => ((0, Some(bound - 1).filter(|&last| last >= 0)?), relation == AboveEqual),
        };
        let (inside, outside) = if is_inverted { (otherwise, then) } else { (then, otherwise) };
        Some(Test { value, set: [range].into(), inside: (block, inside), outside: (block, outside) })
    }

    fn inverted(&self, function: &Function) -> Test {
        let top = highest(function.ty(self.value));
        let after = |last: i64| (last < top).then(|| last + 1);
        let before = |first: i64| (first > !top).then(|| first - 1);
        let starts = [Some(!top)].into_iter().chain(self.set.iter().map(|range| after(range.1)));
        let ends = self.set.iter().map(|range| before(range.0)).chain([Some(top)]);
        let set = starts.zip(ends).filter_map(|(start, end)| start.zip(end)).collect();
        Test { value: self.value, set, inside: self.outside, outside: self.inside }
    }

    fn both_ways(&self, function: &Function) -> [Test; 2] {
        [self.clone(), self.inverted(function)]
    }

    /// With the test that follows when the value is outside, if that is all its block does and it shares the other way.
    fn extended(&self, function: &Function, graph: &Graph) -> Option<Test> {
        let (block, shared) = (self.outside.1, self.inside.1);
        let only_tests = match function.blocks[block].values[..] {
            [_] => true,
            [compare, branch] => {
                matches!((function.op(compare), function.op(branch)), (Op::Compare(..), Op::Branch { condition, .. }) if condition == compare)
            }
            _ => false,
        };
        let is_private = graph.predecessors[block].len() == 1 && function.labels.iter().all(|label| label.0 != block);
        let next = Test::of(function, block).filter(|next| next.value == self.value && only_tests && is_private)?;
        let mut next = next.both_ways(function).into_iter().find(|next| next.inside.1 == shared)?;
        let agrees = |(_, phi)| function.phi_input(phi, self.inside.0) == function.phi_input(phi, block);
        if graph.predecessors[shared].len() > 4 * LONGEST_CHAIN || !function.phis_of(shared).all(agrees) {
            return None;
        }
        next.set.extend(&self.set);
        next.set.sort_unstable();
        next.set.dedup_by(|later, earlier| {
            let touches = later.0 <= earlier.1.saturating_add(1);
            earlier.1 = if touches { earlier.1.max(later.1) } else { earlier.1 };
            touches
        });
        Some(Test { inside: self.inside, ..next })
    }

    fn cases(&self) -> Vec<SwitchCase> {
        self.set.iter().map(|&(low, high)| SwitchCase { low, high, target: self.inside.1 }).collect()
    }
}

pub fn join_tests(function: &mut Function) -> bool {
    let graph = Graph::new(function);
    let mut is_absorbed = Table::filled(function.blocks.len(), false);
    let mut changed = false;
    for block in graph.reverse_postorder(function.entry()) {
        let Some(mut test) = Test::of(function, block).filter(|_| !is_absorbed[block]) else { continue };
        let (mut chain, mut best) = (Vec::new(), None);
        while chain.len() < LONGEST_CHAIN
            && let Some(longer) = test.both_ways(function).iter().find_map(|test| test.extended(function, &graph))
        {
            chain.push(longer.outside.0);
            let pays = |test: &Test| test.set.len() == 1 || Switch::suits_bit_test(&test.cases());
            best = longer.both_ways(function).into_iter().find(pays).map(|test| (test, chain.len())).or(best);
            test = longer;
        }
        let Some((test, length)) = best else { continue };
        replace(function, block, &test, &chain[..length]);
        chain[..length].iter().for_each(|&absorbed| is_absorbed[absorbed] = true);
        changed = true;
    }
    changed
}

fn replace(function: &mut Function, block: Block, test: &Test, absorbed: &[Block]) {
    for (from, target) in [test.inside, test.outside] {
        function.edit_phis(target, |inputs| {
            inputs.retain(|input| input.0 == from || input.0 != block && !absorbed.contains(&input.0))
        });
        function.rename_predecessor(target, from, block);
    }
    let branch = function.terminator(block);
    let (ty, loc) = (function.ty(test.value), function.instructions[branch].loc);
    for &other in absorbed {
        // A comparison may have uses further on.
        let mut values = std::mem::take(&mut function.blocks[other].values);
        values.pop();
        values.into_iter().for_each(|compare| _ = place_at_end(function, block, compare));
        function.append(other, Op::Unreachable, Type::Void, Loc::NONE);
    }
    function.instructions[branch].op = match test.set[..] {
        [(low, high)] => {
            let [low, width] =
                [low, fold::normalize(ty, high.wrapping_sub(low))].map(|number| function.constant(ty, number));
            let distance = add_at_end(function, block, Op::binary(BinaryOp::Subtract, test.value, low), ty, loc);
            let condition =
                add_at_end(function, block, Op::Compare(Condition::BelowEqual, distance, width), Type::I32, loc);
            Op::Branch { condition, then: test.inside.1, otherwise: test.outside.1, likely: None }
        }
        _ => Op::Switch(test.value, function.switches.add(Switch { cases: test.cases(), default: test.outside.1 })),
    };
}
