//! `ar` and `ranlib`: make, list and unpack static libraries.

use crate::command::{Command, Outcome, Tool};
use tabcc_elf::archive::{self, Member};

pub const TOOL: Tool = Tool {
    name: "ar",
    failure: 1,
    operands: "archive [file...]   (the options need no dash, as in 'ar rcs')",
    options: "r replace add files, replacing members of the same name
        q quick append files
        d delete remove members
        t table list members
        x extract write members to files
        p print write members to standard output
        s index write the symbol index (always done)
        c create do not announce a new archive
        u update accepted: members have no times
        D deterministic record no times or owners (always so)
        v verbose say what is done",
    main,
};

pub const RANLIB: Tool = Tool {
    name: "ranlib",
    failure: 1,
    operands: "archive...",
    options: "D deterministic record no times or owners (always so)",
    main: |command| {
        command.each_path(&mut |command, path| {
            let members = read(command, path)?;
            command.write(path, archive::write(&members).into(), false)
        })
    },
};

fn read(command: &mut Command, path: &str) -> Result<Vec<Member>, String> {
    archive::members(&command.read(path)?).map_err(|error| format!("{path}: {error}"))
}

fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn main(command: &mut Command) -> Outcome {
    const OPERATIONS: &str = "rqdtxp";
    let mut operands = command.operands.clone().into_iter();
    let letters = if command.has("rqdtxps") { "" } else { operands.next().unwrap_or("") };
    if let Some(letter) = letters.chars().find(|&letter| !"rqdtxpscuDv".contains(letter)) {
        return Err(format!("invalid option -- '{letter}' (try --help)"));
    }
    let has = |letter: char| letters.contains(letter) || command.has(letter.encode_utf8(&mut [0; 4]));
    let operation = match OPERATIONS.chars().filter(|&letter| has(letter)).collect::<Vec<_>>()[..] {
        [operation] => operation,
        [] if has('s') => 's',
        [] => return Err("no operation specified (try --help)".into()),
        _ => return Err("two different operation options specified".into()),
    };
    let (verbose, quiet) = (has('v'), has('c'));
    let path = operands.next().ok_or("no archive specified")?;
    let is_new = matches!(operation, 'r' | 'q') && command.read(path).is_err();
    let mut members = if is_new { Vec::new() } else { read(command, path)? };
    let (files, mut log) = (operands.as_slice(), Vec::new());
    if matches!(operation, 't' | 'x' | 'p') {
        return show(command, operation, verbose, &members, files);
    }
    // Two new files of one name are both kept.
    let mut old = members.len();
    for &file in files {
        let name = base_name(file);
        let action = match (operation, members[..old].iter().position(|member| member.name == name)) {
            ('d', Some(position)) => {
                members.remove(position);
                old -= 1;
                'd'
            }
            ('d' | 's', _) => continue,
            ('r', Some(position)) => {
                members[position].data = command.read(file)?;
                'r'
            }
            _ => {
                members.push(Member { name: name.into(), data: command.read(file)? });
                'a'
            }
        };
        put!(&mut log, "{action} - {file}\n");
    }
    if is_new && !quiet {
        command.warn(format!("creating {path}"));
    }
    command.out().extend(log.into_iter().filter(|_| verbose));
    command.write(path, archive::write(&members).into(), false)
}

fn show(command: &mut Command, operation: char, verbose: bool, members: &[Member], wanted: &[&str]) -> Outcome {
    for Member { name, data } in
        members.iter().filter(|member| wanted.is_empty() || wanted.iter().any(|file| base_name(file) == member.name))
    {
        match operation {
            't' if verbose => put!(command.out(), "rw-r--r-- 0/0 {:6} Jan  1 00:00 1970 {name}\n", data.len()),
            't' => put!(command.out(), "{name}\n"),
            'p' => command.out().extend_from_slice(data),
            _ => {
                if verbose {
                    put!(command.out(), "x - {name}\n");
                }
                // A member's name must not lead out of the working folder.
                command.write(base_name(name), data.clone(), false)?;
            }
        }
    }
    match wanted.iter().find(|file| members.iter().all(|member| member.name != base_name(file))) {
        Some(file) => Err(format!("no entry {file} in archive")),
        None => Ok(()),
    }
}
