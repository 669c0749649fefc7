//! The built-in functions.

use crate::session::{Outcome, Session};
use crate::variables::Origin;
use crate::words::{self, join, split_extension, split_path};
use tabcc_platform::normalize_path;

/// Each with the least and the most arguments that it takes.
pub const FUNCTIONS: [(&str, u8, u8); 36] = [
    ("subst", 3, 3),
    ("patsubst", 3, 3),
    ("strip", 1, 1),
    ("findstring", 2, 2),
    ("filter", 2, 2),
    ("filter-out", 2, 2),
    ("sort", 1, 1),
    ("word", 2, 2),
    ("wordlist", 3, 3),
    ("words", 1, 1),
    ("firstword", 1, 1),
    ("lastword", 1, 1),
    ("dir", 1, 1),
    ("notdir", 1, 1),
    ("suffix", 1, 1),
    ("basename", 1, 1),
    ("addsuffix", 2, 2),
    ("addprefix", 2, 2),
    ("join", 2, 2),
    ("wildcard", 1, 1),
    ("realpath", 1, 1),
    ("abspath", 1, 1),
    ("if", 2, 3),
    ("or", 1, 255),
    ("and", 1, 255),
    ("foreach", 3, 3),
    ("call", 1, 255),
    ("value", 1, 1),
    ("eval", 1, 1),
    ("origin", 1, 1),
    ("flavor", 1, 1),
    ("shell", 1, 1),
    ("error", 1, 1),
    ("warning", 1, 1),
    ("info", 1, 1),
    ("file", 1, 2),
];

impl Session {
    /// The arguments are not yet expanded.
    pub async fn function(&mut self, name: &str, arguments: &[&str]) -> Outcome<String> {
        let mut values = Vec::new();
        for argument in &arguments[..if name == "foreach" {
            2
        } else if name == "if" {
            1
        } else {
            arguments.len()
        }] {
            let value =
                self.expand(if matches!(name, "if" | "or" | "and") { argument.trim() } else { argument }).await?;
            if name == "or" && !value.is_empty() || name == "and" && value.is_empty() {
                return Ok(value);
            }
            values.push(value);
        }
        let (first, mut results) = (values[0].as_str(), Vec::new());
        match name {
            "or" | "and" => return Ok(values.pop().unwrap_or_default()),
            "if" => return self.expand(arguments.get(1 + first.is_empty() as usize).unwrap_or(&"")).await,
            "foreach" => {
                for word in values[1].split_ascii_whitespace() {
                    self.variables.bind(first.trim(), word);
                    results.push(self.expand(arguments[2]).await?);
                    self.variables.scoped.pop();
                }
            }
            "call" => return self.call(&values).await,
            "eval" => self.evaluate(first, false).await?,
            "shell" => return self.shell_output(first).await,
            "wildcard" | "realpath" => {
                for word in first.replace("\\ ", "\0").split_ascii_whitespace().map(|word| word.replace('\0', " ")) {
                    if name == "wildcard" {
                        results.extend(self.glob(&word).await)
                    } else {
                        results.extend(self.host.canonical(&word).await)
                    }
                }
            }
            _ => return self.plain_function(name, &values),
        }
        Ok(results.join(" "))
    }

    async fn call(&mut self, values: &[String]) -> Outcome<String> {
        let name = values[0].trim();
        if let Some(&(_, least, _)) =
            FUNCTIONS.iter().find(|function| function.0 == name && values.len() > function.1.into())
        {
            let escaped: Vec<String> =
                values[1..].iter().take(least.max(3).into()).map(|value| value.replace('$', "$$")).collect();
            return self.expand(&format!("$({name} {})", escaped.join(","))).await;
        }
        let Some(variable) = self.variables.get(name).cloned() else { return Ok(String::new()) };
        let outer = self.variables.scoped.len();
        // The arguments of an outer call must not show through.
        for index in 0.. {
            let number = index.to_string();
            if index >= values.len()
                && self.variables.get(&number).is_none_or(|variable| variable.origin != Origin::Automatic)
            {
                break;
            }
            self.variables.bind(&number, values.get(index).map_or("", String::as_str));
        }
        let value =
            if variable.is_recursive { self.expand(&variable.value).await } else { Ok(variable.value.to_string()) };
        self.variables.scoped.truncate(outer);
        value
    }

