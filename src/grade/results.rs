//! What grading gives.

use crate::Assignment;
use crate::assignment::Check;
use serde::{Deserialize, Serialize, Serializer};

/// JavaScript writes 1 and not 1.0, and the two must give the same text.
fn plain<S: Serializer>(points: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    if points.fract() == 0.0 { serializer.serialize_u64(*points as u64) } else { serializer.serialize_f64(*points) }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Failure {
    /// One sentence.
    pub message: String,
    /// The difference, the compiler's messages or the report of a crash.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub details: String,
}

#[derive(Serialize, Deserialize)]
pub struct CheckResult {
    pub name: String,
    pub passed: bool,
    #[serde(serialize_with = "plain")]
    pub score: f64,
    #[serde(serialize_with = "plain")]
    pub points: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instructions: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
}

#[derive(Serialize, Deserialize)]
pub struct Grade {
    /// Only in a batch.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub submission: Option<String>,
    #[serde(serialize_with = "plain")]
    pub score: f64,
    #[serde(serialize_with = "plain")]
    pub points: f64,
    /// Why it could not be graded, which needs the instructor's eye.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    pub checks: Vec<CheckResult>,
}

impl Failure {
    pub fn new(message: impl Into<String>, details: impl Into<String>) -> Failure {
        Failure { message: message.into(), details: details.into() }
    }
}

impl CheckResult {
    pub fn new(check: &Check, failure: Option<Failure>, instructions: Option<u64>) -> CheckResult {
        let (passed, points) = (failure.is_none(), check.points);
        CheckResult {
            name: check.name.clone(),
            passed,
            score: if passed { points } else { 0.0 },
            points,
            instructions,
            failure,
        }
    }
}

impl Grade {
    pub fn new(checks: Vec<CheckResult>) -> Grade {
        let sum = |part: fn(&CheckResult) -> f64| {
            (checks.iter().map(part).fold(0.0, |sum, part| sum + part) * 1e6).round() / 1e6
        };
        Grade {
            submission: None,
            score: sum(|check| check.score),
            points: sum(|check| check.points),
            error: None,
            checks,
        }
    }

    pub fn ungraded(assignment: &Assignment, error: String) -> Grade {
        let failure = Failure::new("The submission could not be graded.", "");
        let checks = assignment.checks.iter().map(|check| CheckResult::new(check, Some(failure.clone()), None));
        Grade { error: Some(error), ..Grade::new(checks.collect()) }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a grade is plain data")
    }
}
