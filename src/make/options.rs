//! The command line, and the part of it that `MAKEFLAGS` carries to a nested make.

pub const USAGE: &str = "Usage: make [options] [NAME=value...] [target...]
  -f FILE     read this makefile
  -C FOLDER   work in this folder
  -I FOLDER   search it for included makefiles
  -n          print the commands and do not run them
  -q          run nothing; the status says whether the targets are up to date
  -B          remake everything
  -k          keep going after an error
  -i          ignore errors
  -s          do not print the commands
  -e          let the environment override makefiles
  -r, -R      no built-in rules, and no built-in variables either
  -w, --no-print-directory
  -j [N]      accepted: recipes run one at a time";

const LONG_NAMES: &str = "always-make B,environment-overrides e,ignore-errors i,keep-going k,just-print n,dry-run n,recon n,\
    question q,no-builtin-rules r,no-builtin-variables R,silent s,quiet s,print-directory w,no-print-directory W,\
    file f,makefile f,directory C,include-dir I,jobs j,help h,version v,warn-undefined-variables u";

#[derive(Default)]
pub struct Options {
    /// The letters of the options that take no value. `W` and `u` stand for two that have only long names.
    flags: String,
    pub makefiles: Vec<String>,
    pub directories: Vec<String>,
    pub include_folders: Vec<String>,
    pub assignments: Vec<String>,
    pub goals: Vec<String>,
}

impl Options {
    pub fn has(&self, letter: char) -> bool {
        self.flags.contains(letter)
    }

    pub fn parse(&mut self, arguments: &[String]) -> Result<(), String> {
        let mut arguments = arguments.iter().peekable();
        while let Some(argument) = arguments.next() {
            let unknown = || format!("unrecognized option '{argument}' (try --help)");
            let letters = match (argument.strip_prefix("--"), argument.strip_prefix('-')) {
                (Some(""), _) => continue,
                (Some(long), _) => {
                    let (name, value) = long.split_once('=').unwrap_or((long, ""));
                    let letter = LONG_NAMES.split(',').find_map(|entry| entry.strip_prefix(name)?.strip_prefix(' '));
                    [letter.ok_or_else(unknown)?, value].concat()
                }
                (_, Some(letters)) if !letters.starts_with(['W', 'u']) => letters.into(),
                (_, Some(_)) => return Err(unknown()),
                _ => {
                    if argument.contains('=') { &mut self.assignments } else { &mut self.goals }.push(argument.clone());
                    continue;
                }
            };
            for (at, letter) in letters.char_indices() {
                let list = match letter {
                    'f' => &mut self.makefiles,
                    'C' => &mut self.directories,
                    'I' => &mut self.include_folders,
                    'j' => {
                        arguments.next_if(|count| at + 1 == letters.len() && count.parse::<u32>().is_ok());
                        break;
                    }
                    _ if "BeiknqrRswWhvu".contains(letter) => {
                        self.flags.push(letter);
                        continue;
                    }
                    _ => return Err(unknown()),
                };
                let value = Some(&letters[at + 1..])
                    .filter(|value| !value.is_empty())
                    .or_else(|| arguments.next().map(String::as_str));
                list.push(value.ok_or_else(|| format!("option requires an argument -- '{letter}'"))?.into());
                break;
            }
        }
        Ok(())
    }

    /// Takes what it knows from the text of `MAKEFLAGS`, which may come from another make.
    pub fn inherit(&mut self, flags: &str) {
        for (index, word) in flags.replace("\\ ", "\0").split_ascii_whitespace().enumerate() {
            let dash = if index == 0 && !word.starts_with('-') && !word.contains('=') { "-" } else { "" };
            let word = [dash, &word.replace('\0', " ")].concat();
            if word.starts_with('-') || word.contains('=') && !self.assignments.contains(&word) {
                let _ = self.parse(&[word]);
            }
        }
    }

    pub fn to_inherit(&self) -> String {
        let mut text: String = "BeiknqrRs".chars().filter(|&letter| self.has(letter)).collect();
        text += if self.has('W') { " --no-print-directory" } else { "" };
        text += if self.assignments.is_empty() { "" } else { " --" };
        text.extend(self.assignments.iter().map(|assignment| format!(" {}", assignment.replace(' ', "\\ "))));
        text
    }
}
