//! Words a link's problems: ld's own sentence, then the source line and the likely cause.

use crate::inputs::Content;
use crate::model::{FileId, Link, Place, Problem, Site, SymbolId};
use rustc_hash::FxHashSet;
use tabcc_elf::{ElfFile, LineTable, abi};
use tabcc_platform::{Files, SYSROOT};

const MAX_PROBLEMS: usize = 30;
/// How many files of the working folder are read in search of a definition.
const MAX_NEIGHBOURS: usize = 200;

/// A longer file is not searched, so that a failed link stays quick.
const MAX_SOURCE_SIZE: usize = 1 << 20;

/// The offsets at which `name` stands as a whole word, outside comments and strings, each with its depth in braces.
fn mentions(text: &str, name: &str) -> Vec<(usize, u32)> {
    if !text.contains(name) {
        return Vec::new();
    }
    let (mut found, mut at, mut depth) = (Vec::new(), 0, 0u32);
    let is_word = |character: char| character.is_alphanumeric() || character == '_';
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let through = |end: &str| rest[1..].find(end).map_or(rest.len(), |length| 1 + length + end.len());
        at += match first {
            '/' if rest.starts_with("//") => through("\n"),
            '/' if rest.starts_with("/*") => through("*/"),
            '"' | '\'' => through(&rest[..1]).min(through("\n")),
            '{' | '}' => {
                depth = if first == '{' { depth + 1 } else { depth.saturating_sub(1) };
                1
            }
            _ if is_word(first) => {
                let word = rest.split(|character| !is_word(character)).next().unwrap_or(rest);
                found.extend((word == name).then_some((at, depth)));
                word.len()
            }
            _ => first.len_utf8(),
        };
    }
    found
}

/// Where a source file seems to define a name: a function with a body, a variable that is not `extern`, or a label.
fn definition(text: &str, name: &str) -> Option<usize> {
    let is_definition = |&(at, depth): &(usize, u32)| {
        let (before, after) =
            (text[..at].rsplit(['\n', ';']).next().unwrap_or(""), text[at + name.len()..].trim_start());
        match after.bytes().next() {
            _ if depth > 0 || before.contains(['#', '(', '=']) => false,
            Some(b'(') => after.find(['{', ';']).is_some_and(|end| after.as_bytes()[end] == b'{'),
            Some(b':') => true,
            Some(b'=' | b';' | b'[' | b',') => {
                !before.contains("extern") && !before.contains("typedef") && !before.trim().is_empty()
            }
            _ => false,
        }
    };
    mentions(text, name).into_iter().find(is_definition).map(|(at, _)| at)
}

