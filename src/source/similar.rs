//! Finds the name that a misspelling was meant to be.

/// Edits cost 2, so that a change of case alone can cost less.
const EDIT: usize = 2;
const LONGEST: usize = 64;

/// The distance between two spellings, where swapping neighbours is one edit.
fn distance(left: &[u8], right: &[u8]) -> usize {
    let mut rows = [[0; LONGEST + 1]; 3];
    for i in 0..=left.len() {
        for j in 0..=right.len() {
            rows[i % 3][j] = if i == 0 || j == 0 {
                (i + j) * EDIT
            } else {
                let (a, b) = (left[i - 1], right[j - 1]);
                let change = usize::from(a != b) + usize::from(!a.eq_ignore_ascii_case(&b));
                let above = &rows[(i - 1) % 3];
                let best = (above[j - 1] + change).min(above[j] + EDIT).min(rows[i % 3][j - 1] + EDIT);
                let is_swap = i > 1 && j > 1 && a == right[j - 2] && b == left[i - 2];
                if is_swap { best.min(rows[(i - 2) % 3][j - 2] + EDIT) } else { best }
            };
        }
    }
    rows[left.len() % 3][right.len()]
}

/// The closest candidate that is close enough to be a slip. Ties go to the first in alphabetical order.
pub fn most_similar<'a>(wrong: &str, candidates: &mut dyn Iterator<Item = &'a str>) -> Option<&'a str> {
    let score = |candidate: &'a str| {
        let limit = (wrong.len().max(candidate.len()) / 3).min(3) * EDIT;
        let is_plausible = candidate != wrong
            && candidate.len().max(wrong.len()) <= LONGEST
            && candidate.len().abs_diff(wrong.len()) * EDIT <= limit
            && (wrong.starts_with('_') || !candidate.starts_with('_'));
        let distance = is_plausible.then(|| distance(wrong.as_bytes(), candidate.as_bytes()))?;
        if candidate.eq_ignore_ascii_case(wrong) {
            Some((0, candidate))
        } else {
            (distance <= limit).then_some((distance, candidate))
        }
    };
    candidates.filter_map(score).min().map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suggests_slips_only() {
        let suggest = |wrong| most_similar(wrong, &mut ["printf", "total", "i", "NULL"].into_iter());
        assert_eq!(suggest("prinft"), Some("printf"));
        assert_eq!(suggest("totl"), Some("total"));
        assert_eq!(suggest("null"), Some("NULL"));
        assert_eq!(suggest("j"), None);
    }
}
