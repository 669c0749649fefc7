//! Finds the pattern rule for a target that has no recipe, following GNU make's manual, section 10.8.

use crate::rules::{PatternRule, Rule};
use crate::session::{Outcome, Recursive, Session};
use crate::words::{self, split_path};
use std::rc::Rc;

/// The most intermediate files between a source and a target.
const MAX_CHAIN: usize = 6;

impl Session {
    /// The rules whose targets fit, each with the folder and the stem, shortest stem first.
    fn candidates<'a>(&self, name: &'a str, in_use: &[Rc<PatternRule>]) -> Vec<(Rc<PatternRule>, &'a str, &'a str)> {
        let mut found = Vec::new();
        let mut has_known_kind = !in_use.is_empty() || self.rules.suffixes.iter().any(|suffix| name.ends_with(suffix));
        for rule in self.rules.patterns.iter().filter(|rule| !in_use.iter().any(|used| Rc::ptr_eq(used, rule))) {
            for pattern in &rule.targets {
                let (folder, file) = if pattern.contains('/') { ("", name) } else { split_path(name) };
                if let Some(stem) = words::stem(pattern, file).filter(|stem| !stem.is_empty() || !folder.is_empty()) {
                    has_known_kind |= pattern != "%";
                    found.extend(rule.rule.recipe.is_some().then(|| (rule.clone(), folder, stem)));
                }
            }
        }
        found.retain(|(rule, ..)| !has_known_kind || rule.is_terminal || rule.targets[0] != "%");
        tabcc_platform::sort_by_key(&mut found, |(_, folder, stem)| folder.len() + stem.len());
        found
    }

    /// Any intermediate files that the rule needs are recorded with their own rules.
    pub fn find_implicit<'a>(
        &'a mut self,
        name: &'a str,
        in_use: &'a [Rc<PatternRule>],
    ) -> Recursive<'a, Option<Rule>> {
        Box::pin(async move {
            let candidates = self.candidates(name, in_use);
            for may_chain in [false, true] {
                'rules: for (pattern, folder, stem) in &candidates {
                    self.charge(256)?;
                    let fill = |names: &[String]| -> Vec<String> {
                        names
                            .iter()
                            .map(|name| {
                                if name.contains('%') {
                                    words::plain_name(&[folder, &*name.replacen('%', stem, 1)].concat()).into()
                                } else {
                                    name.clone()
                                }
                            })
                            .collect()
                    };
                    let mut rule = Rule {
                        prerequisites: fill(&pattern.rule.prerequisites),
                        order_only: fill(&pattern.rule.order_only),
                        postponed: pattern.rule.postponed.replace('%', stem),
                        recipe: pattern.rule.recipe.clone(),
                        stem: Some([*folder, stem].concat()),
                        siblings: fill(&pattern.targets),
                    };
                    self.expand_postponed(name, &mut rule).await?;
                    let mut intermediates = Vec::new();
                    for needed in rule.prerequisites.iter().chain(&rule.order_only) {
                        if !pattern.is_terminal && self.rules.mentioned.contains(needed)
                            || self.locate(needed).await?.1.is_some()
                        {
                            continue;
                        } else if !may_chain || pattern.is_terminal || in_use.len() >= MAX_CHAIN {
                            continue 'rules;
                        }
                        let Some(found) =
                            self.find_implicit(needed, &[in_use, std::slice::from_ref(pattern)].concat()).await?
                        else {
                            continue 'rules;
                        };
                        intermediates.push((needed.clone(), found));
                    }
                    self.progress.intermediates.extend(intermediates);
                    return Ok(Some(rule));
                }
            }
            Ok(None)
        })
    }

    pub async fn expand_postponed(&mut self, name: &str, rule: &mut Rule) -> Outcome {
        if !rule.postponed.is_empty() {
            let outer = self.variables.scoped.len();
            self.variables.bind("@", name);
            self.variables.bind("*", rule.stem.as_deref().unwrap_or(""));
            let text = self.expand(&std::mem::take(&mut rule.postponed)).await?;
            self.variables.scoped.truncate(outer);
            rule.merge(self.prerequisites(&text).await);
        }
        Ok(())
    }

    /// Where a file is, by `vpath` and `VPATH` if it is not here, and when it changed.
    pub async fn locate(&mut self, name: &str) -> Outcome<(String, Option<u64>)> {
        let time = self.host.modified(name).await;
        if time.is_none() && !name.starts_with('/') {
            let general =
                if self.variables.get("VPATH").is_some() { self.value_of("VPATH").await? } else { String::new() };
            let specific = self
                .rules
                .search_paths
                .iter()
                .filter(|path| words::stem(&path.0, name).is_some())
                .map(|path| path.1.as_str());
            for folder in specific.chain(general.split([':', ' '])).filter(|folder| !folder.is_empty()) {
                let path = format!("{}/{name}", folder.trim_end_matches('/'));
                if let Some(time) = self.host.modified(&path).await {
                    return Ok((path, Some(time)));
                }
            }
        }
        Ok((name.into(), time))
    }
}
