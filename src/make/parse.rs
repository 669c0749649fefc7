//! Reads makefiles into variables and rules.

use crate::rules::{PatternRule, Rule, Target};
use crate::session::{Makefile, Outcome, Place, Recursive, Session};
use crate::variables::{Assignment, Operator, Origin};
use crate::words::{self, find_outside};

/// A rule whose recipe is still being read.
struct OpenRule {
    targets: Vec<String>,
    /// The middle part of a static pattern rule.
    pattern: Option<String>,
    rule: Rule,
    lines: Option<Vec<(Place, String)>>,
    has_double_colon: bool,
    /// Written with `&:`.
    is_grouped: bool,
}

#[derive(Default)]
struct Reader {
    rule: Option<OpenRule>,
    /// For each open conditional: whether this branch is taken, and whether a later one may be.
    conditions: Vec<(bool, bool)>,
}

/// Lines with their numbers. One that ends in a backslash keeps the next with it.
fn logical_lines(text: &str) -> Vec<(u32, String)> {
    let (mut lines, mut continues) = (Vec::<(u32, String)>::new(), false);
    for (number, line) in (1..).zip(text.lines()) {
        match lines.last_mut().filter(|_| continues) {
            Some((_, whole)) => whole.extend(["\n", line]),
            None => lines.push((number, line.into())),
        }
        continues = line.bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 1;
    }
    lines
}

/// Outside a recipe, a continuation is one space.
fn collapse(line: &str) -> String {
    let mut parts = line.split("\\\n");
    let first = parts.next().unwrap_or("").to_string();
    parts.fold(first, |mut whole, part| {
        whole.truncate(whole.trim_end().len());
        whole + " " + part.trim_start()
    })
}

fn without_comment(line: &str) -> String {
    line[..find_outside(line, "#").unwrap_or(line.len())].replace("\\#", "#")
}

fn first_word(line: &str) -> (&str, &str) {
    let line = line.trim_start();
    let (word, rest) = line.split_at(line.find([' ', '\t', '(']).unwrap_or(line.len()));
    (word, rest.trim_start())
}

/// A name, an operator and a value.
fn split_assignment(line: &str) -> Option<(&str, Operator, &str)> {
    let (name, rest) = line.split_at(find_outside(line, "=:")?);
    let (name, operator, value) = match (rest.trim_start_matches(':').strip_prefix('=')?, name.as_bytes().last()) {
        (value, _) if rest.starts_with(':') => (name, Operator::Simple, value),
        (value, Some(b'+')) => (&name[..name.len() - 1], Operator::Append, value),
        (value, Some(b'?')) => (&name[..name.len() - 1], Operator::IfUnset, value),
        (value, Some(b'!')) => (&name[..name.len() - 1], Operator::Shell, value),
        (value, _) => (name, Operator::Recursive, value),
    };
    find_outside(name.trim(), " \t").is_none().then_some((name.trim(), operator, value.trim_start()))
}

/// Takes `override` and `export` off the start of a line.
fn modifiers(mut line: &str) -> (Origin, bool, &str) {
    let (mut origin, mut is_exported) = (Origin::File, false);
    while let (word @ ("override" | "export"), rest) = first_word(line)
        && split_assignment(line).is_none()
    {
        (line, is_exported) = (rest, is_exported || word == "export");
        origin = if word == "override" { Origin::Override } else { origin };
    }
    (origin, is_exported, line)
}

fn is_private(line: &str) -> bool {
    matches!(first_word(modifiers(line).2), ("private", rest) if split_assignment(modifiers(rest).2).is_some())
}

/// The two sides of `(a,b)` or `"a" "b"`.
fn comparands(text: &str) -> Option<(&str, &str)> {
    if let Some(inside) = text.strip_prefix('(') {
        let [left, right] = words::split_arguments(inside.strip_suffix(')')?, *b"()", 2)[..] else { return None };
        return Some((left.trim_end(), right.trim_start()));
    }
    fn quoted(text: &str) -> Option<(&str, &str)> {
        let quote = text.chars().next().filter(|quote| matches!(quote, '"' | '\''))?;
        text[1..].split_once(quote)
    }
    let (left, rest) = quoted(text)?;
    Some((left, quoted(rest.trim_start())?.0))
}

