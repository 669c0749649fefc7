//! Finds a directive's handler, and has those for sections and symbols.

use super::cursor::Cursor;
use super::{Outcome, Parser};
use crate::object::{SectionSpec, State, parse_flags};
use crate::{Assembler, Attribute, Section};
use tabcc_elf::abi;
use tabcc_isa::{Symbol, Syntax};
use tabcc_platform::Target;

/// The word in `@function`, `%function` or `"function"`.
fn type_word<'a>(cursor: &mut Cursor<'a>) -> Outcome<&'a [u8]> {
    let _ = cursor.eat(b'@') || cursor.eat(b'%') || cursor.eat(b'#');
    cursor.required_name()
}

impl Parser<'_> {
    /// Gives nothing if there is no such directive.
    pub(super) fn directive(&mut self, name: &[u8], cursor: &mut Cursor) -> Option<Outcome> {
        let is_x86 = self.builder.target == Target::X86_64;
        Some(match name {
            b".loc" => self.location_row(cursor),
            b".file" => self.file(cursor),
            [b'.', b'c', b'f', b'i', b'_', rest @ ..] => self.call_frame(rest, cursor),
            b".text" => self.standard_section(Section::TEXT, cursor),
            b".data" => self.standard_section(Section::DATA, cursor),
            b".bss" => self.standard_section(Section::BSS, cursor),
            b".subsection" => self.standard_section(self.builder.current_section(), cursor),
            b".section" => self.section(cursor),
            b".pushsection" => {
                self.state.section_stack.push((self.builder.current_section(), self.state.previous_section));
                self.section(cursor)
            }
            b".popsection" => {
                self.state.section_stack.pop().ok_or("'.popsection' has no '.pushsection' before it".into()).map(
                    |(section, previous)| {
                        self.enter(section);
                        self.state.previous_section = previous;
                    },
                )
            }
            b".previous" => self
                .state
                .previous_section
                .map(|section| self.enter(section))
                .ok_or("there is no previous section".into()),
            b".struct" | b".offset" => self.constant(cursor).map(|offset| self.state.structure_offset = Some(offset)),

            b".globl" | b".global" => self.attribute(Attribute::Global, cursor),
            b".weak" => self.attribute(Attribute::Weak, cursor),
            b".local" => self.attribute(Attribute::Local, cursor),
            b".hidden" => self.attribute(Attribute::Hidden, cursor),
            b".protected" => self.attribute(Attribute::Protected, cursor),
            b".internal" => self.attribute(Attribute::Internal, cursor),
            b".type" => self.symbol_type(cursor),
            b".size" => self
                .symbol_and_comma(cursor)
                .and_then(|symbol| self.expression(cursor).map(|size| self.builder.set_size(symbol, size))),
            b".comm" | b".lcomm" => self.common(name == b".lcomm", cursor),
            b".set" | b".equ" | b".equiv" | b".eqv" | b".weakref" => self.set(name, cursor),

            b".intel_syntax" | b".att_syntax" if is_x86 => {
                self.builder.syntax = if name == b".att_syntax" { Syntax::Att } else { Syntax::Intel };
                let _ = cursor.eat_word("prefix") || self.is_intel() && cursor.eat_word("noprefix");
                Ok(())
            }
            b".code16" | b".code32" if is_x86 => Err("only 64-bit code is supported".into()),
            b".unreq" if !is_x86 => {
                cursor.required_name().map(|name| drop(self.state.register_aliases.remove(&name.to_ascii_lowercase())))
            }
            b".error" | b".err" | b".abort" => Err(cursor
                .string()
                .map_or("the source asks for an error here".into(), |text| String::from_utf8_lossy(&text).into())),
            b".warning" => cursor.string().and_then(|text| self.warn(String::from_utf8_lossy(&text).into())),
            // These choose processors, lay out listings or advise linkers. None changes the object's meaning.
            b".arch" | b".arch_extension" | b".cpu" | b".code64" | b".extern" | b".addrsig" | b".addrsig_sym"
            | b".variant_pcs" | b".list" | b".nolist" | b".title" | b".sbttl" | b".psize" | b".eject" | b".print"
            | b".func" | b".endfunc" | b".noaltmacro" => {
                cursor.finish();
                Ok(())
            }
            _ => return self.data_directive(name, cursor).or_else(|| self.expansion_directive(name, cursor)),
        })
    }

    fn enter(&mut self, section: Section) {
        self.state.previous_section = Some(self.builder.current_section());
        self.state.structure_offset = None;
        self.builder.switch_to(section);
    }

    fn standard_section(&mut self, section: Section, cursor: &mut Cursor) -> Outcome {
        self.enter(section);
        if cursor.is_done() || self.constant(cursor)? == 0 {
            Ok(())
        } else {
            Err("subsections are not supported".into())
        }
    }

    /// `.section name [, "flags" [, @type [, entry size] [, group [, comdat]]]]`
    fn section(&mut self, cursor: &mut Cursor) -> Outcome {
        let name = if cursor.peek() == b'"' {
            cursor.required_name()?
        } else {
            cursor.take_while(|byte| byte > b' ' && byte != b',')
        };
        if name.is_empty() {
            return Err(cursor.expected("the name of a section"));
        }
        let mut spec = SectionSpec::named(name);
        if cursor.eat(b',') {
            spec.flags |= parse_flags(&cursor.string()?)
                .map_err(|letter| format!("unknown section flag '{}'", letter as char))?;
        }
        if cursor.eat(b',') {
            spec.kind = match type_word(cursor)? {
                b"progbits" if spec.entry_size != 0 => spec.kind,
                b"progbits" | b"unwind" => abi::SHT_PROGBITS,
                b"nobits" => abi::SHT_NOBITS,
                b"note" => abi::SHT_NOTE,
                b"init_array" => abi::SHT_INIT_ARRAY,
                b"fini_array" => abi::SHT_FINI_ARRAY,
                b"preinit_array" => abi::SHT_PREINIT_ARRAY,
                other => return Err(format!("unknown section type '{}'", String::from_utf8_lossy(other))),
            };
        }
        if spec.flags.contains(abi::SHF_MERGE) {
            spec.entry_size =
                self.optional_constant(cursor)?.ok_or("a section with the flag M needs an entry size")? as u64;
        }
        if spec.flags.contains(abi::SHF_GROUP) {
            cursor.expect(b',')?;
            spec.group = Some(self.builder.named(cursor.required_name()?));
            if !(cursor.eat(b',') && cursor.eat_word("comdat")) {
                return Err("only comdat section groups are supported".into());
            }
        }
        // Sections that differ only in this number would be joined by the linker anyway.
        if cursor.eat(b',') {
            if !cursor.eat_word("unique") {
                return Err(cursor.expected("'unique'"));
            }
            self.optional_constant(cursor)?;
        }
        let section = self.builder.declare_section(spec);
        self.enter(section);
        Ok(())
    }

    fn attribute(&mut self, attribute: Attribute, cursor: &mut Cursor) -> Outcome {
        loop {
            let symbol = self.builder.named(cursor.required_name()?);
            self.builder.attribute(symbol, attribute);
            if !cursor.eat(b',') {
                return Ok(());
            }
        }
    }

    fn symbol_and_comma(&mut self, cursor: &mut Cursor) -> Outcome<Symbol> {
        let symbol = self.builder.named(cursor.required_name()?);
        cursor.expect(b',').map(|()| symbol)
    }

    fn symbol_type(&mut self, cursor: &mut Cursor) -> Outcome {
        let symbol = self.builder.named(cursor.required_name()?);
        cursor.eat(b',');
        let kind = match type_word(cursor)? {
            b"function" | b"STT_FUNC" => abi::STT_FUNC,
            b"object" | b"STT_OBJECT" | b"common" | b"gnu_unique_object" => abi::STT_OBJECT,
            b"tls_object" | b"STT_TLS" => abi::STT_TLS,
            b"notype" | b"STT_NOTYPE" => abi::STT_NOTYPE,
            b"gnu_indirect_function" | b"STT_GNU_IFUNC" => abi::STT_GNU_IFUNC,
            other => return Err(format!("unknown symbol type '{}'", String::from_utf8_lossy(other))),
        };
        self.builder.set_kind(symbol, kind);
        Ok(())
    }

    fn common(&mut self, local: bool, cursor: &mut Cursor) -> Outcome {
        let symbol = self.symbol_and_comma(cursor)?;
        let size = u64::try_from(self.constant(cursor)?).map_err(|_| "the size is negative")?;
        let alignment = self.optional_constant(cursor)?.filter(|&alignment| alignment != 0);
        if local {
            self.builder.attribute(symbol, Attribute::Local);
        }
        self.builder.common(
            symbol,
            size,
            alignment.map_or(size.min(16).next_power_of_two(), |alignment| alignment as u64),
        );
        Ok(())
    }

    fn set(&mut self, directive: &[u8], cursor: &mut Cursor) -> Outcome {
        let name = cursor.required_name()?;
        cursor.expect(b',')?;
        if matches!(directive, b".set" | b".equ") {
            return self.assignment(name, cursor);
        }
        let (symbol, value) = (self.builder.named(name), self.expression(cursor)?);
        if let Some(target) = value
            .symbol
            .filter(|&target| directive == b".weakref" && matches!(self.builder.state(target), State::Undefined))
        {
            self.builder.attribute(target, Attribute::Weak);
        }
        self.builder.set(symbol, value);
        Ok(())
    }
}
