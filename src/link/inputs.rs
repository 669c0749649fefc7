//! Finds and parses the inputs. An archive's members are parsed only when first wanted, and stay in the `Cache`.
//!
//! The bundled C library is linked statically unless something needs the loader: a shared library among the
//! inputs, `-shared`, `-pie`, `--export-dynamic`, or an object that calls `dlopen` and names a `.so` file.
//! Calling `dlopen` is not enough, since programs such as SQLite can do so and almost never do.

use crate::{Input, InputName, Options, OutputKind};
use rustc_hash::FxHashMap;
use std::cell::OnceCell;
use std::rc::Rc;
use tabcc_elf::{ElfFile, ReadError, Symbol, abi, archive};
use tabcc_platform::{Bytes, Files, LOCAL, SYSROOT, Target, describe_error};

/// An object that was never written to a file.
pub struct MemoryInput {
    /// How the command line names it.
    pub path: String,
    /// How messages name it.
    pub display: String,
    pub bytes: Bytes,
}

pub struct Object {
    pub elf: ElfFile,
    /// The symbols, each with the length of its name. A shared library has its dynamic ones here.
    symbols: Vec<(Symbol, u32)>,
    strings: Bytes,
    /// For each section, the one that holds its relocations, or 0.
    pub relocation_sections: Vec<u32>,
}

impl Object {
    fn parse(bytes: Bytes) -> Result<Object, String> {
        let elf = ElfFile::parse(bytes).map_err(|error| error.to_string())?;
        let is_program = elf.is_pie();
        if !elf.is_relocatable() && (elf.header.kind != abi::ET_DYN || is_program) {
            return Err("an executable cannot be an input to a link".into());
        }
        let table =
            elf.section_of_kind(if elf.is_relocatable() { abi::SHT_SYMTAB } else { abi::SHT_DYNSYM }).unwrap_or(0);
        let symbols: Vec<_> = elf.symbols(table).map(|(symbol, name)| (symbol, name.len() as u32)).collect();
        let damaged = |what| Err(ReadError::Damaged(what).to_string());
        if symbols.iter().any(|(symbol, _)| symbol.section_index().is_some_and(|index| index >= elf.sections.len())) {
            return damaged("a symbol is in a section that does not exist");
        }
        let mut relocation_sections = vec![0; elf.sections.len()];
        for (index, header) in elf.sections.iter().enumerate().filter(|_| elf.is_relocatable()) {
            if header.alignment & header.alignment.wrapping_sub(1) != 0
                || header.alignment > 1 << 28
                || header.size > 1 << 40
            {
                return damaged("a section has an impossible size or alignment");
            } else if header.has(abi::SHF_COMPRESSED) && header.has(abi::SHF_ALLOC) || header.kind == abi::SHT_REL {
                return Err("compressed sections and REL relocations are not supported".into());
            } else if header.kind == abi::SHT_RELA {
                match relocation_sections.get_mut(header.info as usize) {
                    Some(slot)
                        if elf.relocations(index).all(|relocation| (relocation.symbol as usize) < symbols.len()) =>
                    {
                        *slot = index as u32
                    }
                    _ => return damaged("a relocation names a symbol or section that does not exist"),
                }
            }
        }
        let strings = elf.bytes.slice_ref(elf.linked_strings(table));
        Ok(Object { elf, symbols, strings, relocation_sections })
    }

    pub fn symbol(&self, index: usize) -> Option<(&Symbol, &[u8])> {
        let (symbol, length) = self.symbols.get(index)?;
        Some((symbol, self.strings.get(symbol.name as usize..).map_or(&[], |rest| &rest[..*length as usize])))
    }

    pub fn calls_dlopen(&self) -> bool {
        self.symbols().any(|(symbol, name)| !symbol.is_defined() && name == b"dlopen")
    }

    fn names_library(&self) -> bool {
        let mut loaded = (0..self.elf.sections.len()).filter(|&index| {
            self.elf.sections[index].has(abi::SHF_ALLOC) && !self.elf.sections[index].has(abi::SHF_EXECINSTR)
        });
        let has_name =
            |data: &[u8]| memchr::memmem::find_iter(data, b".so").any(|at| matches!(data.get(at + 3), Some(0 | b'.')));
        loaded.any(|index| has_name(self.elf.data(index)))
    }

    pub fn symbols(&self) -> impl Iterator<Item = (&Symbol, &[u8])> {
        (0..self.symbols.len()).filter_map(|index| self.symbol(index))
    }
}

