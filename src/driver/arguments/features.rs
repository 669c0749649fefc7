//! The `-f` and `-m` flags.

use super::{Parsed, Reader};
use crate::options::Stage;
use tabcc_assemble::Syntax;
use tabcc_codegen::StackProtector;
use tabcc_ir::Visibility;
use tabcc_lower::Sanitizers;
use tabcc_preprocess::Phase;

/// With or without `no-`, these choose among behaviours that are all allowed, or tune what another compiler does.
const HARMLESS: &str = "unwind-tables exceptions ident plt pie PIE diagnostics-show-option diagnostics-show-caret \
    unroll-loops slp-vectorize lto use-linker-plugin stack-clash-protection cf-protection \
    math-errno signed-zeros strict-overflow merge-constants toplevel-reorder align-functions align-loops \
    align-jumps align-labels gcse crossjumping tree-loop-distribute-patterns semantic-interposition jump-tables \
    delete-null-pointer-checks builtin-function dwarf2-cfi-asm var-tracking eliminate-unused-debug-types \
    schedule-insns schedule-insns2 inline-functions expensive-optimizations fast-math finite-math-only";

/// A check that we lack is an error only where it is `wanted`.
fn sanitizers(flag: &str, names: &str, wanted: bool) -> Parsed<Sanitizers> {
    names.split(',').try_fold(Sanitizers::NONE, |all, name| {
        match Sanitizers::named(name).filter(|_| name != "all" || !wanted) {
            None if wanted => {
                Err(format!("'{flag}': the check '{name}' is not supported; 'address', 'leak' and 'undefined' are"))
            }
            named => Ok(all.with(named.unwrap_or_default(), true)),
        }
    })
}

impl Reader {
    /// Whether the flag is known.
    pub(super) fn feature(&mut self, flag: &str) -> Parsed<bool> {
        let (name, value) = flag[2..].split_once('=').unwrap_or((&flag[2..], ""));
        let (name, on) = name.strip_prefix("no-").map_or((name, true), |name| (name, false));
        let options = &mut self.options;
        match name {
            "wrapv" => options.lower.wrap_signed = on,
            "strict-overflow" if !on => options.lower.wrap_signed = true,
            "common" => options.lower.common = on,
            "strict-aliasing" => options.lower.no_strict_aliasing = !on,
            "inline" => options.optimize.no_inlining = !on,
            "tree-vectorize" | "tree-loop-vectorize" | "vectorize" => options.optimize.no_vectors = !on,
            "rounding-math" | "trapping-math" => options.parse.float_environment |= on,
            "signed-char" => options.preprocess.signed_char = Some(on),
            "unsigned-char" => options.preprocess.signed_char = Some(!on),
            "gnu89-inline" => options.preprocess.gnu89_inline = on,
            "short-enums" => options.parse.short_enums = on,
            "freestanding" | "hosted" => {
                options.preprocess.freestanding = on == (name == "freestanding");
                options.parse.no_builtins = options.preprocess.freestanding;
            }
            "builtin" => options.parse.no_builtins = !on,
            _ if name.starts_with("builtin-") && !on => options.parse.no_builtins = true,
            "PIC" | "pic" => options.codegen.pic = on,
            "omit-frame-pointer" => self.keeps_frame_pointer = Some(!on),
            "optimize-sibling-calls" => options.codegen.no_tail_calls = !on,
            "asynchronous-unwind-tables" => options.codegen.no_unwind_tables = !on,
            "function-sections" => options.codegen.function_sections = on,
            "data-sections" => options.codegen.data_sections = on,
            "verbose-asm" => options.codegen.verbose = on,
            "stack-protector" | "stack-protector-strong" | "stack-protector-all" => {
                options.codegen.stack_protector = match name {
                    _ if !on => StackProtector::None,
                    "stack-protector-all" => StackProtector::All,
                    _ => StackProtector::Arrays,
                }
            }
            "visibility" => {
                options.lower.visibility = match value {
                    "default" => Visibility::Default,
                    "hidden" => Visibility::Hidden,
                    "protected" => Visibility::Protected,
                    "internal" => Visibility::Internal,
                    _ => return Ok(false),
                }
            }
            "dump-ir" => options.dump_ir = on,
            "dump-phase" => {
                let phases = [("1", Phase::Characters), ("2", Phase::Splices), ("3", Phase::Comments)];
                options.dump_phase = Some(
                    phases
                        .iter()
                        .find(|phase| phase.0 == value)
                        .ok_or_else(|| format!("'{flag}': the phase is 1, 2 or 3; -E shows phase 4"))?
                        .1,
                );
                options.last_stage = Stage::Preprocess;
            }
            "permissive" => options.warnings.permissive = on,
            "max-errors" | "error-limit" => options.warnings.max_errors = value.parse().ok().filter(|&limit| limit > 0),
            "diagnostics-format" if matches!(value, "json" | "text") => options.json_diagnostics = value == "json",
            "diagnostics-color" | "color-diagnostics" => {
                options.colour = (value != "auto").then_some(on && value != "never")
            }
            "sanitize" => options.lower.sanitizers = options.lower.sanitizers.with(sanitizers(flag, value, on)?, on),
            "sanitize-recover" => {
                let named = if value.is_empty() { Sanitizers::UNDEFINED } else { sanitizers(flag, value, false)? };
                options.lower.fatal_sanitizers = options.lower.fatal_sanitizers.with(named, !on);
            }
            "sanitize-address-use-after-scope" | "sanitize-memory-track-origins" if on => {}
            "fp-contract" | "excess-precision" | "message-length" => {}
            _ => return Ok(HARMLESS.split_whitespace().any(|known| known == name)),
        }
        Ok(true)
    }

    pub(super) fn machine(&mut self, flag: &str) -> Parsed<bool> {
        let codegen = &mut self.options.codegen;
        match flag {
            "-m32" | "-m16" | "-mx32" | "-mabi=ilp32" => {
                return Err(format!("'{flag}': only 64-bit programs are supported"));
            }
            "-masm=intel" => codegen.syntax = Syntax::Intel,
            "-masm=att" => codegen.syntax = Syntax::Att,
            "-mno-red-zone" | "-mred-zone" => codegen.no_red_zone = flag == "-mno-red-zone",
            // Code for the baseline processor runs on every later one.
            _ if ["-march=", "-mtune=", "-mcpu="].iter().any(|prefix| flag.starts_with(prefix)) => {}
            "-m64"
            | "-mabi=lp64"
            | "-mlittle-endian"
            | "-msse"
            | "-msse2"
            | "-mfpmath=sse"
            | "-mcmodel=small"
            | "-mno-outline-atomics"
            | "-mno-avx"
            | "-mno-avx2" => {}
            _ => return Ok(false),
        }
        Ok(true)
    }
}
