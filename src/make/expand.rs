//! Replaces references to variables and calls of functions with their values.

use crate::functions::FUNCTIONS;
use crate::session::{Outcome, Recursive, Session};
use crate::words::{self, reference_length, split_arguments};

/// The most text that all expansions together may give.
const MAX_EXPANDED: usize = 256 << 20;

impl Session {
    pub fn expand<'a>(&'a mut self, mut text: &'a str) -> Recursive<'a, String> {
        Box::pin(async move {
            self.descend()?;
            let mut out = String::new();
            while let Some(dollar) = text.find('$') {
                let Some(length) = reference_length(&text[dollar..]) else {
                    return self.stop("unterminated variable reference");
                };
                let reference = &text[dollar + 1..dollar + length];
                let value = match reference {
                    "$" | "" => "$".into(),
                    _ if reference.starts_with(['(', '{']) => self.reference(reference).await?,
                    _ => self.value_of(reference).await?,
                };
                self.charge(value.len() + 64)?;
                out.extend([&text[..dollar], &value]);
                text = &text[dollar + length..];
            }
            self.ascend();
            Ok(out + text)
        })
    }

    pub fn charge(&mut self, bytes: usize) -> Outcome {
        self.expanded = self.expanded.saturating_add(bytes);
        if self.expanded > MAX_EXPANDED {
            self.stop(&format!("variables expand to more than {} MiB of text", MAX_EXPANDED >> 20))
        } else {
            Ok(())
        }
    }

    /// What follows the `$`, with its brackets.
    async fn reference(&mut self, bracketed: &str) -> Outcome<String> {
        let (inside, brackets) =
            (&bracketed[1..bracketed.len() - 1], if bracketed.starts_with('(') { *b"()" } else { *b"{}" });
        if let Some((name, arguments)) = inside.split_once([' ', '\t', '\n'])
            && let Some(&(_, least, most)) = FUNCTIONS.iter().find(|function| function.0 == name)
        {
            let arguments = split_arguments(arguments.trim_start(), brackets, most.into());
            if arguments.len() < least.into() {
                return self
                    .stop(&format!("insufficient number of arguments ({}) to function '{name}'", arguments.len()));
            }
            return self.function(name, &arguments).await;
        }
        let inside = self.expand(inside).await?;
        let substitution = inside.split_once(':').and_then(|(name, rest)| Some((name, rest.split_once('=')?)));
        let value = self.value_of(substitution.map_or(&inside, |(name, _)| name)).await?;
        Ok(match substitution {
            None => value,
            Some((_, (from, to))) if from.contains('%') => words::substitute(from, to, &value),
            Some((_, (from, to))) => words::substitute(&format!("%{from}"), &format!("%{to}"), &value),
        })
    }

    pub async fn value_of(&mut self, name: &str) -> Outcome<String> {
        // `$(@D)` and `$(@F)` are the folders and the files of an automatic variable.
        let (name, part) = if let [b'@' | b'<' | b'^' | b'+' | b'?' | b'*', b'D' | b'F'] = name.as_bytes() {
            name.split_at(1)
        } else {
            (name, "")
        };
        let Some(variable) = self.variables.get(name).cloned() else {
            if self.options.has('u') && name.len() > 1 {
                self.warn(&format!("warning: undefined variable '{name}'"));
            }
            return Ok(String::new());
        };
        if !part.is_empty() {
            let paths = variable.value.split_ascii_whitespace().map(words::split_path);
            return Ok(words::join(
                paths.map(|(folder, file)| if part == "F" { file } else { folder.strip_suffix('/').unwrap_or(".") }),
            ));
        } else if !variable.is_recursive {
            return Ok(variable.value.to_string());
        } else if self.variables.expanding.iter().any(|outer| outer == name) {
            return self.stop(&format!("Recursive variable '{name}' references itself (eventually)"));
        }
        self.variables.expanding.push(name.into());
        let value = self.expand(&variable.value).await;
        self.variables.expanding.pop();
        value
    }

    /// The existing files that a pattern names, sorted.
    pub async fn glob(&self, pattern: &str) -> Vec<String> {
        let mut paths = vec![String::new()];
        for part in pattern.split_inclusive('/') {
            let (name, slash) = part.split_at(part.trim_end_matches('/').len());
            let mut longer = Vec::new();
            for path in &paths {
                let mut names = if words::has_wildcard(name) {
                    self.host.list(&format!("{path}.")).await
                } else {
                    vec![name.into()]
                };
                names.retain(|entry| {
                    entry == name
                        || words::matches_wildcard(name, entry) && (name.starts_with('.') || !entry.starts_with('.'))
                });
                for path in names.iter().map(|entry| [path, entry, slash].concat()) {
                    longer.extend(self.host.modified(&path).await.map(|_| path));
                }
            }
            paths = longer;
        }
        paths
    }

    /// File names with their wildcards expanded. One that matches nothing stays as it is.
    pub async fn files_in(&self, text: &str) -> Vec<String> {
        let mut names = Vec::new();
        for name in words::file_names(text) {
            let found = if words::has_wildcard(&name) { self.glob(&name).await } else { Vec::new() };
            names.extend(if found.is_empty() { vec![name] } else { found });
        }
        names
    }
}
