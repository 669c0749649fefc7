//! The parts of a command that the command line and the API both let a user set.

use tabcc_linux::{Command, Limits};

const MOST_MEMORY: u64 = 2 << 30;

/// Sets `NAME=value`, in place of any earlier value.
pub fn set_variable(command: &mut Command, entry: String) {
    command.environment.retain(|old| old.split('=').next() != entry.split('=').next());
    command.environment.push(entry);
}

/// `name` is what follows `--max-` on the command line.
pub fn set_limit(limits: &mut Limits, name: &str, value: u64) -> Result<(), String> {
    let at_most = |most: u64| if value <= most { Ok(value) } else { Err(format!("the most is {most}")) };
    match name {
        "memory" => limits.memory = at_most(MOST_MEMORY)?,
        "processes" => limits.processes = at_most(u32::MAX.into())? as u32,
        "open-files" => limits.open_files = at_most(u16::MAX.into())? as u32,
        "file-size" => limits.file_size = value,
        "storage" => limits.storage = value,
        "output" => limits.output = Some(value),
        "instructions" => limits.instructions = Some(value),
        _ => return Err("there is no such limit".into()),
    }
    Ok(())
}
