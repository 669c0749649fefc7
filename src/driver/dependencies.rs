//! The rule for make that `-M` and its kin write.

use crate::options::{Stage, derived_name, with_extension};
use crate::{Driver, Outcome};
use tabcc_preprocess::Dependency;

/// Escapes a file name for make.
pub fn quote(path: &str) -> String {
    path.replace('$', "$$").replace(' ', "\\ ").replace('#', "\\#")
}

impl Driver<'_, '_> {
    /// Writes the rule, if one was asked for, to its file or else to `output`.
    pub(crate) fn write_dependencies(
        &mut self,
        source: &str,
        found: &[Dependency],
        output: &mut Vec<u8>,
    ) -> Outcome<()> {
        let wanted = &self.options.dependencies;
        if !wanted.only && !wanted.as_well {
            return Ok(());
        }
        let product = self.options.output.as_ref().filter(|_| self.options.last_stage > Stage::Preprocess);
        let product = product.cloned().unwrap_or_else(|| derived_name(source, "o"));
        let targets = if wanted.targets.is_empty() { quote(&product) } else { wanted.targets.join(" ") };
        let files: Vec<_> = found
            .iter()
            .filter(|file| wanted.with_system_headers || !file.is_system)
            .map(|file| quote(&file.path))
            .collect();
        let mut rule = format!("{targets}: {}\n", files.join(" "));
        if wanted.phony_targets {
            rule.extend(files.iter().skip(1).map(|header| format!("{header}:\n")));
        }
        match wanted.file.clone().or_else(|| wanted.as_well.then(|| with_extension(&product, "d"))) {
            Some(path) => return self.write(&path, rule.into_bytes()),
            None => output.extend(rule.bytes()),
        }
        Ok(())
    }
}
