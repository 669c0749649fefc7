//! The pragmas that change layout, linkage and what the optimiser may assume.

use crate::{Attributes, Parser, Visibility, report};
use tabcc_preprocess::Token;
use tabcc_source::{Loc, Name};

#[derive(Clone, Default)]
pub(crate) struct State {
    /// The largest alignment that a member may have.
    pub pack: Option<u32>,
    pushed_packs: Vec<Option<u32>>,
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
    pub(crate) fn pragma(&mut self, token: Token) {
        let line = self.text(token.name).to_owned();
        let words: Vec<&str> = line.split([' ', '(', ')', ',', '=']).filter(|word| !word.is_empty()).collect();
        match words[..] {
            ["pack"] => self.pragmas.pack = None,
            ["pack", "pop", ..] => self.pragmas.pack = self.pragmas.pushed_packs.pop().flatten(),
            ["pack", ref arguments @ ..] => {
                if arguments[0] == "push" {
                    self.pragmas.pushed_packs.push(self.pragmas.pack);
                }
                match arguments[arguments.len() - 1].parse() {
                    Ok(alignment @ (0 | 1 | 2 | 4 | 8 | 16)) => {
                        self.pragmas.pack = Some(alignment).filter(|&alignment| alignment != 0)
                    }
                    Err(_) if arguments == ["push"] => {}
                    _ => {
                        _ = report!(
                            self,
                            Pragmas,
                            token.loc,
                            "the alignment in '#pragma pack' must be 1, 2, 4, 8 or 16"
                        )
                    }
                }
            }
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
