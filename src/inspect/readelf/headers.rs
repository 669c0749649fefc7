//! The ELF header, the section headers and the program headers.

use super::Printer;
use crate::command::{name_in, text};
use tabcc_elf::{SectionHeader, Segment, abi};
use tabcc_isa::Text;
use tabcc_platform::Target;

pub const SEGMENT_TYPES: &str = "0=NULL,1=LOAD,2=DYNAMIC,3=INTERP,4=NOTE,5=SHLIB,6=PHDR,7=TLS,6474e550=GNU_EH_FRAME,
    6474e551=GNU_STACK,6474e552=GNU_RELRO,6474e553=GNU_PROPERTY";
const SECTION_TYPES: &str =
    "0=NULL,1=PROGBITS,2=SYMTAB,3=STRTAB,4=RELA,5=HASH,6=DYNAMIC,7=NOTE,8=NOBITS,9=REL,b=DYNSYM,
    e=INIT_ARRAY,f=FINI_ARRAY,10=PREINIT_ARRAY,11=GROUP,13=RELR,6ffffff5=GNU_ATTRIBUTES,6ffffff6=GNU_HASH,
    6ffffffd=VERDEF,6ffffffe=VERNEED,6fffffff=VERSYM,70000001=X86_64_UNWIND";
/// By bit.
const SECTION_FLAGS: &[u8; 32] = b"WAXxMSILOGTCxxxxxxxxoRooDooolppE";

pub fn section_type(header: &SectionHeader) -> String {
    name_in(SECTION_TYPES, header.kind.0.into())
        .map_or_else(|| format!("LOOS+{:#x}", header.kind.0.wrapping_sub(abi::SHT_LOOS)), String::from)
}

pub fn section_flags(header: &SectionHeader) -> String {
    (0..32).filter(|bit| header.flags.0 >> bit & 1 != 0).map(|bit| SECTION_FLAGS[bit] as char).collect()
}

pub fn segment_type(segment: &Segment) -> String {
    name_in(SEGMENT_TYPES, segment.kind.0.into()).map_or_else(|| format!("{:#x}", segment.kind), String::from)
}

pub fn is_in(section: &SectionHeader, segment: &Segment) -> bool {
    let (is_thread_local, is_zeros) = (section.has(abi::SHF_TLS), section.kind == abi::SHT_NOBITS);
    let suits = match segment.kind {
        abi::PT_TLS => is_thread_local,
        abi::PT_LOAD | abi::PT_GNU_RELRO => !(is_thread_local && is_zeros),
        abi::PT_PHDR => false,
        _ => !is_thread_local,
    };
    let within = |at: u64, start: u64, size: u64| {
        at >= start && at - start <= size.wrapping_sub(1) && (at - start).saturating_add(section.size) <= size
    };
    suits
        && section.has(abi::SHF_ALLOC)
        && within(section.address, segment.address, segment.memory_size)
        && (is_zeros || within(section.offset, segment.offset, segment.file_size))
}

