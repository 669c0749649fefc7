//! The language that `-std=` selects.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standard {
    C89,
    C99,
    C11,
    C17,
    C23,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dialect {
    pub standard: Standard,
    /// `gnu17` rather than `c17`: `asm` and `typeof` are keywords, and trigraphs are off.
    pub gnu: bool,
}

impl Default for Dialect {
    fn default() -> Self {
        Dialect { standard: Standard::C17, gnu: true }
    }
}

impl Dialect {
    /// Reads the value of `-std=`.
    pub fn from_name(name: &str) -> Option<Dialect> {
        let gnu = name.starts_with("gnu");
        let year = ["gnu", "c", "iso9899:"].iter().find_map(|prefix| name.strip_prefix(prefix))?;
        let standard = match year {
            "89" | "90" | "1990" | "199409" => Standard::C89,
            "99" | "9x" | "1999" => Standard::C99,
            "11" | "1x" | "2011" => Standard::C11,
            "17" | "18" | "2017" | "2018" => Standard::C17,
            "23" | "2x" | "2024" => Standard::C23,
            _ => return None,
        };
        Some(Dialect { standard, gnu })
    }
}