impl Session {
    pub async fn include(&mut self, name: &str, is_optional: bool) -> Outcome {
        let (mut name, mut contents) = (name.to_string(), self.host.read(name).await);
        for path in self.options.include_folders.iter().map(|folder| format!("{folder}/{name}")).collect::<Vec<_>>() {
            if let (Err(_), Ok(bytes)) = (&contents, self.host.read(&path).await) {
                (name, contents) = (path, Ok(bytes));
            }
        }
        let failure = contents.as_ref().err().map(|reason| (self.place.clone(), reason.clone()));
        self.makefiles.push(Makefile { name: name.clone(), is_optional, failure });
        let Ok(bytes) = contents else { return Ok(()) };
        let bytes = match tabcc_platform::source_text(bytes) {
            Ok(bytes) => bytes,
            Err(reason) => return self.stop(&format!("{name} {reason}")),
        };
        let list = words::join([&self.value_of("MAKEFILE_LIST").await?, &name]);
        self.variables.define("MAKEFILE_LIST", &list, false, Origin::File);
        let outer = std::mem::replace(&mut self.place, Place(Some((name.into(), 0))));
        self.evaluate(&String::from_utf8_lossy(&bytes), true).await?;
        self.place = outer;
        Ok(())
    }

    /// Reads makefile text. Unless it `is_file`, all of it counts as being on the current line.
    pub fn evaluate<'a>(&'a mut self, text: &'a str, is_file: bool) -> Recursive<'a> {
        Box::pin(async move {
            self.descend()?;
            let (mut reader, mut lines) = (Reader::default(), logical_lines(text).into_iter());
            while let Some((number, raw)) = lines.next() {
                if let Some((_, line)) = self.place.0.as_mut().filter(|_| is_file) {
                    *line = number;
                }
                self.line(&raw, &mut lines, &mut reader).await?;
            }
            self.close_rule(reader.rule);
            self.ascend();
            if reader.conditions.is_empty() { Ok(()) } else { self.stop("missing 'endif'") }
        })
    }

    async fn line(
        &mut self,
        raw: &str,
        later: &mut dyn Iterator<Item = (u32, String)>,
        reader: &mut Reader,
    ) -> Outcome {
        let is_active = reader.conditions.iter().all(|condition| condition.0);
        if is_active
            && raw.contains(char::REPLACEMENT_CHARACTER)
            && without_comment(raw).contains(char::REPLACEMENT_CHARACTER)
        {
            return self.stop("this line has a letter that is not in UTF-8; save the file as UTF-8");
        }
        if let (Some(command), Some(rule)) = (raw.strip_prefix('\t'), &mut reader.rule) {
            if is_active {
                rule.lines.get_or_insert_default().push((self.place.clone(), command.replace("\n\t", "\n")));
            }
            return Ok(());
        }
        let line = without_comment(&collapse(raw));
        let (origin, is_exported, rest) = modifiers(&line);
        let assignment = split_assignment(rest);
        let (word, operand) = if assignment.is_some() { ("=", "") } else { first_word(rest) };
        if matches!(word, "ifeq" | "ifneq" | "ifdef" | "ifndef" | "else" | "endif") {
            return self.conditional(word, operand.trim_end(), &mut reader.conditions).await;
        }
        let body = if word == "define" { self.definition(later)? } else { String::new() };
        if !is_active || line.trim().is_empty() {
            return Ok(());
        }
        let follows_rule = reader.rule.is_some();
        self.close_rule(reader.rule.take());
        if word == "=" || word == "define" {
            let (name, operator, value) =
                assignment.or(split_assignment(operand)).unwrap_or((operand.trim(), Operator::Recursive, ""));
            let assignment =
                self.assignment(name, operator, if word == "=" { value } else { &body }, origin, is_exported).await?;
            return self.assign(assignment).await;
        } else if is_exported || matches!(word, "unexport" | "undefine" | "include" | "-include" | "sinclude" | "vpath")
        {
            let (word, operand) = if is_exported { ("export", rest) } else { (word, operand) };
            return self.directive(word, operand, origin).await;
        } else if raw.starts_with('\t') {
            return self.stop("recipe commences before first target");
        }
        reader.rule = self.rule(raw, follows_rule).await?;
        Ok(())
    }

