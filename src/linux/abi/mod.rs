//! The numbers and layouts that Linux fixes.

pub mod errno;
pub mod signal;
