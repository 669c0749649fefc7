//! What went wrong in a piece of assembly, and where.

use std::fmt;
use tabcc_isa::EncodeError;

/// Displays as gcc's diagnostics do, without a final newline.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub file: String,
    /// These count from 1, and are 0 if unknown.
    pub line: u32,
    pub column: u32,
    pub message: String,
    /// The text of the line, or nothing.
    pub excerpt: String,
    pub is_warning: bool,
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Error { file, line, column, message, excerpt, is_warning } = self;
        let severity = if *is_warning { "warning" } else { "error" };
        match line {
            0 => write!(formatter, "{file}: {severity}: {message}")?,
            _ => write!(formatter, "{file}:{line}:{}: {severity}: {message}", column.max(&1))?,
        }
        if excerpt.is_empty() {
            return Ok(());
        }
        let before = excerpt.chars().take(column.saturating_sub(1) as usize);
        let indent: String = before.map(|character| if character == '\t' { '\t' } else { ' ' }).collect();
        write!(formatter, "\n{line:5} | {excerpt}\n      | {indent}^")
    }
}

/// Words a refusal by the encoder. `position` turns an operand's index into its place as written, from 1.
pub(crate) fn describe(error: EncodeError, name: &str, position: &dyn Fn(u8) -> u8) -> String {
    match error {
        EncodeError::OperandCount => format!("wrong number of operands for '{name}'"),
        EncodeError::Operand(index) => {
            format!("operand {} of '{name}' is of a kind that it does not take", position(index))
        }
        EncodeError::Size => format!("operand size mismatch for '{name}'"),
        EncodeError::AmbiguousSize => {
            format!(
                "ambiguous operand size for '{name}': add a size suffix, or in Intel syntax a size such as DWORD PTR"
            )
        }
        EncodeError::Range(index) => format!("the number in operand {} of '{name}' is out of range", position(index)),
        EncodeError::Address(index) => format!("operand {} of '{name}' is not a valid address", position(index)),
        EncodeError::HighByte => {
            format!("'{name}' cannot use ah, bh, ch or dh with a register that needs a REX prefix")
        }
        EncodeError::Lock => format!("'{name}' cannot take a lock prefix with these operands"),
    }
}
