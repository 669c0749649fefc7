//! Cuts a static object's bytes into the numbers, strings and addresses of its type, as a listing shows them.

use crate::Lowering;
use tabcc_ir::{self as ir, Datum};
use tabcc_parse::{Base, Data, Definition, Kind, Reference, SymbolId, Type};

struct Cutter<'d> {
    bytes: &'d [u8],
    /// Those not yet reached.
    references: &'d [Reference],
    position: u64,
    contents: Vec<Datum>,
}

impl Cutter<'_> {
    fn push(&mut self, datum: Datum) {
        let size = datum.size();
        self.position += size;
        match self.contents.last_mut() {
            _ if !datum.is_zero() => self.contents.push(datum),
            Some(Datum::Zeros(count)) => *count += size,
            _ => self.contents.push(Datum::Zeros(size)),
        }
    }
}

impl Lowering<'_> {
    pub(crate) fn define_data(&mut self, id: SymbolId, symbol: ir::SymbolId) {
        let (tree, empty) = (self.tree, Data::default());
        let data = if let Definition::Data(data) = tree[id].definition { &tree.data[data] } else { &empty };
        let mut cutter = Cutter { bytes: &data.bytes, references: &data.references, position: 0, contents: Vec::new() };
        self.cut_object(&mut cutter, tree[id].ty, 0);
        self.cut_until(&mut cutter, u64::MAX, 1);
        let mut contents = cutter.contents;
        contents.pop_if(|last| matches!(last, Datum::Zeros(_)));
        self.module.data.push(ir::Data {
            symbol,
            size: self.types.size(tree[id].ty).max(data.bytes.len() as u64),
            contents,
        });
    }

    fn cut_object(&mut self, cutter: &mut Cutter, ty: Type, offset: u64) {
        let (types, end) = (self.types, offset + self.types.size(ty));
        self.cut_until(cutter, offset, 1);
        match types.kind(ty) {
            _ if cutter.position >= end.min(cutter.bytes.len() as u64) => {}
            Kind::Array(element, _) if types.kind(element) == types.kind(Type::CHAR) => {
                self.cut_until(cutter, end, u64::MAX)
            }
            Kind::Array(element, _) | Kind::Vector(element, _) | Kind::Complex(element) => match types.size(element) {
                1 if end - offset > 64 => self.cut_until(cutter, end, u64::MAX),
                stride if types.is_scalar(element) => self.cut_until(cutter, end, stride.min(8)),
                stride => (offset..end.min(cutter.bytes.len() as u64))
                    .step_by(stride as usize)
                    .for_each(|at| self.cut_object(cutter, element, at)),
            },
            Kind::Record(record) => {
                for field in types.fields_of(&types.records[record]).iter().filter(|field| field.bits.is_none()) {
                    self.cut_object(cutter, field.ty, offset + field.offset);
                }
            }
            _ => self.cut_until(cutter, end, (end - offset).min(8)),
        }
    }

    /// Goes on to `end` in integers of `unit` bytes, or as text if the unit is larger than 8.
    fn cut_until(&mut self, cutter: &mut Cutter, end: u64, unit: u64) {
        let end = end.min(cutter.bytes.len() as u64);
        while cutter.position < end {
            if let [reference, rest @ ..] = cutter.references
                && reference.offset <= cutter.position
            {
                cutter.references = rest;
                if reference.offset == cutter.position {
                    cutter.push(self.address_datum(reference));
                }
                continue;
            }
            let stop = cutter.references.first().map_or(end, |next| next.offset.min(end));
            let bytes = &cutter.bytes[cutter.position as usize..stop as usize];
            let zeros = bytes.iter().take_while(|&&byte| byte == 0).count() as u64;
            cutter.push(match unit {
                _ if zeros == bytes.len() as u64 => Datum::Zeros(zeros),
                _ if zeros >= unit => Datum::Zeros(zeros - zeros % unit),
                9.. => Datum::Bytes(
                    bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| bytes.len().min(last + 2))]
                        .into(),
                ),
                _ => {
                    let size = if unit <= bytes.len() as u64 { unit as usize } else { 1 };
                    let (top, lower) = (i64::from(bytes[size - 1] as i8), bytes[..size - 1].iter());
                    Datum::Integer {
                        size: size as u8,
                        value: lower.rfold(top, |value, &byte| value << 8 | i64::from(byte)),
                    }
                }
            });
        }
    }

    fn address_datum(&mut self, reference: &Reference) -> Datum {
        let left = match reference.base {
            Base::Symbol(symbol) => self.global(symbol),
            Base::String(string) => self.string(string),
            Base::Label(label) => self.label_symbol(label),
        };
        match reference.subtracted {
            Some(label) => Datum::Difference {
                size: reference.size,
                left,
                right: self.label_symbol(label),
                addend: reference.addend,
            },
            None => Datum::Address(left, reference.addend),
        }
    }
}
