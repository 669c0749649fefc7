//! Decides which sections reach the output: all of them, or with `--gc-sections` those that something kept uses.

use crate::model::{Fate, Link, Place, Section, SectionId, SymbolId};
use tabcc_elf::abi;

/// Whether `__start_NAME` and `__stop_NAME` can refer to a section of this name.
pub fn is_identifier(name: &[u8]) -> bool {
    name.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// Whether a section is used without being referred to.
fn is_root(section: &Section) -> bool {
    !matches!(section.header.kind, abi::SHT_PROGBITS | abi::SHT_NOBITS | abi::SHT_X86_64_UNWIND)
        || section.header.has(abi::SHF_GNU_RETAIN)
        || [&b".init"[..], b".fini", b".ctors", b".dtors", b".preinit_array"]
            .iter()
            .any(|name| section.name.starts_with(name))
        || is_identifier(section.name)
}

impl Link<'_> {
    /// Whether other modules can see a symbol that the output defines.
    pub fn is_exported(&self, symbol: SymbolId) -> bool {
        let symbol = &self[symbol];
        let is_listed = || self.options.dynamic_list.iter().any(|name| name.as_bytes() == symbol.name);
        !symbol.is_local()
            && self.is_dynamic()
            && symbol.is_in_output()
            && !symbol.is_hidden()
            && (self.is_shared() || self.options.export_all || symbol.in_library || is_listed())
    }

    pub fn mark_live(&mut self) {
        let mut pending = Vec::new();
        for id in SectionId::all(self) {
            let section = &self[id];
            if section.name == b".eh_frame" {
                // A frame does not keep its function, only what else it names. `trim_frames` drops it.
                let others = section.relocations().map(|relocation| self.referent(id, &relocation));
                pending.extend(
                    others
                        .filter_map(|symbol| self.section_of(symbol))
                        .filter(|&to| !self[to].header.has(abi::SHF_EXECINSTR)),
                );
            } else if section.is_loaded() && self.options.gc_sections {
                pending.extend(is_root(section).then_some(id));
                continue;
            }
            if section.fate == Fate::Unused && section.name != b".note.GNU-stack" {
                self[id].fate = Fate::Live;
            }
        }
        if !self.options.gc_sections {
            return;
        }
        let named = self
            .options
            .wanted
            .iter()
            .map(String::as_str)
            .chain([self.entry_name()])
            .filter_map(|name| self.find(name));
        let exported = SymbolId::all(self).filter(|&symbol| self.is_exported(symbol));
        pending.extend(named.chain(exported).filter_map(|symbol| self.section_of(symbol)));
        while let Some(id) = pending.pop() {
            if self[id].fate == Fate::Unused {
                self[id].fate = Fate::Live;
                let used =
                    self[id].relocations().filter_map(|relocation| self.section_of(self.referent(id, &relocation)));
                pending.extend(used.filter(|&to| self[to].fate == Fate::Unused));
            }
        }
        for section in self
            .sections
            .iter()
            .filter(|section| self.options.prints_removed && section.fate == Fate::Unused && section.size() != 0)
        {
            let name = String::from_utf8_lossy(section.name);
            self.warnings.push(format!("removing unused section '{name}' in file '{}'", self.file_name(section.file)));
        }
    }

    pub fn section_of(&self, symbol: SymbolId) -> Option<SectionId> {
        if let Place::Section(section) = self[symbol].place { Some(section) } else { None }
    }
}
