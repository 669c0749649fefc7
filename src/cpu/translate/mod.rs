use crate::code::*;
use crate::machine::Machine;
pub type Translated = extern "C" fn(i32, i32, u64, u32) -> i32;
pub type Library = unsafe extern "C" fn(*mut Machine, *const crate::op::Op, u64, u64, u64) -> u64;
pub struct Installed;
pub trait Jit {}
#[derive(Default)]
pub struct Handover;
#[derive(Default)]
pub struct Translations;
pub const MARGIN: u32 = 256;
impl Translations {
    pub fn function_at(&mut self, _: u64) -> u32 {
        0
    }
    pub fn warm(&mut self, _: u32, _: u32) -> bool {
        false
    }
    pub fn follow_window(&mut self, _: &crate::memory::Window, _: &mut [Profile]) {}
}
pub fn enter(_: &mut Machine, _: &mut Cache, _: Entry, _: &mut u32) -> (BlockId, bool) {
    (0, false)
}
pub fn translate_hot(_: &mut Machine, _: &mut Cache, _: BlockId) {}
