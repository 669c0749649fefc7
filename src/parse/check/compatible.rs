//! Compatible and composite types (C23 6.2.7).

use crate::{ATOMIC, Kind, Length, Parameter, Parser, RecordId, Signature, SignatureId, Type};
use tabcc_source::Standard;

/// How many pairs of types one comparison may look at. Typedefs can make a type's size exponential in its text.
const MAX_STEPS: u32 = 1 << 20;

struct Comparison<'p, 'a> {
    parser: &'p Parser<'a>,
    /// The pairs of records being compared, which count as compatible until a member says otherwise.
    assumed: Vec<(RecordId, RecordId)>,
    steps: u32,
}

impl Comparison<'_, '_> {
    fn types(&mut self, left: Type, right: Type) -> bool {
        let types = &self.parser.tree.types;
        self.steps += 1;
        match (types.kind(left), types.kind(right)) {
            (Kind::Error, _) | (_, Kind::Error) => true,
            _ if self.steps > MAX_STEPS => false,
            (Kind::Array(a, Length::Fixed(m)), Kind::Array(b, Length::Fixed(n))) => m == n && self.types(a, b),
            (Kind::Array(a, _), Kind::Array(b, _)) => self.types(a, b),
            _ if left.qualifiers() != right.qualifiers() => false,
            (a, b) if a == b => true,
            (Kind::Pointer(a), Kind::Pointer(b)) | (Kind::Complex(a), Kind::Complex(b)) => self.types(a, b),
            (Kind::Vector(a, m), Kind::Vector(b, n)) => m == n && self.types(a, b),
            (Kind::Enum(id), integer @ Kind::Integer(_)) | (integer @ Kind::Integer(_), Kind::Enum(id)) => {
                types.kind(types.enums[id].underlying) == integer
            }
            (Kind::Function(a), Kind::Function(b)) => self.functions(a, b),
            (Kind::Record(a), Kind::Record(b)) => self.parser.dialect.standard >= Standard::C23 && self.records(a, b),
            _ => false,
        }
    }

    fn functions(&mut self, left: SignatureId, right: SignatureId) -> bool {
        let types = &self.parser.tree.types;
        let (a, b) = (types.signatures[left], types.signatures[right]);
        let passed = |parameter: &Parameter| parameter.ty.unqualified().with(parameter.ty.qualifiers() & ATOMIC);
        let (prototype, other) = if a.has_prototype { (left, right) } else { (right, left) };
        let (wanted, given) = (types.parameters(prototype), types.parameters(other));
        self.types(a.result, b.result)
            && match (a.has_prototype, b.has_prototype) {
                (false, false) => true,
                (true, true) if a.is_variadic != b.is_variadic => false,
                (true, false) | (false, true) if given.is_empty() => {
                    let survives_promotion =
                        |parameter| self.types(passed(parameter), self.parser.promoted_argument_type(parameter.ty));
                    !types.signatures[prototype].is_variadic && wanted.iter().all(survives_promotion)
                }
                _ => {
                    wanted.len() == given.len()
                        && wanted.iter().zip(given).all(|(a, b)| self.types(passed(a), passed(b)))
                }
            }
    }

    /// From C23, two definitions with one tag and like members are compatible.
    fn records(&mut self, left: RecordId, right: RecordId) -> bool {
        let types = &self.parser.tree.types;
        let (a, b) = (&types.records[left], &types.records[right]);
        if self.assumed.contains(&(left, right)) {
            return true;
        }
        let is_nested = !self.assumed.is_empty();
        let is_alike = (is_nested || !a.tag.is_empty())
            && (a.tag, a.is_union, a.size, a.fields.len()) == (b.tag, b.is_union, b.size, b.fields.len());
        self.assumed.push((left, right));
        let mut pairs = types.fields_of(a).iter().zip(types.fields_of(b));
        is_alike
            && a.is_complete
            && b.is_complete
            && self.assumed.len() < 256
            && pairs.all(|(a, b)| (a.name, a.offset, a.bits) == (b.name, b.offset, b.bits) && self.types(a.ty, b.ty))
    }
}

impl Parser<'_> {
    #[inline]
    pub(crate) fn compatible(&self, left: Type, right: Type) -> bool {
        left == right || Comparison { parser: self, assumed: Vec::new(), steps: 0 }.types(left, right)
    }

    /// Compatibility with the outermost qualifiers set aside, as for the targets of two pointers.
    pub(crate) fn compatible_unqualified(&mut self, left: Type, right: Type) -> bool {
        let (left, right) = (self.tree.types.strip(left), self.tree.types.strip(right));
        self.compatible(left, right)
    }

    /// The type that says all that either of two compatible types says.
    pub(crate) fn composite(&mut self, left: Type, right: Type) -> Type {
        match (self.tree.types.kind(left), self.tree.types.kind(right)) {
            (a, b) if a == b => right,
            (Kind::Pointer(a), Kind::Pointer(b)) => {
                let target = self.composite(a, b);
                if target == b { right } else { self.tree.types.pointer_to(target).with(right.qualifiers()) }
            }
            (Kind::Array(a, m), Kind::Array(b, n)) => {
                let element = self.composite(a, b);
                let length = if matches!(m, Length::Fixed(_)) || n == Length::Unknown { m } else { n };
                if (element, length) == (b, n) { right } else { self.tree.types.array_of(element, length) }
            }
            (Kind::Function(a), Kind::Function(b)) => {
                let (a, b) = (self.tree.types.signatures[a], self.tree.types.signatures[b]);
                let result = self.composite(a.result, b.result);
                let (whole, signature) = if b.has_prototype || (!a.has_prototype && a.parameters.is_empty()) {
                    (right, b)
                } else {
                    (left, a)
                };
                if result == signature.result {
                    whole
                } else {
                    self.tree.types.function(Signature { result, ..signature })
                }
            }
            _ => right,
        }
    }
}
