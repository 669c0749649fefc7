//! The meaning of what `syntax` reads: scopes, types, conversions and constants.
//! An operand that had an error has `Type::ERROR`, and passes through every check in silence.

mod access;
pub(crate) mod assign;
mod binary;
mod call;
mod compatible;
mod convert;
mod data;
mod declare;
mod fold;
pub(crate) mod layout;
pub(crate) mod library;
pub(crate) mod scope;
mod suggest;
mod unary;
