//! The control flow graph: edges, dominators and loops. Nothing here recurses.

use crate::*;
use smallvec::SmallVec;

pub type Blocks = SmallVec<Block, 4>;

/// Drops the blocks that cannot run, and the phi inputs of edges that do not exist.
/// The label of a dropped block keeps an empty block, since data may hold its address.
pub fn remove_unreachable(function: &mut Function) {
    let mut reached = Table::filled(function.blocks.len(), false);
    let mut pending = vec![function.entry()];
    reached[function.entry()] = true;
    while let Some(block) = pending.pop() {
        function.for_each_successor(block, |successor| {
            if !std::mem::replace(&mut reached[successor], true) {
                pending.push(successor);
            }
        });
    }
    for index in 0..function.labels.len() {
        let block = function.labels[index].0;
        if !std::mem::replace(&mut reached[block], true) {
            function.blocks[block].values.clear();
            function.append(block, Op::Unreachable, Type::Void, Loc::NONE);
        }
    }
    function.layout.retain(|&block| reached[block]);
    if function.phis.is_empty() {
        return;
    }
    let graph = Graph::new(function);
    let mut leads_to = Table::filled(function.blocks.len(), None);
    for index in 0..function.layout.len() {
        let block = function.layout[index];
        graph.predecessors[block].iter().for_each(|&from| leads_to[from] = Some(block));
        function.edit_phis(block, |inputs| inputs.retain(|input| leads_to[input.0] == Some(block)));
    }
}

/// The distinct edges between the blocks of the layout.
pub struct Graph {
    pub predecessors: Table<Block, Blocks>,
    pub successors: Table<Block, Blocks>,
}

impl Graph {
    pub fn new(function: &Function) -> Graph {
        let empty = || function.blocks.iter().map(|_| Blocks::new()).collect::<Table<Block, _>>();
        let (mut predecessors, mut successors) = (empty(), empty());
        for &block in &function.layout {
            function.for_each_successor(block, |successor| {
                if predecessors[successor].last() != Some(&block) {
                    predecessors[successor].push(block);
                    successors[block].push(successor);
                }
            });
        }
        Graph { predecessors, successors }
    }

    /// The reachable blocks, each before its successors except along loops, and first successors first.
    pub fn reverse_postorder(&self, entry: Block) -> Vec<Block> {
        let mut seen = Table::filled(self.successors.len(), false);
        let mut order = Vec::with_capacity(self.successors.len());
        let mut path = vec![(entry, self.successors[entry].len())];
        seen[entry] = true;
        while let Some((block, left)) = path.last_mut() {
            if *left == 0 {
                order.push(*block);
                path.pop();
                continue;
            }
            *left -= 1;
            let next = self.successors[*block][*left];
            if !std::mem::replace(&mut seen[next], true) {
                path.push((next, self.successors[next].len()));
            }
        }
        order.reverse();
        order
    }
}

/// The dominator tree, by the iteration of Cooper, Harvey and Kennedy.
pub struct Dominators {
    /// The reachable blocks in reverse postorder.
    pub order: Vec<Block>,
    /// Each block's place in `order`, or `u32::MAX`.
    pub rank: Table<Block, u32>,
    /// The entry is its own parent.
    pub parent: Table<Block, Block>,
    /// Each block's number in a preorder walk of the tree, and the size of its subtree.
    subtree: Table<Block, (u32, u32)>,
}

impl Dominators {
    pub fn new(graph: &Graph, entry: Block) -> Dominators {
        let (order, count) = (graph.reverse_postorder(entry), graph.successors.len());
        let mut rank = Table::filled(count, u32::MAX);
        (0..).zip(&order).for_each(|(index, &block)| rank[block] = index);

        let mut parent_rank = vec![u32::MAX; order.len()];
        parent_rank[0] = 0;
        // Marks the paths already climbed for one block, so that many predecessors cost one climb between them.
        let (mut climbed, mut visit) = (vec![0; order.len()], 0u32);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (index, &block) in order.iter().enumerate().skip(1) {
                visit += 1;
                let known = |&from: &u32| parent_rank.get(from as usize).is_some_and(|&parent| parent != u32::MAX);
                let meet = |mut a: u32, mut b: u32| {
                    while a != b {
                        if a > b {
                            climbed[a as usize] = visit;
                            a = parent_rank[a as usize];
                        } else if std::mem::replace(&mut climbed[b as usize], visit) == visit {
                            break;
                        } else {
                            b = parent_rank[b as usize];
                        }
                    }
                    a
                };
                let common = graph.predecessors[block].iter().map(|&from| rank[from]).filter(known).reduce(meet);
                let common = common.expect("a predecessor comes earlier in the order");
                changed |= std::mem::replace(&mut parent_rank[index], common) != common;
            }
        }

