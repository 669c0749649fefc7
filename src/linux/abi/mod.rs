//! The numbers and layouts that Linux fixes.

pub mod calls;
pub mod errno;
pub mod open;
pub mod signal;