    fn position(&self, text: &str, function: &str) -> Outcome<usize> {
        text.trim().parse().or_else(|_| self.stop(&format!("non-numeric argument to '{function}' function: '{text}'")))
    }

    /// The functions that need nothing from the host.
    fn plain_function(&mut self, name: &str, values: &[String]) -> Outcome<String> {
        let (first, last) = (values[0].as_str(), values[values.len() - 1].as_str());
        let mut list: Vec<&str> = last.split_ascii_whitespace().collect();
        if matches!(name, "subst" | "patsubst" | "addprefix" | "addsuffix") {
            let count = if name == "subst" { last.matches(first).count() } else { list.len() };
            self.charge(count.saturating_mul(values[values.len() - 2].len()))?;
        }
        let each = |change: &dyn Fn(&str) -> String| join(list.iter().map(|word| change(word)));
        let variable = self.variables.get(first.trim());
        Ok(match name {
            "subst" if first.is_empty() => [last, &values[1]].concat(),
            "subst" => last.replace(first, &values[1]),
            "patsubst" => words::substitute(first, &values[1], last),
            "strip" => list.join(" "),
            "findstring" => if last.contains(first) { first } else { "" }.into(),
            "filter" | "filter-out" => {
                list.retain(|word| {
                    first.split_ascii_whitespace().any(|pattern| words::stem(pattern, word).is_some())
                        == (name == "filter")
                });
                list.join(" ")
            }
            "sort" => {
                tabcc_platform::sort_by(&mut list, Ord::cmp);
                list.dedup();
                list.join(" ")
            }
            "word" | "wordlist" => {
                let (start, end) = (self.position(first, name)?, self.position(&values[values.len() - 2], name)?);
                let Some(skipped) = start.checked_sub(1) else {
                    return self.stop(&format!("first argument to '{name}' function must be greater than 0"));
                };
                list[..end.min(list.len())].get(skipped..).unwrap_or_default().join(" ")
            }
            "words" => list.len().to_string(),
            "firstword" => list.first().copied().unwrap_or("").into(),
            "lastword" => list.pop().unwrap_or("").into(),
            "dir" => each(&|word| Some(split_path(word).0).filter(|folder| !folder.is_empty()).unwrap_or("./").into()),
            "notdir" => each(&|word| split_path(word).1.into()),
            "suffix" => each(&|word| split_extension(word).1.into()),
            "basename" => each(&|word| split_extension(word).0.into()),
            "addsuffix" => each(&|word| [word, first].concat()),
            "addprefix" => each(&|word| [first, word].concat()),
            "abspath" => each(&|word| normalize_path(&self.directory, word)),
            "join" => {
                let mut starts: Vec<&str> = first.split_ascii_whitespace().collect();
                starts.resize(starts.len().max(list.len()), "");
                join(starts.iter().enumerate().map(|(index, start)| [start, *list.get(index).unwrap_or(&"")].concat()))
            }
            "value" => variable.map_or("", |variable| &variable.value).into(),
            "origin" => variable.map_or("undefined", |variable| variable.origin.name()).into(),
            "flavor" => variable
                .map_or("undefined", |variable| if variable.is_recursive { "recursive" } else { "simple" })
                .into(),
            "info" | "warning" => {
                if name == "info" {
                    self.host.print(first)
                } else {
                    self.warn(first)
                }
                String::new()
            }
            "error" => return self.stop(first),
            _ => return self.stop(&format!("the function '{name}' is not supported")),
        })
    }
}
