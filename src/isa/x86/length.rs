//! The length of an instruction that the table lacks, from the shape that its part of the opcode map has.
//! A listing needs it to find the next instruction, and not to take the rest of this one for others.

/// Of a ModRM byte with the SIB byte and displacement that it calls for.
fn operand_length(bytes: &[u8]) -> Option<usize> {
    let (mode, rm) = (bytes.first()? >> 6, bytes.first()? & 7);
    let has_sib = mode != 3 && rm == 4;
    let base = if has_sib { bytes.get(1)? & 7 } else { rm };
    let displacement = if mode == 0 && base == 5 { 4 } else { [0, 1, 4, 0][usize::from(mode)] };
    Some(1 + usize::from(has_sib) + displacement)
}

/// Gives nothing for bytes that have no known shape, or that end too soon.
pub fn unknown_length(bytes: &[u8]) -> Option<usize> {
    let is_prefix =
        |byte: &&u8| matches!(byte, 0x26 | 0x2e | 0x36 | 0x3e | 0x40..=0x4f | 0x64..=0x67 | 0xf0 | 0xf2 | 0xf3);
    let prefixes = bytes.iter().take(14).take_while(is_prefix).count();
    // An escape, or a VEX or EVEX prefix, chooses the map.
    let (map, escape) = match bytes[prefixes..] {
        [0x0f, 0x38, ..] => (2, 2),
        [0x0f, 0x3a, ..] => (3, 2),
        [0x0f, ..] => (1, 1),
        [0xc5, ..] => (1, 2),
        [0xc4, select, ..] => (select & 31, 3),
        [0x62, select, ..] => (select & 7, 4),
        _ => (0, 0),
    };
    let (&opcode, rest) = bytes.get(prefixes + escape..)?.split_first()?;
    let (has_modrm, immediate) = match (map, opcode) {
        (0, 0x6c..=0x6f | 0xcb | 0xcf | 0xec..=0xef) if escape == 0 => (false, 0),
        (0, 0xe4..=0xe7) if escape == 0 => (false, 1),
        (0, 0xd8..=0xdf) if escape == 0 => (true, 0),
        (0, 0xc6) if rest.first() == Some(&0xf8) => (true, 1),
        (0, 0xc7) if rest.first() == Some(&0xf8) => (true, 4),
        (1, 0x04..=0x0c | 0x0e | 0x30..=0x37 | 0x77 | 0xa0..=0xa2 | 0xa8..=0xaa) => (false, 0),
        (1, 0x0f | 0x70..=0x73 | 0xc2 | 0xc4..=0xc6) | (3, _) => (true, 1),
        (1 | 2 | 5 | 6, _) => (true, 0),
        _ => return None,
    };
    let length = prefixes + escape + 1 + if has_modrm { operand_length(rest)? } else { 0 } + immediate;
    (length <= bytes.len()).then_some(length)
}
