//! The pragmas that change layout, linkage and what the optimiser may assume.

use crate::{Attributes, Parser, Visibility, report};
use tabcc_preprocess::Token;
use tabcc_preprocess::literal::{self, Number};
use tabcc_source::{Loc, Name};

#[derive(Clone, Default)]
pub(crate) struct State {
    /// The largest alignment that a member may have.
    pub pack: Option<u32>,
    /// What `pack(push)` has saved, with its label if it had one.
    pushed_packs: Vec<(Name, Option<u32>)>,
    pub visibility: Vec<Visibility>,
    /// What `#pragma GCC optimize` gives to each function, and what `push_options` has saved.
    pub optimize: Attributes,
    pushed_options: Vec<Attributes>,
    /// `#pragma weak name` and `#pragma weak name = target`.
    pub weak: Vec<(Name, Name, Loc)>,
}

pub(crate) fn visibility(word: &str) -> Option<Visibility> {
    match word {
        "default" => Some(Visibility::Default),
        "hidden" | "internal" => Some(Visibility::Hidden),
        "protected" => Some(Visibility::Protected),
        _ => None,
    }
}

impl Parser<'_> {
    /// `pack()`, `pack(N)`, `pack(push, label, N)` and `pack(pop, label)`. The label and `N` are optional.
    fn pack_pragma(&mut self, arguments: &[&str], loc: Loc) {
        let is_number = |word: &&&str| word.starts_with(|first: char| first.is_ascii_digit());
        let label = self.intern(arguments.iter().skip(1).find(|word| !is_number(word)).unwrap_or(&""));
        let alignment = arguments.iter().find(is_number).map(|word| literal::number(word.as_bytes()));
        let State { pack, pushed_packs, .. } = &mut self.pragmas;
        match arguments {
            [] => return *pack = None,
            ["pop", ..] => {
                let labelled = pushed_packs.iter().rposition(|pushed| !label.is_empty() && pushed.0 == label);
                pushed_packs.truncate(labelled.map_or(usize::MAX, |index| index + 1));
                return *pack = pushed_packs.pop().map_or(*pack, |pushed| pushed.1);
            }
            ["push", ..] => pushed_packs.push((label, *pack)),
            _ => {}
        }
        match alignment {
            Some(Ok(Number::Integer(literal::Integer { value: value @ (0 | 1 | 2 | 4 | 8 | 16), .. }))) => {
                *pack = (value != 0).then_some(value as u32)
            }
            None if arguments[0] == "push" => {}
            _ => _ = report!(self, Pragmas, loc, "the alignment in '#pragma pack' must be 1, 2, 4, 8 or 16"),
        }
    }

    pub(crate) fn pragma(&mut self, token: Token) {
        let line = self.text(token.name).to_owned();
        let words: Vec<&str> = line.split([' ', '(', ')', ',', '=']).filter(|word| !word.is_empty()).collect();
        match words[..] {
            ["pack", ref arguments @ ..] => self.pack_pragma(arguments, token.loc),
            ["weak", name, ref target @ ..] => {
                let entry = (self.intern(name), self.intern(target.first().unwrap_or(&"")), token.loc);
                self.pragmas.weak.push(entry);
            }
            ["GCC", "optimize", ..] => {
                let mut attributes = self.pragmas.optimize;
                self.apply_optimize(&line, token.loc, &mut attributes);
                self.pragmas.optimize = attributes;
            }
            ["STDC", "FENV_ACCESS", "ON"] => self.tree.uses_float_environment = true,
            ["GCC", "push_options"] => self.pragmas.pushed_options.push(self.pragmas.optimize),
            ["GCC", "reset_options"] => self.pragmas.optimize = Attributes::default(),
            ["GCC", "pop_options"] => self.pragmas.optimize = self.pragmas.pushed_options.pop().unwrap_or_default(),
            ["GCC", "visibility", "push", word] => self.pragmas.visibility.extend(visibility(word)),
            ["GCC", "visibility", "pop"] => _ = self.pragmas.visibility.pop(),
            ["scalar_storage_order" | "redefine_extname", ..] => {
                _ = report!(self, Unsupported, token.loc, "'#pragma {}' is not supported", words[0])
            }
            [] | ["GCC" | "clang" | "STDC" | "message" | "region" | "endregion", ..] => {}
            _ => _ = report!(self, UnknownPragmas, token.loc, "ignoring '#pragma {line}'"),
        }
    }
}
