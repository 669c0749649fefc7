//! The emulated processor.

#![allow(dead_code, unused)]
pub mod memory;

#[derive(Clone, Debug, PartialEq)]
pub enum Fault {
    Memory(memory::MemoryFault),
}

/// Instantiates the translator's modules.
pub trait Jit {}
