//! Turns each switch into a binary search whose leaves are comparisons, tests of a bit and jump tables.
//! Input: switches whose targets have no phis. Output: switches on an `I64` that is one of their table's indices.

use tabcc_ir::*;

const FEWEST_TABLE_CASES: usize = 5;
/// A table may have this many entries for each case.
const TABLE_SPREAD: u64 = 8;
const LONGEST_CHAIN: usize = 3;

pub fn expand_all(function: &mut Function, optimize: bool) {
    for block in std::mem::take(&mut function.layout) {
        let terminator = function.terminator(block);
        let Instruction { op: Op::Switch(value, id), loc, .. } = function.instructions[terminator] else {
            function.layout.push(block);
            continue;
        };
        function.blocks[block].values.pop();
        let (ty, default) = (function.ty(value), function.switches[id].default);
        let cases = sorted(std::mem::take(&mut function.switches[id].cases), ty, default);
        Search { function, value, ty, default, loc, optimize }.decide(block, &cases);
    }
    flow::remove_unreachable(function);
}

/// In signed order, with neighbours joined and no range that wraps.
fn sorted(mut cases: Vec<SwitchCase>, ty: Type, default: Block) -> Vec<SwitchCase> {
    let highest = i64::MAX >> (64 - 8 * ty.size());
    cases.retain(|case| case.target != default);
    if let Some(case) = cases.iter_mut().find(|case| case.low > case.high) {
        let negative = SwitchCase { low: !highest, ..*case };
        case.high = highest;
        cases.push(negative);
    }
    cases.sort_unstable_by_key(|case| case.low);
    cases.dedup_by(|next, last| {
        let joins = last.target == next.target && last.high + 1 == next.low;
        if joins {
            last.high = next.high;
        }
        joins
    });
    cases
}

struct Search<'a> {
    function: &'a mut Function,
    value: Value,
    ty: Type,
    default: Block,
    loc: Loc,
    optimize: bool,
}

fn is_dense(cases: &[SwitchCase]) -> bool {
    cases[cases.len() - 1].high.abs_diff(cases[0].low) < TABLE_SPREAD * cases.len() as u64
}

impl Search<'_> {
    fn decide(&mut self, block: Block, cases: &[SwitchCase]) {
        self.function.layout.push(block);
        match *cases {
            [] => drop(self.function.append(block, Op::Jump(self.default), Type::Void, self.loc)),
            [..] if self.optimize && Switch::suits_bit_test(cases) => self.bit_test(block, cases),
            [..] if cases.len() >= FEWEST_TABLE_CASES && is_dense(cases) => self.table(block, cases),
            [case, ref rest @ ..] if cases.len() <= LONGEST_CHAIN => {
                let next = if rest.is_empty() { self.default } else { self.function.add_block() };
                if case.low == case.high {
                    self.branch(block, Condition::Equal, self.value, case.low, [case.target, next]);
                } else {
                    let distance = self.distance(block, case.low);
                    self.branch(
                        block,
                        Condition::BelowEqual,
                        distance,
                        case.high.wrapping_sub(case.low),
                        [case.target, next],
                    );
                }
                if !rest.is_empty() {
                    self.decide(next, rest);
                }
            }
            _ => {
                // The widest gap in the middle half keeps dense runs whole, and the search shallow.
                let gap = |&at: &usize| {
                    (cases[at].low.abs_diff(cases[at - 1].high), usize::MAX - at.abs_diff(cases.len() / 2))
                };
                let middle = (cases.len().div_ceil(4)..=cases.len() * 3 / 4).max_by_key(gap).expect("there are cases");
                let halves = [self.function.add_block(), self.function.add_block()];
                self.branch(block, Condition::Less, self.value, cases[middle].low, halves);
                self.decide(halves[0], &cases[..middle]);
                self.decide(halves[1], &cases[middle..]);
            }
        }
    }

    fn bit_test(&mut self, block: Block, cases: &[SwitchCase]) {
        let (first, last) = (cases[0].low, cases[cases.len() - 1].high);
        let low = if first >= 0 && last < 64 { 0 } else { first };
        let (index, inside) = (self.distance(block, low), self.function.add_block());
        self.branch(block, Condition::BelowEqual, index, last - low, [inside, self.default]);
        self.function.layout.push(inside);
        let members =
            cases.iter().flat_map(|case| case.low..=case.high).fold(0, |bits, number| bits | 1 << (number - low));
        let [members, one] = [members, 1].map(|bits| self.function.constant(Type::I64, bits));
        let shifted =
            self.function.append(inside, Op::binary(BinaryOp::ShiftRightUnsigned, members, index), Type::I64, self.loc);
        let condition = self.function.append(inside, Op::binary(BinaryOp::And, shifted, one), Type::I64, self.loc);
        let branch = Op::Branch { condition, then: cases[0].target, otherwise: self.default, likely: None };
        self.function.append(inside, branch, Type::Void, self.loc);
    }

    fn table(&mut self, block: Block, cases: &[SwitchCase]) {
        let low = if (0..=3).contains(&cases[0].low) { 0 } else { cases[0].low };
        let mut index = self.distance(block, low);
        let inside = self.function.add_block();
        let last = cases[cases.len() - 1].high - low;
        if self.function.blocks[self.default]
            .values
            .first()
            .is_some_and(|&first| self.function.op(first) == Op::Unreachable)
        {
            self.function.append(block, Op::Jump(inside), Type::Void, self.loc);
        } else {
            let check = self.branch(block, Condition::BelowEqual, index, last, [inside, self.default]);
            if let Op::Branch { likely, .. } = &mut self.function.instructions[check].op {
                *likely = Some(true);
            }
        }
        self.function.layout.push(inside);
        if self.ty == Type::I32 {
            index = self.function.append(inside, Op::Unary(UnaryOp::ZeroExtend32, index), Type::I64, self.loc);
        }
        let cases =
            cases.iter().map(|case| SwitchCase { low: case.low - low, high: case.high - low, ..*case }).collect();
        let table = self.function.switches.add(Switch { cases, default: self.default });
        self.function.append(inside, Op::Switch(index, table), Type::Void, self.loc);
    }

    fn distance(&mut self, block: Block, low: i64) -> Value {
        if low == 0 {
            return self.value;
        }
        let low = self.function.constant(self.ty, low);
        self.function.append(block, Op::binary(BinaryOp::Subtract, self.value, low), self.ty, self.loc)
    }

    fn branch(
        &mut self,
        block: Block,
        condition: Condition,
        value: Value,
        bound: i64,
        [then, otherwise]: [Block; 2],
    ) -> Value {
        let bound = self.function.constant(self.ty, bound);
        let condition = self.function.append(block, Op::Compare(condition, value, bound), Type::I32, self.loc);
        self.function.append(block, Op::Branch { condition, then, otherwise, likely: None }, Type::Void, self.loc)
    }
}
