//! Grades submissions against checks that are written as plain data.
//!
//! Input: an `Assignment`, and a submission's files. Output: a `Grade`. Every build and every run has a seeded system
//! of its own, which holds none of the expected answers. Nothing is timed, so every host gives the same result.

mod assignment;
mod batch;
mod compare;
mod formats;
mod grader;
mod results;
mod tree;
mod trial;

pub use assignment::Assignment;
pub use batch::{Batch, USAGE};
pub use grader::{Grader, Progress, Systems};
pub use tree::Tree;
pub use trial::FixedClock;
