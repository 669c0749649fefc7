//! `.file`, `.loc` and the `.cfi_*` directives.

use super::cursor::Cursor;
use super::{Outcome, Parser};
use crate::object::Row;
use crate::{Assembler, Cfi};
use tabcc_isa::{aarch64, x86};
use tabcc_platform::Target;

impl Parser<'_> {
    /// `.file "name"`, or `.file number ["folder"] "name" [md5 sum]`.
    pub(super) fn file(&mut self, cursor: &mut Cursor) -> Outcome {
        if cursor.peek() == b'"' {
            self.builder.add_source_name(&cursor.string()?);
            return Ok(());
        }
        let (number, first) = (self.small(cursor)?, cursor.string()?);
        let (folder, name) = if cursor.peek() == b'"' { (first, cursor.string()?) } else { (Vec::new(), first) };
        cursor.finish();
        self.builder.lines.describes_assembly = false;
        self.builder.line_file(number, &folder, &name);
        Ok(())
    }

    fn small<T: TryFrom<i64>>(&mut self, cursor: &mut Cursor) -> Outcome<T> {
        T::try_from(self.constant(cursor)?).map_err(|_| "the number is out of range".into())
    }

    pub(super) fn location_row(&mut self, cursor: &mut Cursor) -> Outcome {
        let (file, line) = (self.small(cursor)?, self.small(cursor)?);
        let column = if cursor.peek().is_ascii_digit() { self.small(cursor)? } else { 0 };
        let is_statement = self.builder.lines.last_row().is_none_or(|row| row.is_statement);
        let (mut row, mut view) = (Row { file, line, column, is_statement, ends_prologue: false }, None);
        while !cursor.is_done() {
            match cursor.required_name()? {
                b"is_stmt" => row.is_statement = self.constant(cursor)? != 0,
                b"prologue_end" => row.ends_prologue = true,
                b"view" => view = self.expression(cursor)?.symbol,
                b"discriminator" | b"isa" => drop(self.constant(cursor)?),
                b"basic_block" | b"epilogue_begin" => {}
                other => return Err(format!("unknown option '{}' of '.loc'", String::from_utf8_lossy(other))),
            }
        }
        self.builder.line_row(row);
        if let Some(symbol) = view {
            self.builder.set(symbol, self.builder.lines.view.into());
        }
        Ok(())
    }

    /// A register's name or its DWARF number, and the comma after it if there is one.
    fn dwarf_register(&mut self, cursor: &mut Cursor) -> Outcome<u8> {
        cursor.eat(b'%');
        let named = match self.builder.target {
            Target::X86_64 => cursor.keyword(x86::Reg::from_name).map(|reg| match (reg.class, reg.number) {
                (x86::RegClass::Rip, _) => 16,
                (x86::RegClass::Xmm, number) => 17 + number,
                (_, number @ ..8) => [0, 2, 1, 3, 7, 6, 4, 5][number as usize],
                (_, number) => number,
            }),
            Target::Aarch64 => self
                .aarch64_register(cursor)
                .map(|reg: aarch64::Reg| if reg.is_general() { reg.number.min(31) } else { 64 + reg.number }),
        };
        let number = named.map_or_else(|| self.small(cursor), Ok)?;
        cursor.eat(b',');
        Ok(number)
    }

    pub(super) fn call_frame(&mut self, name: &[u8], cursor: &mut Cursor) -> Outcome {
        const NEGATE_RA_STATE: u8 = 0x2d;
        let directive = match name {
            b"startproc" => Cfi::StartProc,
            b"endproc" => Cfi::EndProc,
            b"def_cfa" => Cfi::DefCfa(self.dwarf_register(cursor)?, self.small(cursor)?),
            b"def_cfa_register" => Cfi::DefCfaRegister(self.dwarf_register(cursor)?),
            b"def_cfa_offset" => Cfi::DefCfaOffset(self.small(cursor)?),
            b"adjust_cfa_offset" => Cfi::AdjustCfaOffset(self.small(cursor)?),
            b"offset" => Cfi::Offset(self.dwarf_register(cursor)?, self.small(cursor)?),
            b"rel_offset" => Cfi::Offset(
                self.dwarf_register(cursor)?,
                self.small::<i32>(cursor)?.wrapping_sub(self.builder.cfa_offset()),
            ),
            b"register" => Cfi::Register(self.dwarf_register(cursor)?, self.dwarf_register(cursor)?),
            b"remember_state" => Cfi::RememberState,
            b"restore_state" => Cfi::RestoreState,
            b"restore" | b"undefined" | b"same_value" => loop {
                let build = if name == b"restore" {
                    Cfi::Restore
                } else if name == b"undefined" {
                    Cfi::Undefined
                } else {
                    Cfi::SameValue
                };
                let directive = build(self.dwarf_register(cursor)?);
                if cursor.is_done() {
                    break directive;
                }
                self.builder.cfi(directive);
            },
            b"escape" | b"negate_ra_state" | b"window_save" => {
                let mut bytes = vec![if name == b"escape" { self.constant(cursor)? as u8 } else { NEGATE_RA_STATE }];
                while let Some(byte) = self.optional_constant(cursor)? {
                    bytes.push(byte as u8);
                }
                self.builder.frame_bytes(&bytes);
                return Ok(());
            }
            b"signal_frame" | b"return_column" => {
                let column = if name == b"return_column" { Some(self.dwarf_register(cursor)?) } else { None };
                let options =
                    self.builder.frame_options().ok_or("this directive needs a '.cfi_startproc' before it")?;
                options.is_signal |= column.is_none();
                options.return_column = column.or(options.return_column);
                return Ok(());
            }
            // Debuggers read `.eh_frame` too, so it serves for both sections.
            b"sections" => {
                cursor.finish();
                return Ok(());
            }
            _ => return Err(format!("the directive '.cfi_{}' is not supported", String::from_utf8_lossy(name))),
        };
        self.builder.cfi(directive);
        if let Some(options) = self.builder.frame_options().filter(|_| directive == Cfi::StartProc) {
            options.simple = cursor.eat_word("simple");
        }
        Ok(())
    }
}
