//! What the makefiles say about targets and patterns.

use crate::builtin;
use crate::session::Place;
use crate::variables::Assignment;
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// Lines that are not yet expanded.
pub type Recipe = Rc<[(Place, String)]>;

#[derive(Clone, Default)]
pub struct Rule {
    pub prerequisites: Vec<String>,
    /// Those after `|`, which must exist but never make the target stale.
    pub order_only: Vec<String>,
    /// Prerequisites that `.SECONDEXPANSION` leaves until the target is being made.
    pub postponed: String,
    pub recipe: Option<Recipe>,
    pub stem: Option<String>,
    /// The other targets that the recipe makes.
    pub siblings: Vec<String>,
}

impl Rule {
    /// Adds another rule for the same target. The prerequisites of the one with the recipe come first.
    pub fn merge(&mut self, mut other: Rule) {
        if other.recipe.is_some() {
            std::mem::swap(self, &mut other);
        }
        self.prerequisites.append(&mut other.prerequisites);
        self.order_only.append(&mut other.order_only);
        self.postponed.extend([if other.postponed.is_empty() { "" } else { " " }, &other.postponed]);
        self.stem = self.stem.take().or(other.stem);
    }
}

pub struct Target {
    /// One, unless they were written with `::`.
    pub rules: Vec<Rule>,
    pub has_double_colon: bool,
}

pub struct PatternRule {
    pub targets: Vec<String>,
    pub rule: Rule,
    /// Written with `::`: its prerequisites must already exist.
    pub is_terminal: bool,
}

#[derive(Default)]
pub struct Rules {
    pub targets: FxHashMap<String, Target>,
    /// Every name that is a target or a prerequisite.
    pub mentioned: FxHashSet<String>,
    pub patterns: Vec<Rc<PatternRule>>,
    pub target_variables: FxHashMap<String, Vec<Assignment>>,
    pub pattern_variables: Vec<(String, Assignment)>,
    pub suffixes: Vec<String>,
    /// From `vpath`: a pattern and a folder.
    pub search_paths: Vec<(String, String)>,
}

impl Rules {
    /// The prerequisites of a special target such as `.PHONY`, if it is given.
    pub fn special(&self, name: &str) -> Option<&[String]> {
        self.targets.get(name).map(|target| &target.rules[0].prerequisites[..])
    }

    /// Only `.PRECIOUS` takes patterns. `.PHONY: test-%` names one odd file, and leaves the pattern rule to work.
    pub fn lists(&self, special: &str, name: &str) -> bool {
        let fits =
            |listed: &String| listed == name || special == ".PRECIOUS" && crate::words::stem(listed, name).is_some();
        self.special(special).is_some_and(|names| names.iter().any(fits))
    }

    /// The same, for the special targets that mean every name when they list none.
    pub fn covers(&self, special: &str, name: &str) -> bool {
        self.special(special).is_some_and(<[String]>::is_empty) || self.lists(special, name)
    }

    /// Gives a target or a pattern an assignment. Longer patterns are applied later, so the most particular one wins.
    pub fn add_variable(&mut self, target: String, assignment: Assignment) {
        if target.contains('%') {
            let position = self.pattern_variables.partition_point(|earlier| earlier.0.len() <= target.len());
            self.pattern_variables.insert(position, (target, assignment));
        } else {
            self.target_variables.entry(target).or_default().push(assignment);
        }
    }

    /// A later rule replaces an earlier one of the same shape if `replaces`, and otherwise gives way to it.
    pub fn add_pattern(&mut self, new: PatternRule, replaces: bool) {
        let is_same =
            |old: &Rc<PatternRule>| old.targets == new.targets && old.rule.prerequisites == new.rule.prerequisites;
        match self.patterns.iter().position(is_same) {
            Some(_) if !replaces => return,
            Some(position) => drop(self.patterns.remove(position)),
            None => {}
        }
        self.patterns.push(Rc::new(new));
    }

    /// Turns rules such as `.c.o:` into pattern rules, after those that were written as patterns.
    pub fn convert_suffix_rules(&mut self, with_builtin: bool) {
        let suffixes = self.suffixes.clone();
        for from in &suffixes {
            for to in [""].into_iter().chain(suffixes.iter().map(String::as_str)) {
                let name = [from, to].concat();
                let written = self.targets.get(&name).and_then(|target| target.rules[0].recipe.clone());
                let builtin = builtin::RULES.iter().find(|rule| with_builtin && rule.0 == name);
                if let Some(recipe) = written.or(builtin.map(|rule| [(Place::default(), rule.1.into())].into())) {
                    let rule =
                        Rule { prerequisites: vec![format!("%{from}")], recipe: Some(recipe), ..Rule::default() };
                    self.add_pattern(PatternRule { targets: vec![format!("%{to}")], rule, is_terminal: false }, false);
                }
            }
        }
    }
}
