//! What the typed tree shows: its nodes, where the calls are, and how each struct is laid out.

use crate::{MOST_ITEMS, range};
use serde::Serialize;
use tabcc_parse::{ExprKind, Field, Id, Kind, RecordId, SymbolKind, Tree};
use tabcc_source::{Range, Sources, Span};

#[derive(Serialize)]
pub struct Node {
    depth: usize,
    kind: &'static str,
    detail: String,
    range: Option<Range>,
}

pub fn nodes(tree: &Tree, sources: &Sources) -> Vec<Node> {
    let outline = tree.outline(sources).into_iter().take(MOST_ITEMS);
    outline
        .map(|node| Node {
            depth: node.depth,
            kind: node.kind,
            detail: node.detail,
            range: range(&sources.map, node.span),
        })
        .collect()
}

/// The text of every call of a function and use of a macro, outside the system headers.
pub fn calls(tree: &Tree, sources: &Sources) -> Vec<Range> {
    let expressions = tree.exprs.ids().map(|id| &tree[id]);
    let functions = expressions.filter(|expr| matches!(expr.kind, ExprKind::Call(..))).map(|expr| expr.span);
    let macros = sources.map.expansions().iter().map(|expansion| expansion.call);
    let is_written = |span: &Span| !span.first.is_in_macro() && !sources.map.is_system(span.first);
    functions.chain(macros).filter(is_written).filter_map(|span| range(&sources.map, span)).take(MOST_ITEMS).collect()
}

/// A member, or the padding that has no name or type. Positions are in bits, for the sake of bit-fields.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Member {
    name: String,
    #[serde(rename = "type")]
    ty: String,
    bit_offset: u64,
    bits: u64,
    is_padding: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Layout {
    keyword: &'static str,
    tag: String,
    typedefs: Vec<String>,
    range: Option<Range>,
    size: u64,
    alignment: u32,
    members: Vec<Member>,
}

pub fn layouts(tree: &Tree, sources: &Sources) -> Vec<Layout> {
    let (types, names) = (&tree.types, &sources.names);
    let mut typedefs = vec![Vec::new(); types.records.count()];
    for symbol in tree.symbols.ids().map(|id| &tree[id]).filter(|symbol| symbol.kind == SymbolKind::Typedef) {
        if let Kind::Record(id) = types.kind(symbol.ty) {
            typedefs[id.index()].push(names.text(symbol.name).into());
        }
    }
    let layout = |id: RecordId| {
        let record = &types.records[id];
        Layout {
            keyword: if record.is_union { "union" } else { "struct" },
            tag: names.text(record.tag).into(),
            typedefs: std::mem::take(&mut typedefs[id.index()]),
            range: range(&sources.map, Span::at(record.loc)),
            size: record.size,
            alignment: record.alignment,
            members: members(types.fields_of(record), record.size, tree, sources),
        }
    };
    types.records.ids().filter(|&id| types.records[id].is_complete).map(layout).collect()
}

fn members(fields: &[Field], size: u64, tree: &Tree, sources: &Sources) -> Vec<Member> {
    let (mut members, mut end) = (Vec::new(), 0);
    let padding = |from: u64, to: u64| {
        (to > from).then(|| Member {
            name: String::new(),
            ty: String::new(),
            bit_offset: from,
            bits: to - from,
            is_padding: true,
        })
    };
    // A bit-field with no name only makes padding.
    for field in fields.iter().filter(|field| field.bits.is_none() || !field.name.is_empty()) {
        let bit_offset = field.offset.saturating_mul(8) + field.bits.map_or(0, |bits| bits.shift.into());
        let bits = field.bits.map_or(tree.types.size(field.ty).saturating_mul(8), |bits| bits.width.into());
        members.extend(padding(end, bit_offset));
        let (name, ty) = (sources.names.text(field.name).into(), tree.types.spell(field.ty, &sources.names));
        members.push(Member { name, ty, bit_offset, bits, is_padding: false });
        end = end.max(bit_offset.saturating_add(bits));
    }
    members.extend(padding(end, size.saturating_mul(8)));
    members
}
