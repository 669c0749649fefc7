//! Recursive descent over C's grammar. Chains of operators, labels and `else if` are read by loops.

mod assembly;
mod attribute;
mod builtin;
pub(crate) mod cursor;
pub(crate) mod declaration;
pub(crate) mod declarator;
mod expression;
pub(crate) mod function;
mod initializer;
pub(crate) mod keyword;
mod literal;
pub(crate) mod pragma;
pub(crate) mod specifier;
mod statement;
mod stray;
mod tagged;

use tabcc_preprocess::Feature;

/// Answers `__has_builtin`, `__has_attribute` and `__has_c_attribute`.
pub fn has_feature(feature: Feature, name: &str) -> u32 {
    match feature {
        Feature::Builtin => builtin::exists(name).into(),
        Feature::Attribute => attribute::exists(name).into(),
        Feature::StandardAttribute if attribute::is_standard(name) => 202311,
        Feature::StandardAttribute => 0,
    }
}
