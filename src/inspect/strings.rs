//! `strings`: the runs of printable characters in any file.

use crate::command::{Command, Outcome, Tool};

pub const TOOL: Tool = Tool {
    name: "strings",
    failure: 1,
    operands: "[file...]",
    options: "a all search the whole file (the default)
        f print-file-name start each line with the file's name
        n bytes= the shortest run to print (default 4)
        t radix= print each offset: d, o or x",
    main,
};

fn main(command: &mut Command) -> Outcome {
    let (shortest, radix, with_name) = (command.number('n')?.unwrap_or(4).max(1), command.value('t'), command.has("f"));
    if command.operands.is_empty() {
        command.operands.push("-");
    }
    if !matches!(radix, None | Some("d" | "o" | "x")) {
        return Err("the radix must be d, o or x".into());
    }
    command.each_path(&mut |command, path| {
        let bytes =
            if path == "-" { std::mem::take(&mut command.invocation.stdin).into() } else { command.read(path)? };
        let (out, mut offset) = (command.out(), 0);
        for run in bytes.split(|&byte| byte != b'\t' && !(b' '..=b'~').contains(&byte)) {
            if run.len() as u64 >= shortest {
                if with_name {
                    put!(out, "{}: ", if path == "-" { "{standard input}" } else { path });
                }
                match radix {
                    Some("d") => put!(out, "{offset:7} "),
                    Some("o") => put!(out, "{offset:7o} "),
                    Some(_) => put!(out, "{offset:7x} "),
                    None => {}
                }
                out.extend(run.iter().chain(b"\n"));
            }
            offset += run.len() + 1;
        }
        Ok(())
    })
}