fn read_text(files: &mut dyn Files, path: &str) -> Option<String> {
    files
        .read(path)
        .ok()
        .filter(|bytes| bytes.len() <= MAX_SOURCE_SIZE)
        .map(|bytes| String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').into())
}

/// A place as a message starts with it, and the lines that quote it.
struct Quote {
    place: String,
    excerpt: String,
}

fn quote(path: &str, text: &str, at: usize) -> Quote {
    let start = text[..at].rfind('\n').map_or(0, |newline| newline + 1);
    let (number, line) = (text[..start].matches('\n').count() + 1, text[start..].lines().next().unwrap_or(""));
    let indent: String = text[start..at].chars().map(|character| if character == '\t' { '\t' } else { ' ' }).collect();
    let excerpt = if line.len() > 200 { String::new() } else { format!("{number:5} | {line}\n      | {indent}^\n") };
    Quote { place: format!("{path}:{number}:{}", indent.len() + 1), excerpt }
}

impl Link<'_> {
    #[inline(never)]
    pub fn explain(&self, files: &mut dyn Files) -> String {
        let mut out: String = self.warnings.iter().map(|warning| format!("ld: {warning}\n")).collect();
        out.extend(self.errors.iter().take(MAX_PROBLEMS).map(|error| format!("ld: error: {error}\n")));
        let mut seen = FxHashSet::default();
        let mut distinct = self.problems.iter().filter(|problem| match **problem {
            Problem::Undefined(symbol, site) => seen.insert((symbol, site.map(|site| self[site.section].file))),
            Problem::Multiple(..) => true,
        });
        for problem in distinct.by_ref().take(MAX_PROBLEMS) {
            out += &match *problem {
                Problem::Undefined(symbol, site) => self.undefined(symbol, site, files),
                Problem::Multiple(symbol, file, site) => self.multiple(symbol, file, site, files),
            };
        }
        match distinct.count() {
            0 => out,
            more => out + &format!("ld: {more} more undefined references and multiple definitions follow\n"),
        }
    }

    /// The function or variable that a site is in.
    fn holder(&self, site: Site) -> Option<SymbolId> {
        let symbols = self[self[site.section].file].symbols.iter().copied();
        let before =
            symbols.filter(|&id| self[id].place == Place::Section(site.section) && self[id].value <= site.offset);
        before.filter(|&id| !matches!(self[id].name, [] | [b'$' | b'.', ..])).max_by_key(|&id| self[id].value)
    }

    fn source_name(&self, file: FileId) -> Option<String> {
        let named = self[file].symbols.iter().find(|&&id| self[id].kind == abi::STT_FILE).map(|&id| self[id].display());
        let input = self.file_name(file);
        Some(input).filter(|name| [".c", ".s", ".S"].iter().any(|extension| name.ends_with(extension))).or(named)
    }

    /// The source of a site where `name` is used or, if `defines`, defined. Without debug information this searches
    /// the source file's text.
    fn locate(&self, site: Site, name: &str, defines: bool, files: &mut dyn Files) -> Quote {
        let file = self[site.section].file;
        let lines = LineTable::of_first_unit(&self[file].object.elf);
        let line = lines.find((site.section.0 - self[file].first_section) as usize, site.offset);
        let mut search = || {
            let source =
                self.source_name(file).filter(|source| line.is_none_or(|line| line.path.ends_with(source.as_str())));
            let path = source.or(line.map(|line| line.path.into()))?;
            let text = read_text(files, &path).or_else(|| read_text(files, line?.path))?;
            let start = match line {
                _ if defines => return definition(&text, name).map(|at| quote(&path, &text, at)),
                Some(line) => text.split_inclusive('\n').take(line.line as usize - 1).map(str::len).sum(),
                None => self.holder(site).and_then(|holder| definition(&text, &self[holder].display())).unwrap_or(0),
            };
            let later = mentions(&text, name).into_iter().filter(|&(at, _)| at >= start);
            // In a C function, a mention outside braces is only a declaration.
            let in_code = self[site.section].header.has(abi::SHF_EXECINSTR);
            let used = later.min_by_key(|&(_, depth)| in_code && depth == 0).map(|(at, _)| at);
            let at = if line.is_some() {
                used.filter(|&at| !text[start..at].contains('\n')).unwrap_or(start)
            } else {
                used?
            };
            Some(quote(&path, &text, at))
        };
        search().unwrap_or_else(|| Quote {
            place: line.map_or_else(|| self.site_name(site), |line| format!("{}:{}", line.path, line.line)),
            excerpt: String::new(),
        })
    }

    fn undefined(&self, symbol: SymbolId, site: Option<Site>, files: &mut dyn Files) -> String {
        let name = self[symbol].display();
        let user = site
            .map(|site| self[site.section].file)
            .or(self[symbol].file)
            .map(|file| self.file_name(file))
            .unwrap_or_default();
        let mut out = match site.filter(|_| !user.starts_with(SYSROOT)) {
            None => format!("ld: error: {user}: undefined reference to `{name}'\n"),
            Some(site) => {
                let function = self.holder(site).filter(|_| self[site.section].header.has(abi::SHF_EXECINSTR));
                let heading =
                    function.map(|function| format!("ld: {user}: in function `{}':\n", self[function].display()));
                let Quote { place, excerpt } = self.locate(site, &name, false, files);
                format!("{}{place}: error: undefined reference to `{name}'\n{excerpt}", heading.unwrap_or_default())
            }
        };
        let causes = [
            Self::early_library,
            Self::static_definition,
            Self::inline_definition,
            Self::omitted_file,
            Self::similar_name,
        ];
        let cause = causes.into_iter().find_map(|cause| cause(self, &name, files));
        out.extend(cause.iter().map(|cause| format!("note: {cause}\n")));
        if cause.is_none() && name != "main" {
            out += &format!(
                "note: no input defines `{name}': write its definition, or add the file or library that has it\n"
            );
        } else if name == "main" {
            out += "note: a program starts at a function named `main'; to compile without linking, use -c\n";
        }
        out
    }

    fn early_library(&self, name: &str, _: &mut dyn Files) -> Option<String> {
        let has_it = |content: &Content| matches!(content, Content::Archive(archive) if archive.index.contains_key(name.as_bytes()));
        let library = self.inputs.files.iter().find(|file| has_it(&file.content))?;
        let spelling = match &library.input.name {
            crate::InputName::Library(name) => format!("-l{name}"),
            crate::InputName::Path(path) => path.clone(),
        };
        Some(format!(
            "{} defines `{name}', but was searched before that was needed: put {spelling} after the files that use it",
            library.name
        ))
    }

    fn static_definition(&self, name: &str, _: &mut dyn Files) -> Option<String> {
        let mut locals = self
            .symbols
            .iter()
            .filter(|symbol| symbol.is_local() && symbol.name == name.as_bytes() && symbol.kind != abi::STT_FILE);
        let symbol =
            locals.find(|symbol| symbol.file.is_some_and(|file| !self.file_name(file).starts_with(SYSROOT)))?;
        let file = self.source_name(symbol.file?).unwrap_or(self.file_name(symbol.file?));
        Some(match symbol.kind {
            abi::STT_NOTYPE => {
                format!("{file} has a label `{name}', but other files see it only after `.globl {name}'")
            }
            _ => {
                format!("{file} defines `{name}' as static, so other files cannot use it: remove `static' to share it")
            }
        })
    }

    fn inline_definition(&self, name: &str, files: &mut dyn Files) -> Option<String> {
        let path = self.source_name(self[self.find(name)?].file?)?;
        let text = read_text(files, &path)?;
        let before = text[..definition(&text, name)?].rsplit(['\n', ';', '}']).next()?;
        (!mentions(before, "inline").is_empty()).then(|| {
            format!("{path} defines `{name}' as `inline', which makes no function to call: write `static inline'")
        })
    }

    /// Looks through the working folder for a source, object or library that has the definition.
    fn omitted_file(&self, name: &str, files: &mut dyn Files) -> Option<String> {
        let stem = |path: &str| tabcc_platform::base_name(path).split('.').next().unwrap_or("").to_string();
        let given: Vec<String> = self.inputs.files.iter().map(|file| stem(&file.name)).collect();
        let mut candidates = files.list(".").ok()?;
        candidates.retain(|path| {
            !given.contains(&stem(path)) && matches!(path.rsplit('.').next(), Some("c" | "s" | "S" | "o" | "a" | "so"))
        });
        let defines = |file: ElfFile| {
            let table = file.section_of_kind(abi::SHT_DYNSYM).or(file.section_of_kind(abi::SHT_SYMTAB)).unwrap_or(0);
            file.symbols(table)
                .any(|(symbol, spelling)| spelling == name.as_bytes() && symbol.is_defined() && !symbol.is_local())
        };
        let path = candidates.into_iter().take(MAX_NEIGHBOURS).find(|path| {
            let bytes = files.read(path).unwrap_or_default();
            if let Ok(index) = tabcc_elf::archive::index(&bytes) {
                return index.iter().any(|(spelling, _)| *spelling == name.as_bytes());
            }
            let in_source =
                |text: &str| definition(text, name).is_some() && (name == "main" || definition(text, "main").is_none());
            ElfFile::parse(bytes.clone())
                .map_or_else(|_| bytes.len() <= MAX_SOURCE_SIZE && in_source(&String::from_utf8_lossy(&bytes)), defines)
        })?;
        let own =
            self.inputs.files.iter().filter(|file| !file.name.starts_with(SYSROOT)).map(|file| file.name.as_str());
        let output =
            if self.options.output == "a.out" { String::new() } else { format!(" -o {}", self.options.output) };
        Some(format!(
            "{path} defines `{name}' but is not on the command line: try `cc {} {path}{output}'",
            own.collect::<Vec<_>>().join(" ")
        ))
    }

    fn similar_name(&self, name: &str, _: &mut dyn Files) -> Option<String> {
        let defined = self
            .symbols
            .iter()
            .filter(|symbol| !symbol.is_local() && symbol.place != Place::Undefined)
            .map(|symbol| symbol.name);
        let archives = self.inputs.files.iter().filter(|_| name != "main").filter_map(|file| match &*file.content {
            Content::Archive(archive) => Some(archive.index.keys().map(|name| &**name)),
            _ => None,
        });
        let mut offered: Vec<&[u8]> = archives.flatten().collect();
        tabcc_platform::sort_by(&mut offered, Ord::cmp);
        let mut names = defined.chain(offered).filter_map(|name| str::from_utf8(name).ok());
        tabcc_source::most_similar(name, &mut names).map(|similar| format!("did you mean `{similar}'?"))
    }

    fn multiple(&self, symbol: SymbolId, file: FileId, site: Option<Site>, files: &mut dyn Files) -> String {
        let name = self[symbol].display();
        let mut place = |file: Option<FileId>, site: Option<Site>| match site {
            Some(site) => self.locate(site, &name, true, files),
            None => Quote { place: file.map(|file| self.file_name(file)).unwrap_or_default(), excerpt: String::new() },
        };
        let second = place(Some(file), site);
        let first = place(
            self[symbol].file,
            self.section_of(symbol).map(|section| Site { section, offset: self[symbol].value }),
        );
        let first_file = self[symbol].file.map(|file| self.file_name(file)).unwrap_or_default();
        let cause = match (self[symbol].kind, first.excerpt.is_empty() && second.excerpt.is_empty()) {
            _ if first_file == self.file_name(file) => format!("note: {first_file} is on the command line twice\n"),
            _ if name == "main" => "note: a program has one `main': build these files as separate programs\n".into(),
            (abi::STT_OBJECT, _) => {
                format!("note: define `{name}' in one file, and declare it `extern' in the others or in a header\n")
            }
            (abi::STT_FUNC, true) => format!(
                "note: if `{name}' comes from an included file, declare it there and define it in one .c file\n"
            ),
            _ => String::new(),
        };
        format!(
            "{}: error: multiple definition of `{name}'\n{}{}: note: first defined here\n{}{cause}",
            second.place, second.excerpt, first.place, first.excerpt
        )
    }
}
