//! Decides which warnings are shown, from `-W` options and `#pragma GCC diagnostic`.
//! As in gcc, an option that names a warning beats one that names its group, whatever their order.

use crate::problem::{COUNT, Class};
use crate::{Loc, Problem, SourceMap};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Ignored,
    Warning,
    Error,
}

/// The warnings that an option turns on beside the one of its own name.
const GROUPS: &[(&str, &[Problem])] = {
    use Problem::*;
    &[
        (
            "unused",
            &[UnusedVariable, UnusedButSetVariable, UnusedFunction, UnusedLabel, UnusedValue, UnusedLocalTypedefs],
        ),
        ("conversion", &[SignConversion, FloatConversion]),
        ("implicit", &[ImplicitInt, ImplicitFunctionDeclaration]),
        ("format", &[FormatExtraArgs, FormatZeroLength, FormatOverflow, Nonnull]),
        ("format=2", &[FormatSecurity, FormatNonliteral]),
        ("uninitialized", &[MaybeUninitialized]),
        ("parentheses", &[DanglingElse]),
        ("pedantic", &[PointerArith, PointerSign, Main]),
        ("address", &[StringCompare]),
        ("return-type", &[ReturnMismatch]),
        ("comments", &[Comment]),
    ]
};

/// Options of gcc and clang for checks that are not made here. They are accepted, so that Makefiles work.
const UNCHECKED: &str = "aggregate-return alloc-zero alloca array-parameter bad-function-cast c++-compat cast-align \
    cast-function-type clobbered dangling-pointer date-time disabled-optimization documentation duplicated-branches \
    duplicated-cond everything format-signedness format-truncation format-y2k frame-larger-than init-self inline \
    jump-misses-init long-long missing-format-attribute missing-include-dirs missing-noreturn \
    missing-variable-declarations nested-externs newline-eof null-dereference overlength-strings packed padded \
    redundant-decls restrict shift-overflow shorten-64-to-32 stack-protector stack-usage strict-aliasing \
    strict-overflow stringop-truncation system-headers trampolines unreachable-code unused-const-variable \
    unused-macros variadic-macros vla-parameter";

type Overrides = [Option<Level>; COUNT];

#[derive(Clone, PartialEq)]
pub struct Warnings {
    /// `-w`.
    pub silent: bool,
    /// `-fpermissive`, or C89: what later standards forbid is only a warning.
    pub permissive: bool,
    /// `-fmax-errors=`.
    pub max_errors: Option<usize>,
    all_are_errors: bool,
    by_name: [Option<bool>; COUNT],
    by_group: [bool; COUNT],
    is_error: [Option<bool>; COUNT],
    in_pragma: [bool; COUNT],
    /// What the pragmas have set from each location on, in reading order.
    history: Vec<(Vec<u32>, Overrides)>,
    pushed: Vec<Overrides>,
}

impl Default for Warnings {
    fn default() -> Self {
        Warnings {
            silent: false,
            permissive: false,
            max_errors: None,
            all_are_errors: false,
            by_name: [None; COUNT],
            by_group: std::array::from_fn(|n| {
                !matches!(Problem::ALL[n].class(), Class::All | Class::Extra | Class::Off)
            }),
            is_error: [None; COUNT],
            in_pragma: [false; COUNT],
            history: Vec::new(),
            pushed: Vec::new(),
        }
    }
}

/// The warnings that an option names, and those in its group.
fn members(option: &str) -> Option<(Vec<Problem>, Vec<Problem>)> {
    let name = option.split('=').next().unwrap_or(option);
    let own: Vec<Problem> =
        Problem::ALL.iter().copied().filter(|problem| problem.name() == name && !problem.is_error()).collect();
    let class = [("all", Class::All), ("extra", Class::Extra)].into_iter().find(|entry| entry.0 == name);
    let mut group: Vec<Problem> =
        Problem::ALL.iter().copied().filter(|problem| class.is_some_and(|entry| entry.1 == problem.class())).collect();
    group.extend(GROUPS.iter().filter(|entry| entry.0 == name || entry.0 == option).flat_map(|entry| entry.1));
    (!own.is_empty() || !group.is_empty() || UNCHECKED.split(' ').any(|known| known == name)).then_some((own, group))
}

impl Warnings {
    /// Applies `-w`, `-W…`, `-pedantic` or `-pedantic-errors`, as typed. False if it names no known warning;
    /// as in gcc, an unknown `-Wno-…` is accepted.
    pub fn apply(&mut self, option: &str) -> bool {
        match option {
            "-w" => self.silent = true,
            "-W" => return self.apply("-Wextra"),
            "-pedantic" => return self.apply("-Wpedantic"),
            "-pedantic-errors" => return self.apply("-Werror=pedantic") && self.apply("-Werror=extension"),
            "-Werror-implicit-function-declaration" => return self.apply("-Werror=implicit-function-declaration"),
            "-Werror" | "-Wno-error" => self.all_are_errors = option == "-Werror",
            "-Wfatal-errors" => self.max_errors = Some(1),
            _ => return option.strip_prefix("-W").is_some_and(|name| self.apply_named(name)),
        }
        true
    }

