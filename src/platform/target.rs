//! The machines that tabcc builds for and emulates.

use crate::SYSROOT;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Target {
    #[default]
    X86_64,
    Aarch64,
}

impl Target {
    pub const ALL: [Target; 2] = [Target::X86_64, Target::Aarch64];

    /// Reads an architecture name or a Linux triple, such as `arm64` or `x86_64-unknown-linux-musl`.
    pub fn from_triple(triple: &str) -> Option<Target> {
        let mut parts = triple.split('-');
        let target = match parts.next()? {
            "x86_64" | "amd64" => Target::X86_64,
            "aarch64" | "arm64" => Target::Aarch64,
            _ => return None,
        };
        parts.all(|part| matches!(part, "unknown" | "pc" | "linux" | "gnu" | "musl")).then_some(target)
    }

    pub fn architecture(self) -> &'static str {
        match self {
            Target::X86_64 => "x86_64",
            Target::Aarch64 => "aarch64",
        }
    }

    pub fn triple(self) -> &'static str {
        match self {
            Target::X86_64 => "x86_64-linux",
            Target::Aarch64 => "aarch64-linux",
        }
    }

    /// The folder that holds this target's `include` and `lib`.
    pub fn sysroot(self) -> String {
        format!("{SYSROOT}/{}", self.triple())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_linux_triples_only() {
        assert_eq!(Target::from_triple("arm64"), Some(Target::Aarch64));
        assert_eq!(Target::from_triple("x86_64-pc-linux-gnu"), Some(Target::X86_64));
        assert_eq!(Target::from_triple("arm64-apple-darwin"), None);
        assert_eq!(Target::from_triple("i686-linux"), None);
    }
}
