//! The program's memory as data to draw: frames, globals, heap blocks and the pointers between them.

use crate::debugger::Debugger;
use crate::expression::{Home, Value, types};
use crate::format::Style;
use crate::heap::{Block, Occasion};
use serde::Serialize;
use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use tabcc_symbols::{Address, Frame, Kind, Member, Position, Type, Variable};

const MOST_FRAMES: usize = 50;
const MOST_BLOCKS: usize = 500;
const MOST_ELEMENTS: u64 = 100;
const DEEPEST_NESTING: usize = 8;
/// In a whole picture. Past it, values have only their text.
const MOST_VALUES: usize = 20_000;
/// How much of a block is read.
const LARGEST_BLOCK: u64 = 1 << 20;

#[derive(Serialize)]
pub struct FrameView {
    pc: Address,
    #[serde(skip_serializing_if = "Option::is_none")]
    function: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    position: Option<Position>,
    #[serde(skip_serializing_if = "Option::is_none")]
    variables: Option<Vec<ValueView>>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ValueView {
    name: String,
    r#type: String,
    kind: &'static str,
    text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    address: Option<Address>,
    size: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<Address>,
    #[serde(skip_serializing_if = "Option::is_none")]
    target_state: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    children: Option<Vec<ValueView>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    length: Option<u64>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct BlockView {
    address: Address,
    size: u64,
    state: &'static str,
    is_reachable: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    allocated: Option<Position>,
    #[serde(skip_serializing_if = "Option::is_none")]
    freed: Option<Position>,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<ValueView>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Picture {
    frames: Vec<FrameView>,
    globals: Vec<ValueView>,
    heap: Vec<BlockView>,
    is_partial: bool,
}

struct Painter<'a, 'b> {
    debugger: &'a mut Debugger<'b>,
    time: u64,
    /// By address, the index of the newest block that has been there.
    blocks: BTreeMap<u64, usize>,
    variables: Vec<Range<u64>>,
    /// The blocks that pointers have led to, each with the type that it is drawn in.
    reached: BTreeMap<usize, Option<Type>>,
    unpainted: VecDeque<usize>,
    values_left: usize,
}

impl Debugger<'_> {
    pub fn frame_view(&self, frame: &Frame) -> FrameView {
        let symbols = &self.state.symbols;
        let function = crate::code::symbol_at(symbols, frame.site()).map(|(name, _)| name);
        FrameView { pc: Address(frame.pc), function, position: symbols.position(frame.site()), variables: None }
    }

    pub fn value_view(&mut self, name: &str, value: Value) -> ValueView {
        let mut painter = Painter::new(self);
        painter.variables();
        painter.whole(name, value)
    }

    pub fn picture(&mut self) -> Picture {
        let mut painter = Painter::new(self);
        let (frames, globals) = painter.variables();
        let is_deep = frames.len() > MOST_FRAMES;
        let frames = frames.into_iter().take(MOST_FRAMES).map(|(frame, values)| FrameView {
            variables: Some(values.into_iter().map(|(name, value)| painter.whole(&name, value)).collect()),
            ..painter.debugger.frame_view(&frame)
        });
        let frames = frames.collect();
        let globals = globals.into_iter().map(|(name, value)| painter.whole(&name, value)).collect();
        let (heap, is_whole) = painter.heap();
        Picture { frames, globals, heap, is_partial: is_deep || !is_whole || painter.values_left == 0 }
    }
}

/// The offset of each pointer in a type, with what it points at.
fn pointers_in(ty: &Type, depth_left: usize) -> Vec<(u64, Type)> {
    let Some(depth_left) = depth_left.checked_sub(1) else { return Vec::new() };
    let moved = |by: u64| move |(offset, pointee): (u64, Type)| (offset.wrapping_add(by), pointee);
    match ty.kind() {
        Kind::Pointer(pointee) => vec![(0, pointee.clone())],
        Kind::Array(element, length) => {
            let inner = pointers_in(element, depth_left);
            let starts = (0..length.unwrap_or(0))
                .take_while(|_| !inner.is_empty())
                .map(|index| index.wrapping_mul(element.size()));
            starts.flat_map(|start| inner.iter().cloned().map(moved(start))).take(MOST_VALUES).collect()
        }
        _ => {
            let of_member = |member: Member| pointers_in(&member.ty, depth_left).into_iter().map(moved(member.offset));
            ty.members().into_iter().flat_map(of_member).take(MOST_VALUES).collect()
        }
    }
}

type Named = Vec<(String, Value)>;

impl<'a, 'b> Painter<'a, 'b> {
    fn new(debugger: &'a mut Debugger<'b>) -> Painter<'a, 'b> {
        let time = debugger.state.timeline.now().time;
        let known = debugger.state.heap.iter().filter(|heap| heap.abandoned.is_none_or(|abandoned| time < abandoned));
        let mut blocks = BTreeMap::new();
        let mut ends = Vec::new();
        for (index, block) in
            known.flat_map(|heap| &heap.blocks).take_while(|block| block.allocated.time <= time).enumerate()
        {
            // A new block replaces any freed ones that it overlaps.
            let end = block.address.saturating_add(block.size.max(1));
            ends.push(end);
            while let Some((&start, _)) =
                blocks.range(..end).next_back().filter(|(_, old): &(_, &usize)| ends[**old] > block.address)
            {
                blocks.remove(&start);
            }
            blocks.insert(block.address, index);
        }
        let (variables, reached, unpainted) = Default::default();
        Painter { debugger, time, blocks, variables, reached, unpainted, values_left: MOST_VALUES }
    }

    fn block(&self, index: usize) -> &Block {
        &self.debugger.state.heap.as_ref().expect("there are no blocks without a heap").blocks[index]
    }

    fn freeing(&self, index: usize) -> Option<Occasion> {
        self.block(index).freed.filter(|freed| freed.time <= self.time)
    }

    /// Those of each frame, and the globals. Afterwards a pointer is known to lead to one.
    fn variables(&mut self) -> (Vec<(Frame, Named)>, Named) {
        let frames = if self.debugger.state.has_exited() { Vec::new() } else { self.debugger.frames(MOST_FRAMES + 1) };
        let frames = frames.into_iter().map(|frame| {
            let symbols = &self.debugger.state.symbols;
            let (function, here) = (symbols.function_at(frame.site()), symbols.position(frame.site()));
            let mut locals = self.debugger.scope(frame.clone()).locals();
            let place = |local: &Variable| {
                let is_parameter = function.as_ref().is_some_and(|function| function.has_parameter(local));
                local.declared().filter(|_| !is_parameter).map_or(0, |declared| declared.line)
            };
            locals.retain(|local| here.as_ref().is_none_or(|here| place(local) <= here.line));
            locals.sort_by_key(place);
            let values = self.values(&locals, &frame);
            (frame, values)
        });
        let (frames, innermost) = (frames.collect(), self.debugger.state.innermost());
        let globals: Vec<Variable> = self.debugger.state.symbols.globals(0).collect();
        (frames, self.values(&globals, &innermost))
    }

    fn values(&mut self, variables: &[Variable], frame: &Frame) -> Named {
        let mut scope = self.debugger.scope(frame.clone());
        let values: Named =
            variables.iter().map(|variable| (variable.name().to_string(), scope.value_in(variable, frame))).collect();
        let extent = |value: &Value| value.address().map(|start| start..start.saturating_add(value.ty.size()));
        self.variables.extend(values.iter().filter_map(|(_, value)| extent(value)));
        values
    }

    fn whole(&mut self, name: &str, value: Value) -> ValueView {
        match self.debugger.scope(self.debugger.state.innermost()).fetch(value.clone()) {
            Ok(value) => self.paint(name.into(), &value, 0),
            Err(error) => {
                let unread = self.paint(name.into(), &Value { home: Home::OptimisedOut, ..value }, 0);
                ValueView { text: format!("<error: {error}>"), ..unread }
            }
        }
    }

    fn paint(&mut self, name: String, value: &Value, depth: usize) -> ValueView {
        self.values_left = self.values_left.saturating_sub(1);
        let (ty, text) = (&value.ty, self.debugger.show(value, Style::default()));
        let address =
            if let Home::Bits(address, ..) = value.home { Some(address) } else { value.address() }.map(Address);
        let view = ValueView {
            name,
            r#type: ty.to_string(),
            kind: "scalar",
            text,
            address,
            size: ty.size(),
            ..ValueView::default()
        };
        let mut children = |parts: &mut dyn Iterator<Item = (String, Value)>| {
            let paint = |(name, part): (String, Value)| {
                (depth < DEEPEST_NESTING && self.values_left > 0).then(|| self.paint(name, &part, depth + 1))
            };
            Some(parts.map_while(paint).collect())
        };
        match ty.kind() {
            Kind::Function { .. } | Kind::Void => view,
            _ if value.contents.is_none() => ValueView { kind: "unavailable", ..view },
            Kind::Array(element, length) => {
                let part = |index: u64| {
                    (format!("[{index}]"), value.part(element.clone(), index.wrapping_mul(element.size())))
                };
                let children: Option<Vec<_>> = children(&mut (0..length.unwrap_or(0).min(MOST_ELEMENTS)).map(part));
                let drawn = children.as_ref().map_or(0, Vec::len) as u64 * element.size();
                self.reach_from(value.bytes().get(drawn as usize..).unwrap_or_default(), element);
                ValueView { kind: "array", length: *length, children, ..view }
            }
            _ if ty.is_record() => {
                let members = ty.members();
                let parts = &mut members
                    .iter()
                    .map(|member| (member.name.as_deref().unwrap_or("").into(), value.member(member)));
                ValueView { kind: "struct", children: children(parts), ..view }
            }
            Kind::Pointer(pointee) => {
                let target = value.bits() as u64;
                ValueView {
                    kind: "pointer",
                    target: Some(Address(target)),
                    target_state: Some(self.follow(target, pointee)),
                    ..view
                }
            }
            _ => view,
        }
    }

    /// Says what a pointer leads to, and has any block there drawn.
    fn follow(&mut self, target: u64, pointee: &Type) -> &'static str {
        match self.reach(target, pointee) {
            Some(index) if self.freeing(index).is_some() => "freed",
            Some(_) => "live",
            None if target == 0 => "null",
            None if self.variables.iter().any(|variable| variable.contains(&target)) => "live",
            None if self.debugger.read(target, 1).is_ok() => "other",
            None => "invalid",
        }
    }

    /// Follows the pointers in elements that are not drawn, so that their blocks do not seem to have leaked.
    fn reach_from(&mut self, elements: &[u8], element: &Type) {
        if elements.is_empty() || element.size() == 0 {
            return;
        }
        let pointers = pointers_in(element, DEEPEST_NESTING);
        for bytes in elements.chunks_exact(element.size().min(u32::MAX.into()) as usize) {
            for (offset, pointee) in &pointers {
                if let Some(&word) = bytes.get(*offset as usize..).and_then(<[u8]>::first_chunk) {
                    self.reach(u64::from_le_bytes(word), pointee);
                }
            }
        }
    }

    /// Has the block at an address drawn, and gives its index.
    fn reach(&mut self, target: u64, pointee: &Type) -> Option<usize> {
        let nearest = self.blocks.range(..=target).next_back().map(|(_, &index)| index);
        let index = nearest.filter(|&index| target - self.block(index).address < self.block(index).size.max(1))?;
        let has_size = !matches!(pointee.kind(), Kind::Void | Kind::Function { .. }) && pointee.size() > 0;
        let fits = has_size && (target - self.block(index).address).is_multiple_of(pointee.size());
        let is_start = target == self.block(index).address;
        let ty = self.reached.entry(index).or_insert_with(|| {
            self.unpainted.push_back(index);
            None
        });
        if fits && (ty.is_none() || is_start && ty.as_ref().is_some_and(|known| known.size() < pointee.size())) {
            *ty = Some(pointee.clone());
        }
        Some(index)
    }

    fn paint_block(&mut self, index: usize, is_reachable: bool) -> BlockView {
        let (&Block { address, size, allocated, .. }, freed) = (self.block(index), self.freeing(index));
        let element = self.reached.get(&index).cloned().flatten().filter(|element| element.size() <= size);
        if element.is_none() && is_reachable && freed.is_none() {
            // Only a `void *` leads here, so any word may be a pointer.
            let words = self.debugger.read(address, size.min(LARGEST_BLOCK) as usize).unwrap_or_default();
            self.reach_from(&words, &Type::from(Kind::Void).pointer());
        }
        let element = element.unwrap_or_else(|| types::integer(1, false));
        // A struct with bytes to spare has a flexible array, and is not one of several.
        let is_single = size < 2 * element.size() || element.members().last().is_some_and(|last| last.ty.size() == 0);
        let ty = if is_single && size > 0 {
            element
        } else {
            Kind::Array(element.clone(), Some(size.min(LARGEST_BLOCK) / element.size())).into()
        };
        let position = |occasion: Occasion| self.debugger.state.symbols.position(occasion.site?);
        let (allocated, state, freed) =
            (position(allocated), freed.map_or("live", |_| "freed"), freed.and_then(position));
        let value = (state == "live").then(|| self.whole("", Value::at(ty, address)));
        BlockView { address: Address(address), size, state, is_reachable, allocated, freed, value }
    }

    /// Also says whether every block is there.
    fn heap(&mut self) -> (Vec<BlockView>, bool) {
        let mut views = BTreeMap::new();
        while views.len() < MOST_BLOCKS
            && let Some(index) = self.unpainted.pop_front()
        {
            views.insert(index, self.paint_block(index, true));
        }
        let is_left =
            |index: &usize| self.block(*index).is_users && self.freeing(*index).is_none() && !views.contains_key(index);
        let left: Vec<usize> = self.blocks.values().copied().filter(is_left).collect();
        let is_whole = self.unpainted.is_empty() && views.len() + left.len() <= MOST_BLOCKS;
        for &index in left.iter().take(MOST_BLOCKS - views.len()) {
            views.insert(index, self.paint_block(index, false));
        }
        let is_known = self
            .debugger
            .state
            .heap
            .as_ref()
            .is_some_and(|heap| heap.abandoned.is_none_or(|abandoned| self.time < abandoned));
        (views.into_values().collect(), is_whole && is_known)
    }
}
