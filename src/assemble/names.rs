//! Gives out symbols and remembers how to spell them. A numbered label has no text until it is printed.

use rustc_hash::FxHashMap;
use std::rc::Rc;
use tabcc_isa::{Symbol, SymbolNames, Text};

#[derive(Clone, Copy)]
enum Name {
    Text(u32),
    /// `.L` and this number.
    Label(u32),
    /// A position or an intermediate result.
    Anonymous,
}

#[derive(Default)]
pub struct Names {
    names: Vec<Name>,
    texts: Vec<Rc<[u8]>>,
    by_text: FxHashMap<Rc<[u8]>, Symbol>,
    labels: Vec<Symbol>,
}

impl Names {
    fn push(&mut self, name: Name) -> Symbol {
        self.names.push(name);
        Symbol::from_index(self.names.len() - 1)
    }

    pub fn count(&self) -> usize {
        self.names.len()
    }

    pub fn find(&self, text: &[u8]) -> Option<Symbol> {
        self.by_text.get(text).copied().or_else(|| {
            let digits = text.strip_prefix(b".L").filter(|_| !self.labels.is_empty())?;
            let number: usize = str::from_utf8(digits).ok().filter(|digits| !digits.starts_with('0'))?.parse().ok()?;
            self.labels.get(number.checked_sub(1)?).copied()
        })
    }

    pub fn named(&mut self, text: &[u8]) -> Symbol {
        self.find(text).unwrap_or_else(|| self.fresh(text))
    }

    /// A new symbol, which takes over the name from any that had it.
    pub fn fresh(&mut self, text: &[u8]) -> Symbol {
        let symbol = self.push(Name::Text(self.texts.len() as u32));
        self.texts.push(text.into());
        if let Some(old) = self.by_text.insert(self.texts[self.texts.len() - 1].clone(), symbol) {
            self.names[old.index()] = Name::Anonymous;
        }
        symbol
    }

    #[inline]
    pub fn label(&mut self) -> Symbol {
        let symbol = self.push(Name::Label(self.labels.len() as u32 + 1));
        self.labels.push(symbol);
        symbol
    }

    pub fn anonymous(&mut self) -> Symbol {
        self.push(Name::Anonymous)
    }

    pub fn is_anonymous(&self, symbol: Symbol) -> bool {
        matches!(self.names[symbol.index()], Name::Anonymous)
    }

    /// The name, unless the symbol is one that objects leave out.
    pub fn lasting(&self, symbol: Symbol) -> Option<&[u8]> {
        let Name::Text(index) = self.names[symbol.index()] else { return None };
        Some(&*self.texts[index as usize]).filter(|text| !text.starts_with(b".L"))
    }

    /// Appends the name with no quotes.
    pub fn write_plain(&self, symbol: Symbol, out: &mut Vec<u8>) {
        match self.names[symbol.index()] {
            Name::Text(index) => out.extend_from_slice(&self.texts[index as usize]),
            Name::Label(number) => {
                out.text(".L");
                out.unsigned(number.into());
            }
            Name::Anonymous => out.text(".L"),
        }
    }

    pub fn spelling(&self, symbol: Symbol) -> String {
        let mut text = Vec::new();
        self.write_name(symbol, &mut text);
        String::from_utf8_lossy(&text).into()
    }
}

pub fn is_name_byte(byte: u8) -> bool {
    const TABLE: [bool; 256] = {
        let (mut table, mut byte) = ([true; 256], 0u8);
        while byte < 128 {
            table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$');
            byte += 1;
        }
        table
    };
    TABLE[byte as usize]
}

impl SymbolNames for Names {
    fn write_name(&self, symbol: Symbol, out: &mut Vec<u8>) {
        let start = out.len();
        self.write_plain(symbol, out);
        if !out[start..].iter().all(|&byte| is_name_byte(byte)) {
            out.insert(start, b'"');
            out.push(b'"');
        }
    }
}
