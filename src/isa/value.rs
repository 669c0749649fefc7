//! Numbers in operands, which may wait for the address of a symbol.

use std::num::NonZeroU32;

/// A named symbol or a numbered label, in the table of the assembler that gave it out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol(NonZeroU32);

impl Symbol {
    pub fn from_index(index: usize) -> Symbol {
        Symbol(NonZeroU32::MIN.saturating_add(index as u32))
    }

    /// Indices are dense and start at 0.
    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }

    /// The symbol under a relocation modifier, such as `puts@PLT` or `:lo12:name`.
    pub fn with(self, modifier: Modifier) -> Value {
        Value { symbol: Some(self), modifier, addend: 0 }
    }
}

macro_rules! modifiers {
    ($($name:ident $text:literal)*) => {
        /// Asks the linker for something other than a symbol's plain address.
        /// Those up to `TlsLd` follow an x86-64 symbol after `@`; the rest go before an AArch64 one, in colons.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub enum Modifier { #[default] None, $($name),* }

        impl Modifier {
            const NAMED: &[(Modifier, &str)] = &[$((Modifier::$name, $text)),*];
        }
    };
}

modifiers! {
    Plt "PLT" GotPcRel "GOTPCREL" GotOff "GOTOFF" TpOff "tpoff" GotTpOff "gottpoff" DtpOff "dtpoff" TlsGd "tlsgd"
    TlsLd "tlsld"
    Lo12 "lo12" Page "pg_hi21" Got "got" GotLo12 "got_lo12" GotPageLo15 "gotpage_lo15" TprelHi12 "tprel_hi12"
    TprelLo12 "tprel_lo12" TprelLo12Nc "tprel_lo12_nc" GotTprel "gottprel" GotTprelLo12 "gottprel_lo12"
    TlsDesc "tlsdesc" TlsDescLo12 "tlsdesc_lo12" AbsG0 "abs_g0" AbsG0Nc "abs_g0_nc" AbsG1 "abs_g1"
    AbsG1Nc "abs_g1_nc" AbsG2 "abs_g2" AbsG2Nc "abs_g2_nc" AbsG3 "abs_g3"
}

impl Modifier {
    pub fn name(self) -> &'static str {
        (self as usize).checked_sub(1).map_or("", |index| Self::NAMED[index].1)
    }

    pub fn from_name(name: &[u8]) -> Option<Modifier> {
        Self::NAMED.iter().find(|(_, text)| text.as_bytes().eq_ignore_ascii_case(name)).map(|&(modifier, _)| modifier)
    }

    /// Whether it is written `name@modifier` and not `:modifier:name`.
    pub fn is_suffix(self) -> bool {
        self as u8 <= Modifier::TlsLd as u8
    }
}

/// `symbol + addend`, or a plain number. Integers and symbols convert into it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Value {
    pub symbol: Option<Symbol>,
    pub modifier: Modifier,
    pub addend: i64,
}

impl Value {
    pub const fn number(addend: i64) -> Value {
        Value { symbol: None, modifier: Modifier::None, addend }
    }

    pub fn plus(self, offset: i64) -> Value {
        Value { addend: self.addend.wrapping_add(offset), ..self }
    }

    pub fn with(self, modifier: Modifier) -> Value {
        Value { modifier, ..self }
    }

    pub fn as_number(self) -> Option<i64> {
        self.symbol.is_none().then_some(self.addend)
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Value {
        Value::number(number)
    }
}

impl From<i32> for Value {
    fn from(number: i32) -> Value {
        Value::number(number.into())
    }
}

impl From<Symbol> for Value {
    fn from(symbol: Symbol) -> Value {
        symbol.with(Modifier::None)
    }
}
