//! The build steps that Cargo does not take by itself. `npm run build` runs them all.

mod package;
mod parts;
mod split;

use anyhow::{Result, bail};
use std::path::{Path, PathBuf};
use std::process::Command;
use tabcc_sysroot::run;

const USAGE: &str = "Usage: cargo xtask STEP... [--profile NAME]
  native    build target/PROFILE/tabcc
  sysroot   compile the C library with it, into target/sysroot
  wasm      build the WebAssembly module, and put it and the library in dist/assets";

fn main() -> Result<()> {
    let mut steps: Vec<String> = std::env::args().skip(1).collect();
    let profile = match steps.iter().position(|step| step == "--profile") {
        Some(at) if at + 1 < steps.len() => steps.drain(at..at + 2).next_back().unwrap_or_default(),
        _ => "release".into(),
    };
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize()?;
    std::env::set_current_dir(&root)?;
    let built = |target: &str, profile: &str| -> PathBuf {
        root.join("target").join(target).join(if profile == "dev" { "debug" } else { profile })
    };
    let cargo =
        |profile: &str, args: &[&str]| run(Command::new("cargo").args(["build", "--profile", profile]).args(args));
    if steps.is_empty() {
        bail!(USAGE);
    }
    for step in &steps {
        match step.as_str() {
            "native" => cargo(&profile, &["--package", "tabcc-cli"])?,
            "sysroot" => tabcc_sysroot::build(
                &built("", &profile).join("tabcc"),
                &root.join("target/sysroot"),
                &root.join(".cache"),
            )?,
            "wasm" => {
                const TARGET: &str = "wasm32-unknown-unknown";
                let libraries =
                    Command::new("rustc").args(["--print", "target-libdir", "--target", TARGET]).output()?.stdout;
                if !Path::new(String::from_utf8_lossy(&libraries).trim()).exists() {
                    eprintln!("Installing Rust's {TARGET} target");
                    run(Command::new("rustup").args(["target", "add", TARGET]))?;
                }
                let web_profile = if profile == "release" { "web" } else { &profile };
                cargo(web_profile, &["--package", "tabcc-wasm", "--target", TARGET])?;
                package::write(&built(TARGET, web_profile).join("tabcc_wasm.wasm"), &root, profile == "release")?;
            }
            _ => bail!(USAGE),
        }
    }
    Ok(())
}
