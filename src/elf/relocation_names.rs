//! The names of relocation types, from the two processor supplements.

use crate::abi::RelocationType;
use tabcc_platform::Target;

/// Runs of consecutive types: the first number, then the names.
const X86_64: &[(u32, &str)] = &[
    (0, "NONE 64 PC32 GOT32 PLT32 COPY GLOB_DAT JUMP_SLOT RELATIVE GOTPCREL 32 32S 16 PC16 8 PC8 DTPMOD64 DTPOFF64"),
    (18, "TPOFF64 TLSGD TLSLD DTPOFF32 GOTTPOFF TPOFF32 PC64 GOTOFF64 GOTPC32 GOT64 GOTPCREL64 GOTPC64 GOTPLT64"),
    (31, "PLTOFF64 SIZE32 SIZE64 GOTPC32_TLSDESC TLSDESC_CALL TLSDESC IRELATIVE"),
    (41, "GOTPCRELX REX_GOTPCRELX"),
];

const AARCH64: &[(u32, &str)] = &[
    (0, "NONE"),
    (257, "ABS64 ABS32 ABS16 PREL64 PREL32 PREL16 MOVW_UABS_G0 MOVW_UABS_G0_NC MOVW_UABS_G1 MOVW_UABS_G1_NC"),
    (267, "MOVW_UABS_G2 MOVW_UABS_G2_NC MOVW_UABS_G3 MOVW_SABS_G0 MOVW_SABS_G1 MOVW_SABS_G2 LD_PREL_LO19"),
    (274, "ADR_PREL_LO21 ADR_PREL_PG_HI21 ADR_PREL_PG_HI21_NC ADD_ABS_LO12_NC LDST8_ABS_LO12_NC TSTBR14 CONDBR19"),
    (282, "JUMP26 CALL26 LDST16_ABS_LO12_NC LDST32_ABS_LO12_NC LDST64_ABS_LO12_NC"),
    (299, "LDST128_ABS_LO12_NC"),
    (309, "GOT_LD_PREL19 LD64_GOTOFF_LO15 ADR_GOT_PAGE LD64_GOT_LO12_NC LD64_GOTPAGE_LO15"),
    (541, "TLSIE_ADR_GOTTPREL_PAGE21 TLSIE_LD64_GOTTPREL_LO12_NC"),
    (549, "TLSLE_ADD_TPREL_HI12 TLSLE_ADD_TPREL_LO12 TLSLE_ADD_TPREL_LO12_NC"),
    (562, "TLSDESC_ADR_PAGE21 TLSDESC_LD64_LO12 TLSDESC_ADD_LO12"),
    (569, "TLSDESC_CALL"),
    (1024, "COPY GLOB_DAT JUMP_SLOT RELATIVE TLS_DTPMOD64 TLS_DTPREL64 TLS_TPREL64 TLSDESC IRELATIVE"),
];

pub fn relocation_name(target: Target, RelocationType(kind): RelocationType) -> String {
    let (prefix, runs) = if target == Target::X86_64 { ("R_X86_64_", X86_64) } else { ("R_AARCH64_", AARCH64) };
    let run = runs.iter().rfind(|(first, _)| *first <= kind);
    let name = run.and_then(|(first, names)| names.split(' ').nth((kind - first) as usize));
    name.map_or_else(|| format!("unrecognized: {kind:x}"), |name| [prefix, name].concat())
}
