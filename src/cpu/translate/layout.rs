//! Puts a graph in the order that structured control flow needs: forward, apart from loops with one header each.
//!
//! A cycle that can be entered at several nodes gets a new header that picks one by a label. Only the edges from
//! outside to the other entries go through it, so the loops inside stay as they were. Entries from the host are
//! such edges too. They cost the loops around them, so a short inner loop has none and is left to the interpreter.

use super::convention::LABEL_BITS;
use super::region::{End, Graph, LABEL, Node, NodeId};
use crate::code::BlockId;
use crate::op::{Code, Op, Slot};

const DEEPEST_NESTING: usize = 48;

/// An inner loop gets an entry if it runs this many instructions for each turn of the loop around it.
const LONG_LOOP: u64 = 600;

pub enum Item {
    Node(NodeId),
    /// The first item of its body is the header.
    Loop(usize, Vec<Item>),
}

#[derive(Default)]
pub struct Loop {
    pub header: NodeId,
    /// Including those of inner loops.
    pub members: Vec<NodeId>,
    depth: usize,
    outer: Option<usize>,
}

/// Visits nodes in the order that they are laid out.
pub fn visit(items: &[Item], action: &mut dyn FnMut(NodeId)) {
    for item in items {
        match item {
            Item::Node(node) => action(*node),
            Item::Loop(_, body) => visit(body, action),
        }
    }
}

fn deserves_entry(graph: &Graph, found: &Loop) -> bool {
    let Some(outer) = found.outer else { return true };
    let nodes = || found.members.iter().map(|&node| &graph.nodes[node]);
    let around = graph.nodes.iter().filter(|node| node.innermost_loop == Some(outer));
    let work: u64 = nodes().map(|node| u64::from(node.runs) * node.addresses.len() as u64).sum();
    work > LONG_LOOP * u64::from(around.map(|node| node.runs).max().unwrap_or(0).max(1))
        || nodes().any(|node| node.is_lingered_in)
}

/// Gives up only on absurd nesting.
pub fn arrange(mut graph: Graph) -> Option<Graph> {
    nest(&mut graph, &[])?;
    let mut depths = vec![usize::MAX; graph.nodes.len()];
    let mut entries = std::mem::take(&mut graph.resumptions);
    // From anywhere else in a loop, the interpreter soon reaches a header. Deep recursion cannot afford even that.
    entries.retain(|&(node, _)| match &graph.nodes[node] {
        Node { end: End::Switch(_), checks_fuel, .. } => *checks_fuel,
        node => node.innermost_loop.is_none() || graph.resumes_calls,
    });
    graph.loops.iter().for_each(|found| depths[found.header] = found.depth);
    let headers = graph.nodes.iter().enumerate().filter(|(_, node)| node.checks_fuel);
    entries.extend(headers.filter_map(|(id, node)| Some((id, vec![node.block?]))));
    let deserving: Vec<bool> = graph.loops.iter().map(|found| deserves_entry(&graph, found)).collect();
    graph
        .nodes
        .iter_mut()
        .for_each(|node| node.is_far_from_entry = node.innermost_loop.is_some_and(|index| !deserving[index]));
    entries.retain(|&(node, _)| !graph.nodes[node].is_far_from_entry);
    for (node, blocks) in entries {
        let is_new = |block: &BlockId| graph.entries.iter().all(|entry| entry.0 != *block);
        let blocks: Vec<BlockId> = blocks.into_iter().filter(is_new).collect();
        if !blocks.is_empty() && graph.nodes[0].successors.len() < 1 << LABEL_BITS {
            let label = graph.add_entry(node);
            graph.entries.extend(blocks.into_iter().map(|block| (block, label)));
        }
    }
    nest(&mut graph, &depths)?;
    Some(graph)
}

/// `depths` ranks the headers that an earlier pass found.
fn nest(graph: &mut Graph, depths: &[usize]) -> Option<()> {
    let mut reachable = vec![false; graph.nodes.len()];
    let mut pending: Vec<NodeId> = graph.resumptions.iter().map(|resumption| resumption.0).chain([0]).collect();
    while let Some(node) = pending.pop() {
        graph.nodes[node].innermost_loop = None;
        if !std::mem::replace(&mut reachable[node], true) {
            pending.extend(&graph.nodes[node].successors);
        }
    }
    graph.loops.clear();
    let members: Vec<NodeId> = (0..reachable.len()).filter(|&node| reachable[node]).collect();
    graph.order = order(graph, &members, depths, 0)?;
    Some(())
}