    async fn conditional(&mut self, word: &str, operand: &str, conditions: &mut Vec<(bool, bool)>) -> Outcome {
        let (mut word, mut operand, mut may_take) = (word, operand, conditions.iter().all(|condition| condition.0));
        if matches!(word, "else" | "endif") {
            let Some((_, is_open)) = conditions.pop() else { return self.stop(&format!("extraneous '{word}'")) };
            if word == "endif" {
                return Ok(());
            }
            ((word, operand), may_take) = (first_word(operand), is_open);
        }
        let holds = may_take
            && match (word, comparands(operand)) {
                ("", _) => true,
                ("ifdef" | "ifndef", _) => {
                    let name = self.expand(operand).await?;
                    self.variables.get(name.trim()).is_some_and(|variable| !variable.value.is_empty())
                        == (word == "ifdef")
                }
                ("ifeq" | "ifneq", Some((left, right))) => {
                    (self.expand(left).await? == self.expand(right).await?) == (word == "ifeq")
                }
                _ => return self.stop("invalid syntax in conditional"),
            };
        conditions.push((holds, may_take && !holds));
        Ok(())
    }

    /// The lines up to `endef`.
    fn definition(&self, later: &mut dyn Iterator<Item = (u32, String)>) -> Outcome<String> {
        let (mut lines, mut depth) = (Vec::new(), 0);
        for (_, line) in later {
            match first_word(&without_comment(&line)).0 {
                "endef" if depth == 0 => return Ok(lines.join("\n")),
                "endef" => depth -= 1,
                "define" => depth += 1,
                _ => {}
            }
            lines.push(collapse(&line));
        }
        self.stop("missing 'endef', unterminated 'define'")
    }

    async fn directive(&mut self, word: &str, operand: &str, origin: Origin) -> Outcome {
        let operand = self.expand(operand).await?;
        let mut names = operand.split_ascii_whitespace();
        match word {
            "export" | "unexport" if operand.trim().is_empty() => self.variables.exports_all = word == "export",
            "export" | "unexport" => self.variables.exports.extend(names.map(|name| (name.into(), word == "export"))),
            "undefine" => self.variables.undefine(operand.trim(), origin),
            "vpath" => match (names.next(), names.flat_map(|folders| folders.split(':')).collect::<Vec<_>>()) {
                (Some(pattern), folders) if !folders.is_empty() => {
                    self.rules.search_paths.extend(folders.into_iter().map(|folder| (pattern.into(), folder.into())));
                }
                (pattern, _) => self.rules.search_paths.retain(|path| pattern.is_some_and(|pattern| pattern != path.0)),
            },
            _ => {
                for name in self.files_in(&operand).await {
                    self.include(&name, word != "include").await?;
                }
            }
        }
        Ok(())
    }

    /// Expands the name, and the value too if the operator asks for that now.
    async fn assignment(
        &mut self,
        name: &str,
        operator: Operator,
        value: &str,
        origin: Origin,
        is_exported: bool,
    ) -> Outcome<Assignment> {
        let name = self.expand(name).await?.trim().to_string();
        let mut value = if matches!(operator, Operator::Simple | Operator::Shell) {
            self.expand(value).await?
        } else {
            value.into()
        };
        if operator == Operator::Shell {
            value = self.shell_output(&value).await?;
        }
        match name.as_str() {
            "" => self.stop("empty variable name"),
            ".RECIPEPREFIX" | ".EXTRA_PREREQS" => self.stop(&format!("{name} is not supported")),
            _ => Ok(Assignment { name, operator, value, origin, is_exported }),
        }
    }