impl Printer<'_> {
    fn file_kind(&self) -> &'static str {
        let is_pie = self.elf.is_pie();
        let kinds = "1=REL (Relocatable file),2=EXEC (Executable file),3=DYN (Shared object file),4=CORE (Core file)";
        if is_pie {
            "DYN (Position-Independent Executable file)"
        } else {
            name_in(kinds, self.elf.header.kind.0.into()).unwrap_or("NONE (None)")
        }
    }

    pub fn file_header(&mut self) {
        let (header, ident) = (self.elf.header, &self.elf.bytes[..16]);
        self.out.text("ELF Header:\n  Magic:   ");
        ident.iter().for_each(|byte| put!(self.out, "{byte:02x} "));
        self.out.push(b'\n');
        let fields = [
            ("Class", "ELF64".into()),
            ("Data", "2's complement, little endian".into()),
            ("Version", format!("{}{}", ident[6], if ident[6] == 1 { " (current)" } else { "" })),
            (
                "OS/ABI",
                name_in("0=UNIX - System V,3=UNIX - GNU,9=UNIX - FreeBSD", ident[7].into())
                    .unwrap_or("<unknown>")
                    .into(),
            ),
            ("ABI Version", ident[8].to_string()),
            ("Type", self.file_kind().into()),
            (
                "Machine",
                if self.elf.target == Target::X86_64 { "Advanced Micro Devices X86-64" } else { "AArch64" }.into(),
            ),
            ("Version", format!("{:#x}", header.version)),
            ("Entry point address", format!("{:#x}", header.entry)),
            ("Start of program headers", format!("{} (bytes into file)", header.segments_offset)),
            ("Start of section headers", format!("{} (bytes into file)", header.sections_offset)),
            ("Flags", format!("{:#x}", header.flags)),
            ("Size of this header", format!("{} (bytes)", header.size)),
            ("Size of program headers", format!("{} (bytes)", header.segment_size)),
            ("Number of program headers", header.segment_count.to_string()),
            ("Size of section headers", format!("{} (bytes)", header.section_size)),
            ("Number of section headers", header.section_count.to_string()),
            ("Section header string table index", header.names_section.to_string()),
        ];
        for (name, value) in fields {
            put!(self.out, "  {:35}{value}\n", format!("{name}:"));
        }
    }

    pub fn section_headers(&mut self) {
        let count = self.elf.sections.len();
        if count == 0 {
            return self.out.text("\nThere are no sections in this file.\n");
        } else if !self.after_header {
            put!(
                self.out,
                "There are {count} section headers, starting at offset {:#x}:\n",
                self.elf.header.sections_offset
            );
        }
        self.out.text("\nSection Headers:\n  [Nr] Name              Type");
        self.out.text(match self.wide {
            true => "            Address          Off    Size   ES Flg Lk Inf Al\n",
            false => "             Address           Offset\n       Size              EntSize          Flags  Link  Info  Align\n",
        });
        for (index, header) in self.elf.sections.iter().enumerate() {
            let SectionHeader { address, offset, size, entry_size, link, info, alignment, .. } = *header;
            let name = self.fitted(&self.name(index), 17);
            let (kind, flags) = (section_type(header), section_flags(header));
            put!(self.out, "  [{index:2}] {name:17} {kind:15} ");
            if self.wide {
                put!(
                    self.out,
                    "{address:016x} {offset:06x} {size:06x} {entry_size:02x} {flags:>3} {link:2} {info:3} {alignment:2}\n"
                );
            } else {
                put!(
                    self.out,
                    " {address:016x}  {offset:08x}\n       {size:016x}  {entry_size:016x} {flags:>3}      {link:2}   {info:3}     {alignment}\n"
                );
            }
        }
        self.out.text("Key to Flags:\n  W (write), A (alloc), X (execute), M (merge), S (strings), I (info),\n");
        self.out.text("  L (link order), O (extra OS processing required), G (group), T (TLS),\n");
        self.out.text("  C (compressed), x (unknown), o (OS specific), E (exclude),\n  ");
        let retain = if self.elf.bytes[7] == abi::ELFOSABI_GNU.0 { "R (retain), " } else { "" };
        put!(
            self.out,
            "{retain}D (mbind), {}p (processor specific)\n",
            if self.elf.target == Target::X86_64 { "l (large), " } else { "" }
        );
    }

    pub fn program_headers(&mut self) {
        let (elf, kind) = (self.elf, self.file_kind());
        if elf.segments.is_empty() {
            return self.out.text("\nThere are no program headers in this file.\n");
        } else if !self.after_header {
            put!(self.out, "\nElf file type is {kind}\nEntry point {:#x}\n", elf.header.entry);
            put!(
                self.out,
                "There are {} program headers, starting at offset {}\n",
                elf.segments.len(),
                elf.header.segments_offset
            );
        }
        self.out.text("\nProgram Headers:\n  Type           Offset   ");
        self.out.text(match self.wide {
            true => "VirtAddr           PhysAddr           FileSiz  MemSiz   Flg Align\n",
            false => "          VirtAddr           PhysAddr\n                 FileSiz            MemSiz              Flags  Align\n",
        });
        for segment in &elf.segments {
            let Segment { offset, address, physical_address, file_size, memory_size, alignment, .. } = *segment;
            let kind = segment_type(segment);
            let flags = String::from_iter(
                [(abi::PF_R, 'R'), (abi::PF_W, 'W'), (abi::PF_X, 'E')]
                    .map(|(flag, letter)| if segment.flags.contains(flag) { letter } else { ' ' }),
            );
            if self.wide {
                put!(
                    self.out,
                    "  {kind:14} {offset:#08x} {address:#018x} {physical_address:#018x} {file_size:#08x} {memory_size:#08x} {flags} "
                );
            } else {
                put!(self.out, "  {kind:14} {offset:#018x} {address:#018x} {physical_address:#018x}\n");
                put!(self.out, "{:17}{file_size:#018x} {memory_size:#018x}  {flags}    ", "");
            }
            put!(self.out, "{alignment:#x}\n");
            if segment.kind == abi::PT_INTERP {
                put!(
                    self.out,
                    "      [Requesting program interpreter: {}]\n",
                    text(elf.interpreter().unwrap_or_default())
                );
            }
        }
        self.out.text(if elf.sections.is_empty() {
            ""
        } else {
            "\n Section to Segment mapping:\n  Segment Sections...\n"
        });
        for (number, segment) in elf.segments.iter().enumerate().filter(|_| !elf.sections.is_empty()) {
            let members = (1..elf.sections.len()).filter(|&index| is_in(&elf.sections[index], segment));
            let names: String = members.map(|index| self.name(index) + " ").collect();
            put!(self.out, "   {number:02}     {names}\n");
        }
    }
}
