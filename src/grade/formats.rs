//! A batch's grades as text, JSON, JUnit XML or CSV.

use crate::results::Grade;

#[derive(Clone, Copy)]
pub enum Format {
    Text,
    Json,
    Junit,
    Csv,
}

fn name_of(grade: &Grade) -> &str {
    grade.submission.as_deref().unwrap_or_default()
}

/// A student's names and output must not drive the instructor's terminal.
fn printable(text: &str) -> String {
    text.replace(
        |letter: char| {
            letter.is_control() && !matches!(letter, '\n' | '\t') || matches!(letter, '\u{fffe}' | '\u{ffff}')
        },
        "\u{fffd}",
    )
}

fn text(grade: &Grade) -> String {
    let mut text = format!("{}: {} of {}\n", name_of(grade).replace('\n', " "), grade.score, grade.points);
    if let Some(error) = &grade.error {
        return printable(&format!("{text}  could not be graded: {error}\n"));
    }
    let mut last_details = "";
    for (check, failure) in grade.checks.iter().filter_map(|check| Some((check, check.failure.as_ref()?))) {
        text += &format!("  {}: {}\n", check.name, failure.message);
        if std::mem::replace(&mut last_details, &failure.details) != failure.details {
            text.extend(failure.details.lines().map(|line| format!("    {line}\n")));
        }
    }
    printable(&text)
}

fn xml(text: &str) -> String {
    printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

fn junit_suite(grade: &Grade) -> String {
    let (name, count) = (xml(name_of(grade)), grade.checks.len());
    let failed = grade.checks.iter().filter(|check| !check.passed).count();
    let (failures, errors) = if grade.error.is_some() { (0, failed) } else { (failed, 0) };
    let cases = grade.checks.iter().map(|check| {
        let body = match (&grade.error, &check.failure) {
            (Some(error), _) => format!("<error message=\"{}\"/>", xml(error)),
            (_, Some(failure)) => {
                format!("<failure message=\"{}\">{}</failure>", xml(&failure.message), xml(&failure.details))
            }
            _ => String::new(),
        };
        format!("    <testcase classname=\"{name}\" name=\"{}\">{body}</testcase>\n", xml(&check.name))
    });
    let cases: String = cases.collect();
    format!(
        "  <testsuite name=\"{name}\" tests=\"{count}\" failures=\"{failures}\" errors=\"{errors}\">\n{cases}  </testsuite>\n"
    )
}

/// A spreadsheet takes a cell that starts with one of these for a formula, even in quotes.
fn cell(text: &str) -> String {
    let is_formula =
        text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) || text.starts_with(['\t', '\n']);
    format!("\"{}{}\"", if is_formula { "'" } else { "" }, printable(text).replace('"', "\"\""))
}

fn csv(grades: &[Grade]) -> String {
    let names = grades.iter().take(1).flat_map(|grade| &grade.checks).map(|check| format!(",{}", cell(&check.name)));
    let rows = grades.iter().map(|grade| {
        let scores: String = grade.checks.iter().map(|check| format!(",{}", check.score)).collect();
        format!(
            "{},{},{}{scores},{}\r\n",
            cell(name_of(grade)),
            grade.score,
            grade.points,
            grade.error.as_deref().map(cell).unwrap_or_default()
        )
    });
    format!("submission,score,points{},error\r\n{}", names.collect::<String>(), rows.collect::<String>())
}

impl Format {
    /// By its name or its files' extension.
    pub fn named(name: &str) -> Option<Format> {
        Some(match name {
            "text" | "txt" => Format::Text,
            "json" => Format::Json,
            "junit" | "xml" => Format::Junit,
            "csv" => Format::Csv,
            _ => return None,
        })
    }

    pub fn write(self, grades: &[Grade]) -> String {
        match self {
            Format::Text => grades.iter().map(text).collect(),
            Format::Json => serde_json::to_string_pretty(grades).expect("grades are plain data") + "\n",
            Format::Junit => {
                let suites: String = grades.iter().map(junit_suite).collect();
                format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n{suites}</testsuites>\n")
            }
            Format::Csv => csv(grades),
        }
    }
}
