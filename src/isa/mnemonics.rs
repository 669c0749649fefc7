//! Declares a `Mnemonic` enum whose lower-cased variants are the names in assembly.
//! The names and their hash table are built at compile time, so start-up does no work.

pub(crate) const SLOTS: usize = 2048;

/// The names of `COUNT` mnemonics, which take `TEXT` bytes with a space after each.
pub(crate) struct Names<const COUNT: usize, const TEXT: usize> {
    text: [u8; TEXT],
    ends: [u16; COUNT],
    /// Open addressing: one more than a mnemonic's index, or 0.
    slots: [u16; SLOTS],
}

const fn hash(text: &[u8], mut from: usize, to: usize) -> usize {
    let mut hash = 0u32;
    while from < to {
        hash = (hash ^ text[from] as u32).wrapping_mul(0x9e37_79b1);
        from += 1;
    }
    (hash >> 21) as usize
}

impl<const COUNT: usize, const TEXT: usize> Names<COUNT, TEXT> {
    pub const fn new(spaced: &str) -> Self {
        let mut names = Names { text: [0; TEXT], ends: [0; COUNT], slots: [0; SLOTS] };
        let (mut position, mut start, mut index) = (0, 0, 0);
        while position < TEXT {
            names.text[position] = spaced.as_bytes()[position].to_ascii_lowercase();
            if names.text[position] == b' ' {
                let mut slot = hash(&names.text, start, position);
                while names.slots[slot] != 0 {
                    slot = (slot + 1) % SLOTS;
                }
                names.ends[index] = position as u16;
                index += 1;
                names.slots[slot] = index as u16;
                start = position + 1;
            }
            position += 1;
        }
        names
    }

    pub fn get(&self, index: usize) -> &[u8] {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before] as usize + 1);
        &self.text[start..self.ends[index] as usize]
    }

    pub fn find(&self, name: &[u8]) -> Option<usize> {
        let mut slot = hash(name, 0, name.len());
        loop {
            let index = (self.slots[slot] as usize).checked_sub(1)?;
            if self.get(index) == name {
                return Some(index);
            }
            slot = (slot + 1) % SLOTS;
        }
    }
}

macro_rules! mnemonics {
    ($(#[$doc:meta])* $($name:ident)*) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u16)]
        pub enum Mnemonic { $($name),* }

        const SPACED: &str = concat!($(stringify!($name), " "),*);
        static NAMES: $crate::mnemonics::Names<{ Mnemonic::ALL.len() }, { SPACED.len() }> =
            $crate::mnemonics::Names::new(SPACED);

        impl Mnemonic {
            pub const ALL: &[Mnemonic] = &[$(Mnemonic::$name),*];

            pub fn name(self) -> &'static str {
                str::from_utf8(self.name_bytes()).unwrap_or_default()
            }

            pub fn name_bytes(self) -> &'static [u8] {
                NAMES.get(self as usize)
            }

            /// Finds a lower-case name.
            pub fn from_name(name: &[u8]) -> Option<Mnemonic> {
                NAMES.find(name).map(|index| Mnemonic::ALL[index])
            }
        }
    };
}

pub(crate) use mnemonics;

/// Turns counts into running totals, for the counting sorts that index the tables.
pub(crate) const fn accumulate(counts: &mut [u16]) {
    let mut index = 1;
    while index < counts.len() {
        counts[index] += counts[index - 1];
        index += 1;
    }
}
