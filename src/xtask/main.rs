//! The build steps that Cargo does not take by itself. `npm run build` runs them all.

mod package;
mod parts;
mod split;

use anyhow::{Result, bail, ensure};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use tabcc_sysroot::run;

const STEPS: [&str; 3] = ["native", "sysroot", "wasm"];
const USAGE: &str = "Usage: cargo xtask STEP... [--profile NAME]
  native    build target/PROFILE/tabcc
  sysroot   compile the C library with it, into target/sysroot
  wasm      build the WebAssembly module, and put it and the library in dist/assets";
const WASM: &str = "wasm32-unknown-unknown";

fn cargo_build(profile: &str, args: &[&str]) -> Command {
    let mut command = Command::new("cargo");
    command.args(["build", "--profile", profile]).args(args);
    command
}

fn start_wasm_build(profile: &str) -> Result<Child> {
    let libraries = Command::new("rustc").args(["--print", "target-libdir", "--target", WASM]).output()?.stdout;
    if !Path::new(String::from_utf8_lossy(&libraries).trim()).exists() {
        eprintln!("Installing Rust's {WASM} target");
        run(Command::new("rustup").args(["target", "add", WASM]))?;
    }
    Ok(cargo_build(profile, &["--package", "tabcc-wasm", "--target", WASM]).spawn()?)
}

fn main() -> Result<()> {
    let mut steps: Vec<String> = std::env::args().skip(1).collect();
    let profile = match steps.iter().position(|step| step == "--profile") {
        Some(at) if at + 1 < steps.len() => steps.drain(at..at + 2).next_back().unwrap_or_default(),
        _ => "release".into(),
    };
    if steps.is_empty() || !steps.iter().all(|step| STEPS.contains(&step.as_str())) {
        bail!(USAGE);
    }
    let [native, sysroot, wasm] = STEPS.map(|name| steps.iter().any(|step| step == name));
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize()?;
    std::env::set_current_dir(&root)?;
    let built = |target: &str, profile: &str| -> PathBuf {
        root.join("target").join(target).join(if profile == "dev" { "debug" } else { profile })
    };

    // The two builds overlap, since each ends in a long step that uses one core.
    let web_profile = if profile == "release" { "web" } else { &profile };
    let wasm_build = wasm.then(|| start_wasm_build(web_profile)).transpose()?;
    if native {
        run(&mut cargo_build(&profile, &["--package", "tabcc-cli"]))?;
    }
    if sysroot {
        tabcc_sysroot::build(&built("", &profile).join("tabcc"), &root.join("target/sysroot"), &root.join(".cache"))?;
    }
    if let Some(mut build) = wasm_build {
        ensure!(build.wait()?.success(), "the WebAssembly build failed");
        package::write(&built(WASM, web_profile).join("tabcc_wasm.wasm"), &root, profile == "release")?;
    }
    Ok(())
}
