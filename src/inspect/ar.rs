//! `ar` and `ranlib`: make, list and unpack static libraries.

use crate::command::{Command, Outcome, Tool};
use tabcc_elf::archive::{self, Member};
use tabcc_platform::base_name;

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
    // Each old member is replaced at most once, so that two new files of one name are both kept.
    let mut is_old = vec![true; members.len()];
    for &file in files {
        let name = base_name(file);
        let action = match (operation, find_member(&members, &is_old, name)) {
            ('d', Some(position)) => {
                members.remove(position);
                is_old.remove(position);
                'd'
            }
            ('d' | 's', _) => continue,
            ('r', Some(position)) => {
                (members[position].data, is_old[position]) = (command.read(file)?, false);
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

/// The first member of a name that is still free to be chosen.
fn find_member(members: &[Member], is_free: &[bool], name: &str) -> Option<usize> {
    members.iter().zip(is_free).position(|(member, &is_free)| is_free && member.name == name)
}

fn show(command: &mut Command, operation: char, verbose: bool, members: &[Member], wanted: &[&str]) -> Outcome {
    let mut chosen = if wanted.is_empty() { Vec::from_iter(members) } else { Vec::new() };
    let mut is_free = vec![true; members.len()];
    for file in wanted {
        match find_member(members, &is_free, base_name(file)) {
            Some(position) => {
                is_free[position] = false;
                chosen.push(&members[position]);
            }
            None => command.fail(format!("no entry {file} in archive")),
        }
    }
    for Member { name, data } in chosen {
        match operation {
            't' if verbose => put!(command.out(), "rw-r--r-- 0/0 {:6} Jan  1 00:00 1970 {name}\n", data.len()),
            't' => put!(command.out(), "{name}\n"),
            'p' => {
                if verbose {
                    put!(command.out(), "\n<{name}>\n\n");
                }
                command.out().extend_from_slice(data);
            }
            _ => {
                if verbose {
                    put!(command.out(), "x - {name}\n");
                }
                // A member's name must not lead out of the working folder.
                command.write(base_name(name), data.clone(), false)?;
            }
        }
    }
    Ok(())
}