    async fn assign(&mut self, Assignment { name, operator, mut value, origin, is_exported }: Assignment) -> Outcome {
        if is_exported {
            self.variables.exports.insert(name.clone(), true);
        }
        let mut is_recursive = operator != Operator::Simple;
        match (operator, self.variables.get(&name).cloned()) {
            (Operator::IfUnset, Some(_)) => return Ok(()),
            (Operator::Append, Some(old)) => {
                is_recursive = old.is_recursive;
                let added = if is_recursive { value } else { self.expand(&value).await? };
                value = words::join([&*old.value, &added]);
            }
            _ => {}
        }
        self.variables.define(&name, &value, is_recursive, origin);
        Ok(())
    }

    pub async fn command_line_assignment(&mut self, text: &str) -> Outcome {
        let Some((name, operator, value)) = split_assignment(text) else {
            return self.stop(&format!("'{text}' is not an assignment"));
        };
        let assignment = self.assignment(name, operator, value, Origin::CommandLine, false).await?;
        self.assign(assignment).await
    }

    async fn rule(&mut self, raw: &str, follows_rule: bool) -> Outcome<Option<OpenRule>> {
        let semicolon = find_outside(raw, ";#").filter(|&at| raw.as_bytes()[at] == b';');
        let head = without_comment(&collapse(&raw[..semicolon.unwrap_or(raw.len())]));
        if is_private(&head) || head.split_once(':').is_some_and(|(_, rest)| is_private(rest)) {
            return self.stop("'private' is not supported");
        }
        // A colon may also come out of a variable, and then the whole line has been expanded.
        let (targets, rest) = match find_outside(&head, ":") {
            Some(colon) => (self.expand(&head[..colon]).await?, head[colon + 1..].to_string()),
            None => match self.expand(&head).await? {
                expanded if expanded.trim().is_empty() => return Ok(None),
                expanded => match expanded.split_once(':') {
                    Some((targets, rest)) => (targets.into(), rest.replace('$', "$$")),
                    None if follows_rule && raw.starts_with(' ') => {
                        return self.stop("missing separator: this line starts with spaces, and a recipe's lines must start with a tab");
                    }
                    None => return self.stop("missing separator"),
                },
            },
        };
        let (is_grouped, has_double_colon) = (targets.ends_with('&'), rest.starts_with(':'));
        let (targets, rest) = (
            self.files_in(&targets.trim_end_matches('&').replace("\\:", ":")).await,
            &rest[has_double_colon as usize..],
        );
        let (origin, is_exported, assignment) = modifiers(rest);
        if let Some((name, operator, value)) = split_assignment(assignment) {
            let value = [value, semicolon.map_or("", |at| &raw[at..])].concat();
            for target in targets {
                // `:=` sees what the target was given earlier.
                let outer = self.variables.scoped.len();
                for earlier in self.rules.target_variables.get(&target).into_iter().flatten() {
                    self.variables.apply_scoped(earlier);
                }
                let mut assignment = self.assignment(name, operator, &value, origin, is_exported).await?;
                let own = self.variables.scoped[outer..].iter().rfind(|entry| entry.0 == assignment.name);
                if operator == Operator::Append && own.is_some_and(|entry| !entry.1.is_recursive) {
                    assignment.value = self.expand(&value).await?.replace('$', "$$");
                }
                self.variables.scoped.truncate(outer);
                self.rules.add_variable(target, assignment);
            }
            return Ok(None);
        }
        let rest = self.expand(rest).await?;
        let (pattern, rest) = find_outside(&rest, ":").map_or((None, &*rest), |colon| {
            (Some(words::plain_name(rest[..colon].trim()).to_string()), &rest[colon + 1..])
        });
        if pattern.as_ref().is_some_and(|pattern| !pattern.contains('%')) {
            return self.stop("target pattern contains no '%'");
        }
        let is_postponed = rest.contains('$') && self.rules.special(".SECONDEXPANSION").is_some();
        let rule = if is_postponed {
            Rule { postponed: rest.into(), ..Rule::default() }
        } else {
            self.prerequisites(rest).await
        };
        if let Some(goal) =
            targets.iter().find(|target| !target.contains('%') && (!target.starts_with('.') || target.contains('/')))
            && self.variables.get(".DEFAULT_GOAL").is_none_or(|goal| goal.value.is_empty())
        {
            self.variables.define(".DEFAULT_GOAL", &goal.replace(' ', "\\ "), false, Origin::File);
        }
        let lines = semicolon.map(|at| vec![(self.place.clone(), raw[at + 1..].replace("\n\t", "\n"))]);
        Ok(Some(OpenRule { targets, pattern, rule, lines, has_double_colon, is_grouped }))
    }