pub struct Member {
    pub name: String,
    pub object: Object,
}

type Parsed = Result<Member, String>;

pub struct Archive {
    bytes: Bytes,
    /// Each symbol's member, as a position in `members`.
    pub index: FxHashMap<Box<[u8]>, u32>,
    members: Vec<(u64, OnceCell<Box<Parsed>>)>,
}

impl Archive {
    fn parse(bytes: Bytes) -> Result<Archive, ReadError> {
        let symbols = archive::index(&bytes)?;
        if symbols.is_empty() {
            // With no index, the archive is as good as one that `ranlib` has been run on.
            let indexed = Bytes::from(archive::write(&archive::members(&bytes)?));
            if !archive::index(&indexed)?.is_empty() {
                return Archive::parse(indexed);
            }
        }
        let mut index = FxHashMap::with_capacity_and_hasher(symbols.len(), Default::default());
        let mut members: Vec<(u64, OnceCell<_>)> = Vec::new();
        for (name, offset) in symbols {
            if members.last().is_none_or(|last| last.0 != offset) {
                members.push((offset, OnceCell::new()));
            }
            index.entry(name.into()).or_insert(members.len() as u32 - 1);
        }
        Ok(Archive { bytes, index, members })
    }

    pub fn member_count(&self) -> usize {
        self.members.len()
    }

    /// Whether the member lies beyond the end, as most do in an archive's head.
    pub fn lacks(&self, position: usize) -> bool {
        self.members[position].0 >= self.bytes.len() as u64
    }

    pub fn member(&self, position: usize) -> &Parsed {
        let (offset, member) = &self.members[position];
        member.get_or_init(|| {
            let found = archive::member_at(&self.bytes, *offset).map_err(|error| error.to_string());
            Box::new(found.and_then(|archive::Member { name, data }| match Object::parse(data) {
                Ok(object) if object.elf.is_relocatable() => Ok(Member { name, object }),
                Ok(_) => Err(format!("member {name} is not a relocatable object")),
                Err(message) => Err(format!("member {name}: {message}")),
            }))
        })
    }
}

pub enum Content {
    Object(Object),
    Archive(Archive),
    Shared(Object),
}

impl Content {
    fn parse(bytes: Bytes) -> Result<Content, String> {
        if archive::is_archive(&bytes) {
            return Archive::parse(bytes).map(Content::Archive).map_err(|error| error.to_string());
        }
        Object::parse(bytes)
            .map(|object| if object.elf.is_relocatable() { Content::Object(object) } else { Content::Shared(object) })
    }

    fn target(&self) -> Option<Target> {
        match self {
            Content::Object(object) | Content::Shared(object) => Some(object.elf.target),
            Content::Archive(archive) if archive.member_count() > 0 => {
                archive.member(0).as_ref().ok().map(|member| member.object.elf.target)
            }
            Content::Archive(_) => None,
        }
    }
}

/// The most recently used libraries, parsed. A host keeps one from link to link.
#[derive(Default)]
pub struct Cache {
    libraries: Vec<(Bytes, Rc<Content>)>,
}

impl Cache {
    const LIMIT: usize = 12;

    fn parse(&mut self, bytes: Bytes) -> Result<Rc<Content>, String> {
        let is_same =
            |known: &Bytes| known.len() == bytes.len() && (known.as_ptr() == bytes.as_ptr() || *known == bytes);
        let content = match self.libraries.iter().position(|(known, _)| is_same(known)) {
            Some(position) => self.libraries.remove(position).1,
            None => Rc::new(Content::parse(bytes.clone())?),
        };
        if !matches!(*content, Content::Object(_)) {
            self.libraries.truncate(Self::LIMIT - 1);
            self.libraries.insert(0, (bytes, content.clone()));
        }
        Ok(content)
    }
}

pub struct Loaded<'a> {
    pub input: &'a Input,
    /// How messages name it.
    pub name: String,
    pub content: Rc<Content>,
}

pub struct Inputs<'a> {
    pub target: Target,
    pub files: Vec<Loaded<'a>>,
    /// For each `--wrap`, the `__wrap_` name.
    pub wrappers: Vec<String>,
}

struct Loader<'a, 'b> {
    options: &'a Options,
    memory: &'b [MemoryInput],
    cache: &'b mut Cache,
    files: &'b mut dyn Files,
    target: Option<Target>,
    needs_loader: bool,
    takes_heads: bool,
}

