//! Variables: the global ones, and the scopes that targets, `foreach` and `call` lay over them.

use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::rc::Rc;

/// An assignment replaces a variable only if its origin is no earlier in this list.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    Default,
    Environment,
    File,
    EnvironmentOverride,
    CommandLine,
    Override,
    Automatic,
}

impl Origin {
    pub fn name(self) -> &'static str {
        ["default", "environment", "file", "environment override", "command line", "override", "automatic"]
            [self as usize]
    }
}

#[derive(Clone)]
pub struct Variable {
    pub value: Rc<str>,
    /// Whether it is expanded at each use.
    pub is_recursive: bool,
    pub origin: Origin,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Recursive,
    Simple,
    IfUnset,
    Append,
    Shell,
}

#[derive(Clone)]
pub struct Assignment {
    pub name: String,
    pub operator: Operator,
    pub value: String,
    pub origin: Origin,
    pub is_exported: bool,
}

#[derive(Default)]
pub struct Variables {
    globals: FxHashMap<String, Variable>,
    /// The innermost is last. The flag says whether it is exported.
    pub scoped: Vec<(String, Variable, bool)>,
    /// What `export` and `unexport` have said.
    pub exports: BTreeMap<String, bool>,
    pub exports_all: bool,
    /// The recursive variables that are being expanded.
    pub expanding: Vec<String>,
}

impl Variables {
    pub fn get(&self, name: &str) -> Option<&Variable> {
        self.scoped.iter().rfind(|entry| entry.0 == name).map(|entry| &entry.1).or_else(|| self.globals.get(name))
    }

    pub fn define(&mut self, name: &str, value: &str, is_recursive: bool, origin: Origin) {
        if self.globals.get(name).is_none_or(|old| old.origin <= origin) {
            self.globals.insert(name.into(), Variable { value: value.into(), is_recursive, origin });
        }
    }

    pub fn undefine(&mut self, name: &str, origin: Origin) {
        if self.globals.get(name).is_some_and(|old| old.origin <= origin) {
            self.globals.remove(name);
        }
    }

    pub fn bind(&mut self, name: &str, value: &str) {
        self.scoped.push((
            name.into(),
            Variable { value: value.into(), is_recursive: false, origin: Origin::Automatic },
            false,
        ));
    }

    /// Applies a target's own assignment, whose value was already expanded if it is a simple one.
    pub fn apply_scoped(&mut self, assignment: &Assignment) {
        let Assignment { name, value, origin, .. } = assignment;
        let (value, is_recursive) = match (assignment.operator, self.get(name)) {
            (_, Some(old))
                if old.origin > *origin && matches!(old.origin, Origin::CommandLine | Origin::EnvironmentOverride) =>
            {
                return;
            }
            (Operator::IfUnset, Some(_)) => return,
            (Operator::Append, Some(old)) if !old.value.is_empty() => (
                format!(
                    "{} {value}",
                    if old.is_recursive { old.value.to_string() } else { old.value.replace('$', "$$") }
                ),
                true,
            ),
            (operator, _) => (value.clone(), !matches!(operator, Operator::Simple | Operator::Shell)),
        };
        self.scoped.push((
            name.clone(),
            Variable { value: value.into(), is_recursive, origin: *origin },
            assignment.is_exported,
        ));
    }

    /// The names that a recipe's environment has, sorted.
    pub fn exported(&self) -> Vec<String> {
        let is_plain = |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let by_default = |name: &str, origin| {
            is_plain(name) && (origin == Origin::CommandLine || self.exports_all && origin != Origin::Default)
        };
        let globals = self
            .globals
            .iter()
            .filter(|(name, variable)| !self.exports.contains_key(*name) && by_default(name, variable.origin));
        let named =
            self.exports.iter().filter(|(name, exported)| **exported && self.get(name).is_some()).map(|(name, _)| name);
        let scoped = self.scoped.iter().filter(|entry| entry.2).map(|entry| &entry.0);
        let mut names: Vec<String> = globals.map(|(name, _)| name).chain(named).chain(scoped).cloned().collect();
        tabcc_platform::sort_by(&mut names, Ord::cmp);
        names.dedup();
        names
    }
}
