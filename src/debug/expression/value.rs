//! A typed value, which is read from the program only when its contents are needed.

use super::types::float_format;
use crate::Result;
use crate::registers::Register;
use std::rc::Rc;
use tabcc_platform::Target;
use tabcc_platform::float::Format;
use tabcc_symbols::{Encoding, Member, Type};

/// Where a value can be assigned to.
#[derive(Clone)]
pub enum Home {
    Nowhere,
    Memory(u64),
    /// A bit-field's first byte, its shift and its width.
    Bits(u64, u8, u8),
    Register(Register),
    /// One of the debugger's own variables.
    Variable(String),
    OptimisedOut,
}

#[derive(Clone)]
pub struct Value {
    pub ty: Type,
    pub home: Home,
    pub contents: Option<Rc<[u8]>>,
}

#[derive(Clone, Copy)]
pub enum Number {
    Integer(i128),
    Float(Format, u128),
}

impl Number {
    pub fn integer(self) -> i128 {
        match self {
            Number::Integer(value) => value,
            Number::Float(format, bits) => format.to_integer(bits, 128, true).0,
        }
    }

    /// Its bits in a format.
    pub fn float(self, to: Format) -> u128 {
        match self {
            Number::Integer(value) => to.encode_integer(value, true),
            Number::Float(format, bits) => format.convert(bits, to),
        }
    }

    pub fn is_true(self) -> bool {
        match self {
            Number::Integer(value) => value != 0,
            Number::Float(format, bits) => !format.is_zero(bits),
        }
    }
}

/// The first 16 bytes at most.
pub fn little_endian(bytes: &[u8]) -> u128 {
    bytes.iter().take(16).rfold(0, |bits, &byte| bits << 8 | u128::from(byte))
}

/// The low bits, extended.
pub fn extend(bits: u128, width: u64, is_signed: bool) -> i128 {
    let unused = 128 - width.clamp(1, 128);
    if is_signed { (bits << unused) as i128 >> unused } else { (bits << unused >> unused) as i128 }
}

impl Value {
    /// The bytes are cut or padded to the size of a scalar type.
    pub fn of(ty: Type, bytes: &[u8]) -> Value {
        let mut bytes = bytes.to_vec();
        if ty.encoding().is_some() {
            bytes.resize(ty.size() as usize, 0);
        }
        Value { ty, home: Home::Nowhere, contents: Some(bytes.into()) }
    }

    pub fn at(ty: Type, address: u64) -> Value {
        Value { ty, home: Home::Memory(address), contents: None }
    }

    pub fn integer(ty: Type, value: i128) -> Value {
        Value::of(ty, &value.to_le_bytes())
    }

    /// Converts as assignment does.
    pub fn number(ty: Type, number: Number, target: Target) -> Result<Value> {
        let bits = match ty.encoding() {
            Some(Encoding::Float) => number.float(float_format(&ty, target)?) as i128,
            Some(Encoding::Boolean) => number.is_true().into(),
            _ => number.integer(),
        };
        Ok(Value::integer(ty, bits))
    }

    pub fn address(&self) -> Option<u64> {
        if let Home::Memory(address) = self.home { Some(address) } else { None }
    }

    /// Of a value that has been fetched.
    pub fn bytes(&self) -> &[u8] {
        self.contents.as_deref().unwrap_or_default()
    }

    pub fn bits(&self) -> u128 {
        little_endian(self.bytes())
    }

    pub fn as_integer(&self) -> i128 {
        extend(self.bits(), self.ty.size().saturating_mul(8), self.ty.encoding() == Some(Encoding::Signed))
    }

    /// A member or an element. It has its contents if this has.
    pub fn part(&self, ty: Type, offset: u64) -> Value {
        let slice = |bytes: &Rc<[u8]>| {
            Some(bytes.get(usize::try_from(offset).ok()?..)?.get(..usize::try_from(ty.size()).ok()?)?.into())
        };
        let home = match self.home {
            Home::Memory(address) => Home::Memory(address.wrapping_add(offset)),
            Home::OptimisedOut => Home::OptimisedOut,
            _ => Home::Nowhere,
        };
        Value { contents: self.contents.as_ref().and_then(slice), ty, home }
    }

    pub fn member(&self, member: &Member) -> Value {
        let part = self.part(member.ty.clone(), member.offset);
        let Some((shift, width)) = member.bits else { return part };
        let home = part.address().map_or(part.home, |address| Home::Bits(address, shift, width));
        let bytes = self.contents.as_ref().and_then(|bytes| bytes.get(usize::try_from(member.offset).ok()?..));
        Value {
            contents: bytes.and_then(|bytes| Value::field(&member.ty, bytes, shift, width).contents),
            ty: part.ty,
            home,
        }
    }

    pub fn field(ty: &Type, bytes: &[u8], shift: u8, width: u8) -> Value {
        Value::integer(
            ty.clone(),
            extend(little_endian(bytes) >> shift, width.into(), ty.encoding() == Some(Encoding::Signed)),
        )
    }
}