/// Orders nodes of which the first comes first, ignoring the edges back to it.
fn order(graph: &mut Graph, members: &[NodeId], depths: &[usize], depth: usize) -> Option<Vec<Item>> {
    if depth > DEEPEST_NESTING {
        return None;
    }
    let (mut items, mut level) = (Vec::new(), members.to_vec());
    for mut component in components(graph, members) {
        if component.len() == 1
            && (component[0] == members[0] || !graph.nodes[component[0]].successors.contains(&component[0]))
        {
            items.push(Item::Node(component[0]));
            continue;
        }
        let mut inside = vec![false; graph.nodes.len()];
        component.iter().for_each(|&node| inside[node] = true);
        let outside = level.iter().filter(|&&node| !inside[node]);
        let mut entries: Vec<NodeId> =
            outside.flat_map(|&node| &graph.nodes[node].successors).copied().filter(|&to| inside[to]).collect();
        if entries.is_empty() {
            // It can be reached only from the host, whose edges are added after the first pass.
            entries.extend(component.iter().filter(|&&node| graph.nodes[node].block.is_some()).min());
        }
        entries.sort_by_key(|&node| (depths.get(node).copied().unwrap_or(usize::MAX), node));
        entries.dedup();
        let mut header = *entries.first()?;
        graph.nodes[header].checks_fuel |= !matches!(graph.nodes[header].end, End::Table(_));
        if entries.len() > 1 {
            let detours: Vec<NodeId> = entries.iter().map(|&entry| graph.detour(entry)).collect();
            // A label of the first pass may have to survive a table of the second.
            let slot = if depths.is_empty() { Slot::SCRATCH[3] } else { LABEL };
            header = graph.add(End::Table(slot), detours.clone());
            for from in level.clone() {
                for index in 0..graph.nodes[from].successors.len() {
                    let label = entries.iter().position(|&entry| entry == graph.nodes[from].successors[index]);
                    let Some(label) = label.filter(|&label| label == 0 || !inside[from]) else { continue };
                    let labeller = graph.detour(header);
                    graph.nodes[labeller].ops.push(Op::new(Code::Add, 4, slot, Slot::ZERO, label as i64));
                    graph.nodes[from].successors[index] = labeller;
                    if inside[from] { component.push(labeller) } else { items.push(Item::Node(labeller)) }
                }
            }
            component.extend(detours);
        }
        component.retain(|&node| node != header);
        component.insert(0, header);
        let (index, first_new) = (graph.loops.len(), graph.nodes.len());
        let outer = depth.checked_sub(1).and_then(|outer| graph.loops.iter().rposition(|found| found.depth == outer));
        graph.loops.push(Loop { header, members: Vec::new(), depth, outer });
        component.iter().for_each(|&node| graph.nodes[node].innermost_loop = Some(index));
        let body = order(graph, &component, depths, depth + 1)?;
        for node in first_new..graph.nodes.len() {
            graph.nodes[node].innermost_loop.get_or_insert(index);
            component.push(node);
        }
        // Nodes made inside the loop may hold its edges to what follows.
        level.extend(component.iter().filter(|&&node| node >= inside.len()));
        graph.loops[index].members = component;
        items.push(Item::Loop(index, body));
    }
    Some(items)
}

/// Tarjan's strongly connected components, in topological order, without the edges to the first member.
fn components(graph: &Graph, members: &[NodeId]) -> Vec<Vec<NodeId>> {
    const UNSEEN: usize = 0;
    const FINISHED: usize = usize::MAX;
    let mut numbers = vec![FINISHED; graph.nodes.len()];
    members[1..].iter().for_each(|&node| numbers[node] = UNSEEN);
    let (mut found, mut stack, mut count) = (Vec::new(), Vec::new(), 0);
    for &root in &members[1..] {
        // Each frame is a node, how many successors it has visited, and the lowest number that it reaches.
        let mut frames = Vec::new();
        let mut entering = Some(root).filter(|&root| numbers[root] == UNSEEN);
        loop {
            if let Some(node) = entering.take() {
                count += 1;
                numbers[node] = count;
                stack.push(node);
                frames.push((node, 0, count));
            }
            let Some((node, visited, lowest)) = frames.last_mut() else { break };
            if let Some(&next) = graph.nodes[*node].successors.get(*visited) {
                *visited += 1;
                match numbers[next] {
                    UNSEEN => entering = Some(next),
                    number => *lowest = number.min(*lowest),
                }
                continue;
            }
            let (node, lowest) = (*node, *lowest);
            frames.pop();
            if lowest == numbers[node] {
                let component = stack.split_off(stack.iter().rposition(|&member| member == node).unwrap_or(0));
                component.iter().for_each(|&member| numbers[member] = FINISHED);
                found.push(component);
            } else if let Some(parent) = frames.last_mut() {
                parent.2 = parent.2.min(lowest);
            }
        }
    }
    found.push(vec![members[0]]);
    found.reverse();
    found
}
