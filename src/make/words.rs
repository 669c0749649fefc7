//! Text as make sees it: words, `%` patterns, wildcards, and punctuation outside references.

pub fn join<'a>(words: impl IntoIterator<Item = impl AsRef<str> + 'a>) -> String {
    let mut joined = String::new();
    for word in words {
        joined.extend([if joined.is_empty() || word.as_ref().is_empty() { "" } else { " " }, word.as_ref()]);
    }
    joined
}

/// What `%` stands for, if the word fits the pattern. With no `%` they must be equal.
pub fn stem<'a>(pattern: &str, word: &'a str) -> Option<&'a str> {
    match pattern.split_once('%') {
        Some((before, after)) => word.strip_prefix(before)?.strip_suffix(after),
        None => (pattern == word).then_some(""),
    }
}

pub fn substitute(pattern: &str, replacement: &str, text: &str) -> String {
    let replace = |word: &str| match stem(pattern, word) {
        Some(stem) if pattern.contains('%') => replacement.replacen('%', stem, 1),
        Some(_) => replacement.into(),
        None => word.into(),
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

/// File names, in which `\ ` is a space and a leading `./` means nothing.
pub fn file_names(text: &str) -> Vec<String> {
    let clean = |word: &str| {
        Some(word.trim_start_matches("./")).filter(|name| !name.is_empty()).unwrap_or(word).replace('\0', " ")
    };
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

/// Splits at the commas that are not in brackets, into at most `limit` parts.
pub fn split_arguments(text: &str, limit: usize) -> Vec<&str> {
    let mut depth = 0;
    let separates = |character| {
        depth += matches!(character, '(' | '{') as i32 - matches!(character, ')' | '}') as i32;
        character == ',' && depth <= 0
    };
    text.splitn(limit, separates).collect()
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