    /// C89 allows implicit declarations, so only `-Wall` remarks on them.
    pub fn allow_c89(&mut self) {
        self.permissive = true;
        for problem in [Problem::ImplicitInt, Problem::ImplicitFunctionDeclaration] {
            self.by_group[problem as usize] = self.by_group[Problem::Parentheses as usize];
        }
    }

    fn apply_named(&mut self, option: &str) -> bool {
        let (negated, option) = option.strip_prefix("no-").map_or((false, option), |rest| (true, rest));
        let (about_errors, option) = option.strip_prefix("error=").map_or((false, option), |rest| (true, rest));
        let Some((own, group)) = members(option) else { return negated };
        if about_errors {
            own.iter().chain(&group).for_each(|&problem| self.is_error[problem as usize] = Some(!negated));
            if negated {
                return true;
            }
        }
        let on = !negated && !option.ends_with("=0");
        own.iter().for_each(|&problem| self.by_name[problem as usize] = Some(on));
        group.iter().for_each(|&problem| self.by_group[problem as usize] = on);
        let unused_parameters =
            self.by_group[Problem::UnusedVariable as usize] && self.by_group[Problem::SignCompare as usize];
        self.by_group[Problem::UnusedParameter as usize] = unused_parameters;
        self.by_group[Problem::UnusedButSetParameter as usize] = unused_parameters;
        true
    }

    #[inline]
    fn is_on(&self, problem: Problem) -> bool {
        self.by_name[problem as usize].unwrap_or(self.by_group[problem as usize])
    }

    /// Whether a warning could be shown anywhere.
    #[inline]
    pub fn is_possible(&self, problem: Problem) -> bool {
        (self.is_on(problem) || self.in_pragma[problem as usize]) && (!self.silent || self.is_error_by_default(problem))
    }

    pub(crate) fn is_error_by_default(&self, problem: Problem) -> bool {
        problem.is_error() || (problem.is_permissive() && !self.permissive)
    }

    pub(crate) fn level_at(&self, problem: Problem, loc: Loc, map: &SourceMap) -> Level {
        let by_pragma = self.in_pragma[problem as usize].then(|| {
            let key = map.reading_order(loc);
            self.history[..self.history.partition_point(|entry| entry.0 <= key)].last()?.1[problem as usize]
        });
        let is_error =
            self.is_error[problem as usize].unwrap_or(self.all_are_errors || self.is_error_by_default(problem));
        let by_option = match (self.is_on(problem), is_error) {
            (false, _) => Level::Ignored,
            (true, false) => Level::Warning,
            (true, true) => Level::Error,
        };
        let level = by_pragma.flatten().unwrap_or(by_option);
        let survives_silence = level == Level::Error && self.is_error_by_default(problem);
        if self.silent && !survives_silence { Level::Ignored } else { level }
    }

    fn overrides(&self) -> Overrides {
        self.history.last().map_or([None; COUNT], |entry| entry.1)
    }

    pub fn push(&mut self) {
        self.pushed.push(self.overrides());
    }

    pub fn pop(&mut self, loc: Loc, map: &SourceMap) {
        let overrides = self.pushed.pop().unwrap_or([None; COUNT]);
        self.history.push((map.reading_order(loc), overrides));
    }

    /// Sets the level of the warning `-Wname` from `loc` on.
    pub fn set_from(&mut self, loc: Loc, option: &str, level: Level, map: &SourceMap) {
        let Some((own, group)) = option.strip_prefix("-W").and_then(members) else { return };
        let mut overrides = self.overrides();
        for &problem in own.iter().chain(&group) {
            overrides[problem as usize] = Some(level);
            self.in_pragma[problem as usize] = true;
        }
        self.history.push((map.reading_order(loc), overrides));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn level(options: &str, problem: Problem) -> Level {
        let mut warnings = Warnings::default();
        assert!(options.split_whitespace().all(|option| warnings.apply(option)));
        warnings.level_at(problem, Loc::NONE, &SourceMap::default())
    }

    #[test]
    fn names_beat_groups() {
        assert_eq!(level("", Problem::UnusedVariable), Level::Ignored);
        assert_eq!(level("-Wno-unused-variable -Wall", Problem::UnusedVariable), Level::Ignored);
        assert_eq!(level("-Wall -Werror -Wno-error=unused", Problem::UnusedVariable), Level::Warning);
        assert_eq!(level("-Wextra", Problem::UnusedParameter), Level::Ignored);
        assert_eq!(level("-Wextra -Wall", Problem::UnusedParameter), Level::Warning);
        assert_eq!(level("-Werror=shadow", Problem::Shadow), Level::Error);
        assert_eq!(level("-w", Problem::IntConversion), Level::Error);
    }
}