    pub async fn prerequisites(&self, text: &str) -> Rule {
        let (normal, order_only) = text.split_once('|').unwrap_or((text, ""));
        Rule {
            prerequisites: self.files_in(&normal.replace("\\:", ":")).await,
            order_only: self.files_in(order_only).await,
            ..Rule::default()
        }
    }

    fn close_rule(&mut self, open: Option<OpenRule>) {
        let Some(OpenRule { targets, pattern, mut rule, lines, has_double_colon, is_grouped }) = open else { return };
        rule.recipe = lines.map(Into::into);
        if pattern.is_none() && targets.iter().any(|target| target.contains('%')) {
            return self.rules.add_pattern(PatternRule { targets, rule, is_terminal: has_double_colon }, true);
        }
        rule.siblings = if is_grouped { targets.clone() } else { Vec::new() };
        for target in targets {
            let mut rule = rule.clone();
            match pattern.as_ref().map(|pattern| words::stem(pattern, &target)) {
                Some(None) => self.warn(&format!("target '{target}' doesn't match the target pattern")),
                Some(Some(stem)) => {
                    rule.prerequisites
                        .iter_mut()
                        .chain(&mut rule.order_only)
                        .for_each(|name| *name = words::plain_name(&name.replacen('%', stem, 1)).into());
                    (rule.postponed, rule.stem) = (rule.postponed.replace('%', stem), Some(stem.into()));
                }
                None => {}
            }
            self.add_rule(target, rule, has_double_colon);
        }
    }

    fn add_rule(&mut self, target: String, rule: Rule, has_double_colon: bool) {
        let rules = &mut self.rules;
        match target.as_str() {
            ".SUFFIXES" if rule.prerequisites.is_empty() => return rules.suffixes.clear(),
            ".SUFFIXES" => return rules.suffixes.extend(rule.prerequisites),
            ".EXPORT_ALL_VARIABLES" => self.variables.exports_all = true,
            ".POSIX" => self.variables.define(".SHELLFLAGS", "-ec", false, Origin::Default),
            _ => {}
        }
        rules.mentioned.extend(rule.prerequisites.iter().chain(&rule.order_only).chain([&target]).cloned());
        let known =
            &mut rules.targets.entry(target.clone()).or_insert(Target { rules: Vec::new(), has_double_colon }).rules;
        let Some(old) = known.first_mut().filter(|_| !has_double_colon) else { return known.push(rule) };
        if let (Some(old), Some(new), false) = (&old.recipe, &rule.recipe, target.starts_with('.')) {
            self.host.complain(&format!("{}: warning: overriding recipe for target '{target}'", new[0].0.text("make")));
            self.host
                .complain(&format!("{}: warning: ignoring old recipe for target '{target}'", old[0].0.text("make")));
        }
        old.merge(rule);
    }
}
