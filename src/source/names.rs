//! Interns the spellings of tokens, so that later stages compare and index by number.

/// An interned spelling. Names are dense, so a `Vec` indexed by them replaces a hash table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name(pub u32);

impl Name {
    /// The empty spelling, which also stands for "unnamed".
    pub const EMPTY: Name = Name(0);

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self == Name::EMPTY
    }
}

#[derive(Clone, Copy, Default)]
struct Slot {
    hash: u32,
    name: Name,
}

#[derive(Clone)]
pub struct Names {
    text: Vec<u8>,
    /// Name `n` is `text[bounds[n]..bounds[n + 1]]`.
    bounds: Vec<u32>,
    /// Open addressing, at most half full. `Name::EMPTY` marks a free slot.
    slots: Vec<Slot>,
}

impl Default for Names {
    fn default() -> Self {
        Names { text: Vec::new(), bounds: vec![0, 0], slots: vec![Slot::default(); 2] }
    }
}

#[inline]
fn hash(spelling: &[u8]) -> u32 {
    let mix = |state: u64, word: u64| (state.rotate_left(29) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let length = spelling.len();
    let state = if let Some(last) = spelling.last_chunk() {
        let words = spelling[..length - 1].as_chunks().0.iter();
        mix(words.fold(length as u64, |state, word| mix(state, u64::from_le_bytes(*word))), u64::from_le_bytes(*last))
    } else if let (Some(first), Some(last)) = (spelling.first_chunk(), spelling.last_chunk()) {
        mix(length as u64, u64::from(u32::from_le_bytes(*first)) << 32 | u64::from(u32::from_le_bytes(*last)))
    } else {
        mix(0, u32::from_le_bytes([spelling[0], spelling[length / 2], spelling[length - 1], length as u8]).into())
    };
    (mix(0, state ^ state >> 32) >> 32) as u32
}

/// Nearly all names are so short that two overlapping words compare them, faster than a call to `memcmp`.
#[inline]
fn are_equal(left: &[u8], right: &[u8]) -> bool {
    fn ends<const N: usize>(bytes: &[u8]) -> (Option<&[u8; N]>, Option<&[u8; N]>) {
        (bytes.first_chunk(), bytes.last_chunk())
    }
    left.len() == right.len()
        && match left.len() {
            length @ 1..4 => [0, length / 2, length - 1].iter().all(|&index| left[index] == right[index]),
            4..8 => ends::<4>(left) == ends::<4>(right),
            8..=16 => ends::<8>(left) == ends::<8>(right),
            _ => left == right,
        }
}

impl Names {
    #[inline]
    pub fn intern(&mut self, spelling: &[u8]) -> Name {
        if spelling.is_empty() {
            return Name::EMPTY;
        }
        let hash = hash(spelling);
        let mask = self.slots.len() - 1;
        let mut index = hash as usize & mask;
        loop {
            let slot = self.slots[index];
            if slot.name.is_empty() {
                return self.insert(hash, spelling);
            }
            if slot.hash == hash && are_equal(self.bytes(slot.name), spelling) {
                return slot.name;
            }
            index = (index + 1) & mask;
        }
    }

    #[inline(never)]
    pub fn intern_str(&mut self, spelling: &str) -> Name {
        self.intern(spelling.as_bytes())
    }

    #[inline(never)]
    fn insert(&mut self, hash: u32, spelling: &[u8]) -> Name {
        if self.count() * 2 >= self.slots.len() {
            let larger = vec![Slot::default(); (self.slots.len() * 2).max(4096)];
            let slots = std::mem::replace(&mut self.slots, larger);
            slots.into_iter().filter(|slot| !slot.name.is_empty()).for_each(|slot| self.place(slot));
        }
        let name = Name(self.count() as u32);
        self.text.extend_from_slice(spelling);
        self.bounds.push(self.text.len() as u32);
        self.place(Slot { hash, name });
        name
    }

    fn place(&mut self, slot: Slot) {
        let mask = self.slots.len() - 1;
        let mut index = slot.hash as usize & mask;
        while !self.slots[index].name.is_empty() {
            index = (index + 1) & mask;
        }
        self.slots[index] = slot;
    }

    /// Undoes the `intern` call that made the newest name.
    pub fn forget_last(&mut self) {
        let name = Name(self.count() as u32 - 1);
        let mask = self.slots.len() - 1;
        let mut index = hash(self.bytes(name)) as usize & mask;
        while self.slots[index].name != name {
            index = (index + 1) & mask;
        }
        self.slots[index] = Slot::default();
        self.bounds.pop();
        self.text.truncate(self.bounds[name.index()] as usize);
    }

    /// One more than the largest `Name`.
    #[inline]
    pub fn count(&self) -> usize {
        self.bounds.len() - 1
    }

    /// The size of all spellings together.
    pub fn size(&self) -> usize {
        self.text.len()
    }

    #[inline]
    pub fn bytes(&self, name: Name) -> &[u8] {
        &self.text[self.bounds[name.index()] as usize..self.bounds[name.index() + 1] as usize]
    }

    /// The spelling up to any byte that is not UTF-8. Only literals can hold such bytes.
    pub fn text(&self, name: Name) -> &str {
        self.bytes(name).utf8_chunks().next().map_or("", |chunk| chunk.valid())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_spellings_share_a_name_across_growth() {
        let mut names = Names::default();
        let spellings: Vec<String> = (0..20_000).map(|n| format!("{}{n}", "x".repeat(n % 19))).collect();
        let first: Vec<Name> = spellings.iter().map(|spelling| names.intern_str(spelling)).collect();
        for (spelling, name) in spellings.iter().zip(first) {
            assert_eq!(names.intern_str(spelling), name);
            assert_eq!(names.text(name), spelling);
        }
    }
}