impl<'a> Loader<'a, '_> {
    fn parse(&mut self, input: &'a Input, name: String, bytes: Bytes) -> Result<Loaded<'a>, String> {
        let content = self.cache.parse(bytes).map_err(|message| format!("{name}: {message}"))?;
        if let Some(found) = content.target() {
            let wanted = *self.target.get_or_insert(found);
            if found != wanted {
                return Err(format!(
                    "{name} is for {}, and this link is for {}",
                    found.architecture(),
                    wanted.architecture()
                ));
            }
        }
        match &*content {
            Content::Shared(_) if input.only_static || self.options.kind == OutputKind::Relocatable => {
                return Err(format!("attempted static link of dynamic object `{name}'"));
            }
            Content::Shared(_) => self.needs_loader = true,
            Content::Object(object) => self.needs_loader |= object.calls_dlopen() && object.names_library(),
            Content::Archive(_) => {}
        }
        Ok(Loaded { input, name, content })
    }

    /// Looks in the user's folders, or with `bundled` in the others.
    fn find(&mut self, input: &'a Input, bundled: bool) -> Result<Option<Loaded<'a>>, String> {
        let library = match &input.name {
            InputName::Library(library) => library,
            InputName::Path(path) => {
                let (name, bytes) = match self.memory.iter().find(|object| object.path == *path) {
                    Some(object) => (&object.display, object.bytes.clone()),
                    None => (
                        path,
                        self.files
                            .read(path)
                            .map_err(|error| format!("cannot find {path}: {}", describe_error(&error)))?,
                    ),
                };
                return self.parse(input, name.clone(), bytes).map(Some);
            }
        };
        let target = self.target.unwrap_or_default();
        let own = [format!("{LOCAL}/lib/{}", target.triple()), target.sysroot() + "/lib"];
        let own = own.iter().filter(|_| !self.options.no_bundled_folder);
        let may_share =
            !input.only_static && self.options.kind != OutputKind::Relocatable && (!bundled || self.needs_loader);
        let names = match library.strip_prefix(':') {
            Some(exact) => vec![exact.into()],
            None => [".so", ".a"][!may_share as usize..]
                .iter()
                .map(|extension| format!("lib{library}{extension}"))
                .collect(),
        };
        for folder in
            self.options.library_folders.iter().chain(own).filter(|folder| folder.starts_with(SYSROOT) == bundled)
        {
            for name in &names {
                let path = format!("{}/{name}", folder.trim_end_matches('/'));
                let head = (bundled && self.takes_heads)
                    .then(|| self.files.read(&format!("{path}{}", archive::HEAD_SUFFIX)).ok())
                    .flatten();
                if let Some(bytes) = head.or_else(|| self.files.read(&path).ok()) {
                    return self.parse(input, path, bytes).map(Some);
                }
            }
        }
        if !bundled {
            return Ok(None);
        }
        let is_here = names.iter().any(|name| self.files.read(name).is_ok());
        let hint = match library.strip_prefix("lib") {
            _ if is_here => "\nnote: the library is in this folder, which is searched only if you add -L.".into(),
            Some(stem) => format!(
                "\nnote: -l adds 'lib' and the extension itself: try -l{}",
                stem.split('.').next().unwrap_or(stem)
            ),
            None => String::new(),
        };
        Err(format!("cannot find -l{library}: No such file or directory{hint}"))
    }
}

pub fn load<'a>(
    options: &'a Options,
    memory: &[MemoryInput],
    cache: &mut Cache,
    files: &mut dyn Files,
    takes_heads: bool,
) -> Result<Inputs<'a>, String> {
    let mut loader = Loader {
        options,
        memory,
        cache,
        files,
        target: options.target,
        needs_loader: options.is_movable() || options.export_all,
        takes_heads,
    };
    let first: Vec<_> = options.inputs.iter().map(|input| loader.find(input, false)).collect();
    let (mut files, mut messages) = (Vec::new(), String::new());
    for (input, found) in options.inputs.iter().zip(first) {
        match if matches!(found, Ok(None)) { loader.find(input, true) } else { found } {
            Ok(file) => files.extend(file),
            Err(message) => messages += &format!("ld: error: {message}\n"),
        }
    }
    let wrappers = options.wrapped.iter().map(|name| format!("__wrap_{name}")).collect();
    if messages.is_empty() {
        Ok(Inputs { target: loader.target.unwrap_or_default(), files, wrappers })
    } else {
        Err(messages)
    }
}
