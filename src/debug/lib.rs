//! The debugger: one engine, with the `gdb` command (`gdb`) and the package's API (`api`) in front of it.
//!
//! The `timeline` runs a job and records one of its processes, so that any earlier moment can be rebuilt. A `motion`
//! is a plan for moving along it, which is carried out a slice of fuel at a time, so nothing here ever blocks.
//! At a stop, `expression` and `format` read the program in C's terms.

mod api;
mod code;
mod debugger;
mod expression;
mod format;
mod gdb;
mod heap;
mod locations;
mod motion;
mod picture;
mod points;
mod registers;
mod timeline;

pub use api::Session;
pub use gdb::{Gdb, Options};

/// An error is a sentence for the user, in gdb's words where it has them.
type Result<T, E = String> = std::result::Result<T, E>;