        let mut parent = Table::filled(count, entry);
        let mut subtree = Table::filled(count, (0, 0));
        for (index, &block) in order.iter().enumerate().rev() {
            parent[block] = order[parent_rank[index] as usize];
            subtree[block].1 += 1;
            if index > 0 {
                subtree[parent[block]].1 += subtree[block].1;
            }
        }
        let mut next_child = Table::filled(count, 1);
        for &block in &order[1..] {
            subtree[block].0 = next_child[parent[block]];
            next_child[parent[block]] += subtree[block].1;
            next_child[block] = subtree[block].0 + 1;
        }
        Dominators { order, rank, parent, subtree }
    }

    /// The reachable blocks, each before those that it dominates and after its predecessors except along loops.
    pub fn preorder(&self) -> Vec<Block> {
        let mut blocks = self.order.clone();
        self.order.iter().for_each(|&block| blocks[self.subtree[block].0 as usize] = block);
        blocks
    }

    #[inline]
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        self.subtree[b].0.wrapping_sub(self.subtree[a].0) < self.subtree[a].1
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.rank[block] != u32::MAX
    }
}

crate::ids! { LoopId, }

pub struct Loop {
    pub header: Block,
    pub parent: Option<LoopId>,
    /// 1 for an outermost loop.
    pub depth: u32,
    pub is_innermost: bool,
}

/// The natural loops. An inner loop has a smaller id than the loops around it.
pub struct Loops {
    pub loops: Table<LoopId, Loop>,
    pub innermost: Table<Block, Option<LoopId>>,
}

impl Loops {
    pub fn new(graph: &Graph, dominators: &Dominators) -> Loops {
        let mut loops: Table<LoopId, Loop> = Table::default();
        let mut innermost = Table::filled(graph.successors.len(), None);
        let mut pending = Vec::new();
        for &header in dominators.order.iter().rev() {
            let inside = |&from: &Block| dominators.is_reachable(from) && dominators.dominates(header, from);
            pending.extend(graph.predecessors[header].iter().copied().filter(inside));
            if pending.is_empty() {
                continue;
            }
            let id = loops.add(Loop { header, parent: None, depth: 1, is_innermost: true });
            innermost[header] = Some(id);
            while let Some(mut block) = pending.pop() {
                if let Some(mut inner) = innermost[block] {
                    while let Some(outer) = loops[inner].parent {
                        inner = outer;
                    }
                    if inner == id {
                        continue;
                    }
                    loops[inner].parent = Some(id);
                    loops[id].is_innermost = false;
                    block = loops[inner].header;
                } else {
                    innermost[block] = Some(id);
                }
                pending.extend(graph.predecessors[block].iter().copied().filter(inside));
            }
        }
        for id in loops.ids().rev() {
            loops[id].depth = loops[id].parent.map_or(1, |parent| loops[parent].depth + 1);
        }
        Loops { loops, innermost }
    }

    /// The loops around a block, from the inside out.
    pub fn around(&self, block: Block) -> impl Iterator<Item = LoopId> {
        std::iter::successors(self.innermost.get(block.index()).copied().flatten(), |&id| self.loops[id].parent)
    }

    pub fn contains(&self, id: LoopId, block: Block) -> bool {
        self.around(block).any(|around| around == id)
    }

    pub fn depth(&self, block: Block) -> u32 {
        self.around(block).next().map_or(0, |id| self.loops[id].depth)
    }
}

/// The three analyses together, for a function whose edges are not changing.
pub struct Flow {
    pub graph: Graph,
    pub dominators: Dominators,
    pub loops: Loops,
}

impl Flow {
    pub fn new(function: &Function) -> Flow {
        let graph = Graph::new(function);
        let dominators = Dominators::new(&graph, function.entry());
        let loops = Loops::new(&graph, &dominators);
        Flow { graph, dominators, loops }
    }
}
