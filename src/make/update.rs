//! Brings targets up to date: prerequisites first, then the recipe if the target is missing or older than they are.

use crate::recipe::Job;
use crate::rules::Rule;
use crate::session::{Outcome, Place, Recursive, Session, Stop};
use crate::words;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// Newer than any file.
const NEW: u64 = u64::MAX;

/// A target that is up to date: where it is, and when it changed.
#[derive(Clone)]
pub struct Made {
    path: String,
    time: u64,
    has_recipe: bool,
}

#[derive(Clone)]
enum State {
    Started,
    Made(Made),
    Failed,
}

#[derive(Default)]
pub struct Progress {
    states: FxHashMap<String, State>,
    /// Files that only a chain of pattern rules mentions, and those of them that were made.
    pub intermediates: FxHashMap<String, Rule>,
    created: Vec<String>,
    pub commands_started: u32,
    /// While makefiles are remade, recipes really run, and a missing rule is no error.
    pub is_remaking_makefiles: bool,
}

impl Session {
    /// Gives whether any changed.
    pub async fn remake_makefiles(&mut self) -> Outcome<bool> {
        self.progress.is_remaking_makefiles = true;
        let (mut has_changed, makefiles) = (false, std::mem::take(&mut self.makefiles));
        for makefile in makefiles.iter().rev().filter(|makefile| makefile.name != "-") {
            let before = self.host.modified(&makefile.name).await;
            self.update(&makefile.name, None).await?;
            has_changed |=
                self.host.modified(&makefile.name).await != before && !self.rules.lists(".PHONY", &makefile.name);
        }
        self.progress.is_remaking_makefiles = false;
        self.progress.states.retain(|_, state| matches!(state, State::Made(_)) && !self.options.has('B'));
        for makefile in makefiles.iter().filter(|makefile| !makefile.is_optional && !has_changed) {
            if let Some((place, reason)) = &makefile.failure {
                self.host.complain(&format!("{}: {}: {reason}", place.text(&self.name), makefile.name));
                return self.stop(&format!("No rule to make target '{}'", makefile.name));
            }
        }
        Ok(has_changed)
    }

    pub async fn make_goals(&mut self, goals: &[String]) -> Outcome<u8> {
        let (mut status, at_first) = (0, self.progress.commands_started);
        self.rules.mentioned.extend(goals.iter().cloned());
        for goal in goals {
            let before = self.progress.commands_started;
            match self.update(goal, None).await? {
                None => {
                    self.host.complain(&format!("{}: Target '{goal}' not remade because of errors.", self.name));
                    status = 2;
                }
                Some(_) if self.progress.commands_started != before || self.is_silent("") || self.options.has('q') => {}
                Some(made) if made.has_recipe && !self.rules.lists(".PHONY", goal) => {
                    self.host.print(&format!("{}: '{}' is up to date.", self.name, made.path));
                }
                Some(_) => self.host.print(&format!("{}: Nothing to be done for '{goal}'.", self.name)),
            }
        }
        Ok(status.max((self.options.has('q') && self.progress.commands_started != at_first) as u8))
    }

    pub async fn remove_intermediates(&mut self) {
        let mut names = std::mem::take(&mut self.progress.created);
        names.retain(|name| !self.rules.lists(".PRECIOUS", name) && !self.rules.covers(".SECONDARY", name));
        if !names.is_empty() && !self.is_silent("") && !self.options.has('q') {
            self.host.print(&format!("rm {}", names.join(" ")));
        }
        for name in names.iter().filter(|_| !self.options.has('n') && !self.options.has('q')) {
            self.host.remove(name).await;
        }
    }

