//! Text as make sees it: words, `%` patterns, wildcards, and punctuation outside references.

use std::borrow::Cow;

pub fn join<'a>(words: impl IntoIterator<Item = impl AsRef<str> + 'a>) -> String {
    let mut joined = String::new();
    for word in words {
        joined.extend([if joined.is_empty() || word.as_ref().is_empty() { "" } else { " " }, word.as_ref()]);
    }
    joined
}

/// The text before a pattern's `%`, in which `\%` is a plain one, and the text after it if there is one.
fn split_pattern(pattern: &str) -> (Cow<'_, str>, Option<&str>) {
    let wildcard = pattern.match_indices('%').map(|found| found.0).find(|&at| !pattern[..at].ends_with('\\'));
    let before = &pattern[..wildcard.unwrap_or(pattern.len())];
    let before = if before.contains('%') { before.replace("\\%", "%").into() } else { before.into() };
    (before, wildcard.map(|at| &pattern[at + 1..]))
}

/// What `%` stands for, if the word fits the pattern. With no `%` they must be equal.
pub fn stem<'a>(pattern: &str, word: &'a str) -> Option<&'a str> {
    match split_pattern(pattern) {
        (before, Some(after)) => word.strip_prefix(&*before)?.strip_suffix(after),
        (whole, None) => (whole == word).then_some(""),
    }
}

pub fn substitute(pattern: &str, replacement: &str, text: &str) -> String {
    let (has_stem, (before, after)) = (split_pattern(pattern).1.is_some(), split_pattern(replacement));
    let replace = |word: &str| match (stem(pattern, word), after) {
        (Some(stem), Some(after)) => [&*before, if has_stem { stem } else { "%" }, after].concat(),
        (Some(_), None) => before.to_string(),
        (None, _) => word.into(),
    };
    join(text.split_ascii_whitespace().map(replace))
}

/// The folder with its final slash, and the rest.
pub fn split_path(path: &str) -> (&str, &str) {
    path.split_at(path.rfind('/').map_or(0, |slash| slash + 1))
}

/// The name without its extension, and the extension with its dot.
pub fn split_extension(path: &str) -> (&str, &str) {
    let (folder, name) = split_path(path);
    path.split_at(name.rfind('.').map_or(path.len(), |dot| folder.len() + dot))
}

/// A file's name or pattern without any leading `./`, which means nothing.
pub fn plain_name(mut name: &str) -> &str {
    while let Some(rest) = name.strip_prefix("./").map(|rest| rest.trim_start_matches('/'))
        && !rest.is_empty()
    {
        name = rest;
    }
    name
}

/// Plain names, in which `\ ` is a space.
pub fn file_names(text: &str) -> Vec<String> {
    let clean = |word: &str| plain_name(word).replace('\0', " ");
    text.replace("\\ ", "\0").split_ascii_whitespace().map(clean).collect()
}

/// The length of the reference that starts some text with its `$`. It is `None` if it is never closed.
pub fn reference_length(text: &str) -> Option<usize> {
    let (open, close) = match text[1..].chars().next() {
        Some('(') => (b'(', b')'),
        Some('{') => (b'{', b'}'),
        other => return Some(1 + other.map_or(0, char::len_utf8)),
    };
    let mut depth = 0;
    let is_last = |byte| {
        depth += (byte == open) as i32 - (byte == close) as i32;
        depth == 0
    };
    text.bytes().skip(1).position(is_last).map(|last| last + 2)
}

/// The first of these characters that is in no reference and has no backslash before it.
pub fn find_outside(text: &str, wanted: &str) -> Option<usize> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    while at < bytes.len() {
        match bytes[at] {
            b'$' => at += reference_length(&text[at..])?,
            b'\\' if bytes.get(at + 1).is_some_and(|next| b"#:;\\".contains(next)) => at += 2,
            byte if wanted.as_bytes().contains(&byte) => return Some(at),
            _ => at += 1,
        }
    }
    None
}

/// Splits a call's text into at most `limit` parts, at the commas that are in no reference and in none of its own `brackets`.
pub fn split_arguments(text: &str, brackets: [u8; 2], limit: usize) -> Vec<&str> {
    let (mut parts, mut start, mut at, mut depth) = (Vec::new(), 0, 0, 0);
    while at < text.len() && parts.len() + 1 < limit {
        match text.as_bytes()[at..] {
            [b'$', b'(' | b'{', ..] => at += reference_length(&text[at..]).map_or(0, |length| length - 1),
            [b',', ..] if depth <= 0 => parts.push(&text[std::mem::replace(&mut start, at + 1)..at]),
            [byte, ..] => depth += i32::from(byte == brackets[0]) - i32::from(byte == brackets[1]),
            [] => {}
        }
        at += 1;
    }
    parts.push(&text[start..]);
    parts
}

pub fn has_wildcard(text: &str) -> bool {
    text.contains(['*', '?', '['])
}

/// Matches `*`, `?` and `[a-z]`.
pub fn matches_wildcard(pattern: &str, name: &str) -> bool {
    let (pattern, name): (Vec<char>, Vec<char>) = (pattern.chars().collect(), name.chars().collect());
    // The length of the pattern's first element, if it takes the character.
    let takes = |pattern: &[char], character: char| match pattern {
        ['[', rest @ ..] if rest.iter().skip(1).any(|&close| close == ']') => {
            let length = rest.iter().skip(1).position(|&close| close == ']')? + 1;
            let (negated, set) =
                if matches!(rest[0], '!' | '^') { (true, &rest[1..length]) } else { (false, &rest[..length]) };
            let in_range = set.windows(3).any(|range| range[1] == '-' && (range[0]..=range[2]).contains(&character));
            ((in_range || set.contains(&character) && character != '-') != negated).then_some(length + 2)
        }
        _ => pattern.first().filter(|&&first| first == '?' || first == character).map(|_| 1),
    };
    let (mut at, mut taken, mut star) = (0, 0, None);
    while taken < name.len() {
        if pattern.get(at) == Some(&'*') {
            at += 1;
            star = Some((at, taken));
        } else if let Some(length) = takes(&pattern[at..], name[taken]) {
            (at, taken) = (at + length, taken + 1);
        } else if let Some((after, start)) = &mut star {
            *start += 1;
            (at, taken) = (*after, *start);
        } else {
            return false;
        }
    }
    pattern[at..].iter().all(|&character| character == '*')
}
