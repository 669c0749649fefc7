//! Gives out symbols and remembers how to spell them. A numbered label has no text until it is printed.

use hashbrown::HashTable;
use std::hash::Hasher;
use tabcc_isa::{Symbol, SymbolNames, Text};

#[derive(Clone, Copy)]
enum Name {
    /// Where it starts in `Names::texts`, and its length.
    Text(u32, u32),
    /// `.L` and this number.
    Label(u32),
    /// A position or an intermediate result.
    Anonymous,
}

#[derive(Default)]
pub struct Names {
    names: Vec<Name>,
    texts: Vec<u8>,
    /// Each with its hash, so that growing the table reads no text.
    by_text: HashTable<(u32, Symbol)>,
    labels: Vec<Symbol>,
}

fn hash(text: &[u8]) -> u32 {
    let mut hasher = rustc_hash::FxHasher::default();
    hasher.write(text);
    hasher.finish() as u32
}

/// The table reads both ends of a 64-bit hash.
fn spread(hash: u32) -> u64 {
    (hash as u64) << 32 | hash as u64
}

impl Names {
    fn push(&mut self, name: Name) -> Symbol {
        self.names.push(name);
        Symbol::from_index(self.names.len() - 1)
    }

    pub fn count(&self) -> usize {
        self.names.len()
    }

    fn text(&self, symbol: Symbol) -> Option<&[u8]> {
        let Name::Text(start, length) = self.names[symbol.index()] else { return None };
        Some(&self.texts[start as usize..][..length as usize])
    }

    pub fn find(&self, text: &[u8]) -> Option<Symbol> {
        let hash = hash(text);
        let found = self.by_text.find(spread(hash), |entry| entry.0 == hash && self.text(entry.1) == Some(text));
        found.map(|entry| entry.1).or_else(|| {
            let digits = text.strip_prefix(b".L").filter(|_| !self.labels.is_empty())?;
            let number: usize = str::from_utf8(digits).ok().filter(|digits| !digits.starts_with('0'))?.parse().ok()?;
            self.labels.get(number.checked_sub(1)?).copied()
        })
    }

    pub fn named(&mut self, text: &[u8]) -> Symbol {
        self.find(text).unwrap_or_else(|| {
            let (symbol, hash) = (self.push(Name::Text(self.texts.len() as u32, text.len() as u32)), hash(text));
            self.texts.extend_from_slice(text);
            self.by_text.insert_unique(spread(hash), (hash, symbol), |entry| spread(entry.0));
            symbol
        })
    }

    /// A new symbol, which takes over an old one's name.
    pub fn replace(&mut self, old: Symbol) -> Symbol {
        let hash = spread(hash(self.text(old).unwrap_or_default()));
        let name = std::mem::replace(&mut self.names[old.index()], Name::Anonymous);
        let symbol = self.push(name);
        if let Some(entry) = self.by_text.find_mut(hash, |entry| entry.1 == old) {
            entry.1 = symbol;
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
        self.text(symbol).filter(|text| !text.starts_with(b".L"))
    }

    /// Appends the name with no quotes.
    pub fn write_plain(&self, symbol: Symbol, out: &mut Vec<u8>) {
        match self.names[symbol.index()] {
            Name::Text(..) => out.extend_from_slice(self.text(symbol).unwrap_or_default()),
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