    /// Gives nothing if it failed and make should keep going.
    fn update<'a>(&'a mut self, name: &'a str, needed_by: Option<&'a str>) -> Recursive<'a, Option<Made>> {
        Box::pin(async move {
            match self.progress.states.get(name) {
                Some(State::Made(made)) => return Ok(Some(made.clone())),
                Some(_) => return Ok(None),
                None => {}
            }
            self.descend()?;
            self.progress.states.insert(name.into(), State::Started);
            let outer = self.variables.scoped.len();
            let by_pattern = self
                .rules
                .pattern_variables
                .iter()
                .filter(|entry| words::stem(&entry.0, name).is_some())
                .map(|entry| &entry.1);
            for assignment in by_pattern.chain(self.rules.target_variables.get(name).into_iter().flatten()) {
                self.variables.apply_scoped(assignment);
            }
            let made = self.consider(name, needed_by).await?;
            self.variables.scoped.truncate(outer);
            self.progress.states.insert(name.into(), made.clone().map_or(State::Failed, State::Made));
            self.ascend();
            let may_go_on = made.is_some() || self.options.has('k') || self.progress.is_remaking_makefiles;
            if may_go_on { Ok(made) } else { Err(Stop) }
        })
    }

    /// A target's rules, with a pattern rule's recipe where it has none of its own.
    async fn rules_for(&mut self, name: &str, is_phony: bool) -> Outcome<Vec<Rule>> {
        let mut rules = self.rules.targets.get(name).map(|target| target.rules.clone()).unwrap_or_default();
        for rule in &mut rules {
            self.expand_postponed(name, rule).await?;
        }
        if !is_phony && rules.iter().all(|rule| rule.recipe.is_none()) {
            let chained = self.progress.intermediates.get(name).cloned();
            let implicit = if chained.is_some() { chained } else { self.find_implicit(name, &[]).await? };
            let fallback =
                self.rules.targets.get(".DEFAULT").filter(|_| rules.is_empty()).map(|target| target.rules[0].clone());
            match (implicit.or(fallback), rules.first_mut()) {
                (Some(implicit), Some(explicit)) => explicit.merge(implicit),
                (implicit, _) => rules.extend(implicit),
            }
        }
        Ok(rules)
    }

    async fn consider(&mut self, name: &str, needed_by: Option<&str>) -> Outcome<Option<Made>> {
        let is_phony = self.rules.lists(".PHONY", name);
        let (path, time) = if is_phony { (name.into(), None) } else { self.locate(name).await? };
        let rules = self.rules_for(name, is_phony).await?;
        if rules.is_empty() && time.is_none() && !is_phony && !name.starts_with("-l") {
            if !self.progress.is_remaking_makefiles {
                let reason = needed_by.map(|parent| format!(", needed by '{parent}'")).unwrap_or_default();
                let end = if self.options.has('k') { "" } else { "  Stop." };
                self.host.complain(&format!("{}: *** No rule to make target '{name}'{reason}.{end}", self.name));
            }
            return Ok(None);
        }
        let has_double_colon = self.rules.targets.get(name).is_some_and(|target| target.has_double_colon);
        let unbuilt = if rules.is_empty() && !is_phony { 0 } else { NEW };
        let mut made =
            Made { path, time: time.unwrap_or(unbuilt), has_recipe: rules.iter().any(|rule| rule.recipe.is_some()) };
        for rule in &rules {
            let is_forced = !self.progress.is_remaking_makefiles
                && (self.options.has('B') || has_double_colon && rule.prerequisites.is_empty());
            let Some((job, is_stale)) = self.prepare(name, rule, time.filter(|_| !is_forced)).await? else {
                return Ok(None);
            };
            let Some(recipe) = rule.recipe.as_ref().filter(|_| is_stale) else { continue };
            let succeeded = self.run_recipe(&job, recipe).await?;
            self.place = Place::default();
            let now = self.host.modified(name).await;
            if !succeeded {
                if now != time
                    && !is_phony
                    && self.rules.special(".DELETE_ON_ERROR").is_some()
                    && !self.rules.lists(".PRECIOUS", name)
                {
                    self.host.complain(&format!("{}: *** Deleting file '{name}'", self.name));
                    self.host.remove(name).await;
                }
                return Ok(None);
            }
            (made.path, made.time) = (name.into(), now.filter(|_| !is_phony && !self.is_pretending()).unwrap_or(NEW));
            for sibling in rule.siblings.iter().filter(|sibling| *sibling != name) {
                self.progress
                    .states
                    .insert(sibling.clone(), State::Made(Made { path: sibling.clone(), ..made.clone() }));
            }
            if time.is_none() && self.is_intermediate(name) {
                self.progress.created.push(name.into());
            }
        }
        Ok(Some(made))
    }

    fn is_intermediate(&self, name: &str) -> bool {
        self.progress.intermediates.contains_key(name)
            || self.rules.lists(".INTERMEDIATE", name)
            || self.rules.lists(".SECONDARY", name)
    }

    /// Whether a missing intermediate file need not be made, because its sources are no newer than `time`.
    fn can_skip<'a>(&'a mut self, name: &'a str, time: u64) -> Recursive<'a, bool> {
        Box::pin(async move {
            if !self.is_intermediate(name)
                || self.progress.states.contains_key(name)
                || self.locate(name).await?.1.is_some()
            {
                return Ok(false);
            }
            self.descend()?;
            let mut is_old = true;
            for source in self.rules_for(name, false).await?.into_iter().flat_map(|rule| rule.prerequisites) {
                is_old &= self.can_skip(&source, time).await?
                    || self.update(&source, Some(name)).await?.is_some_and(|made| made.time <= time);
            }
            self.ascend();
            Ok(is_old)
        })
    }

    /// Updates a rule's prerequisites. Gives the recipe's job and whether it must run, unless one of them failed.
    async fn prepare(&mut self, name: &str, rule: &Rule, time: Option<u64>) -> Outcome<Option<(Job, bool)>> {
        let by_suffix =
            || self.rules.suffixes.iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or("").to_string();
        let mut job = Job { target: name.into(), stem: rule.stem.clone().unwrap_or_else(by_suffix), ..Job::default() };
        let default = self.rules.targets.get(".DEFAULT").and_then(|target| target.rules[0].recipe.as_ref());
        job.is_default = default.zip(rule.recipe.as_ref()).is_some_and(|(default, own)| Rc::ptr_eq(default, own));
        let (mut has_failed, mut skipped) = (false, Vec::new());
        for (index, needed) in rule.prerequisites.iter().chain(&rule.order_only).enumerate() {
            if matches!(self.progress.states.get(needed), Some(State::Started)) {
                self.host.complain(&format!("{}: Circular {name} <- {needed} dependency dropped.", self.name));
                continue;
            }
            let made = match time {
                Some(time) if self.can_skip(needed, time).await? => {
                    skipped.push(needed);
                    Some(Made { path: needed.clone(), time, has_recipe: true })
                }
                _ => self.update(needed, Some(name)).await?,
            };
            match made {
                None => has_failed = true,
                Some(_) if index >= rule.prerequisites.len() && rule.prerequisites.contains(needed) => {}
                Some(made) if index >= rule.prerequisites.len() => job.order_only.push(made.path),
                Some(made) => {
                    job.newer.extend(time.is_none_or(|time| made.time > time).then(|| made.path.clone()));
                    job.prerequisites.push(made.path);
                }
            }
        }
        let is_stale = time.is_none() || !job.newer.is_empty();
        for needed in skipped.into_iter().filter(|_| is_stale) {
            has_failed |= self.update(needed, Some(name)).await?.is_none();
        }
        Ok((!has_failed).then_some((job, is_stale)))
    }
}
