//! Gets pinned source releases, from Debian's source packages or else from their authors, and caches them.

use crate::{entries, run, sha256};
use anyhow::{Context, Result, ensure};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const DEBIAN_SUITE: &str = "trixie";

pub struct Release {
    pub debian_package: &'static str,
    /// What Debian calls the release's tarball.
    pub file: &'static str,
    pub sha256: &'static str,
    pub upstream_url: &'static str,
    /// Debian's patches are applied if their names hold one of these words.
    pub fixes: &'static [&'static str],
}

impl Release {
    /// Unpacks the release into a new folder, with its fixes applied.
    pub fn unpack(&self, cache: &Path, folder: &Path) -> Result<()> {
        let cache = cache.join("sources");
        let tarball = cache.join(self.file);
        if !tarball.exists() {
            eprintln!("Downloading {}", self.file);
            fs::create_dir_all(&cache)?;
            if let Err(error) = self.download_from_debian(&cache) {
                eprintln!("Debian's copy is not available ({error}), so trying {}", self.upstream_url);
                run(Command::new("curl")
                    .args(["--fail", "--location", "--silent", "--show-error", self.upstream_url, "--output"])
                    .arg(&tarball))?;
            }
        }
        ensure!(
            sha256(&fs::read(&tarball)?) == self.sha256,
            "{} is not the pinned release: delete it and try again",
            tarball.display()
        );
        fs::create_dir_all(folder)?;
        run(Command::new("tar").arg("-xf").arg(&tarball).args(["--strip-components=1", "-C"]).arg(folder))?;
        if self.fixes.is_empty() { Ok(()) } else { self.apply_fixes(&cache, folder) }
    }

    /// Uses the machine's own mirror with a private list of sources, so that it needs no root and changes nothing.
    fn download_from_debian(&self, cache: &Path) -> Result<()> {
        let query = ["indextargets", "--format", "$(REPO_URI)", "Origin: Debian", "Label: Debian"];
        let mut mirrors = Command::new("apt-get").args(query).output()?.stdout;
        if mirrors.is_empty() {
            // A machine that has never fetched its lists knows no origins, but does list its sources.
            mirrors = Command::new("apt-get").args(&query[..3]).arg("--no-release-info").output()?.stdout;
        }
        let mirrors = String::from_utf8_lossy(&mirrors);
        let mirror = mirrors
            .lines()
            .find(|url| url.trim_end_matches('/').ends_with("/debian"))
            .context("apt knows no Debian mirror")?;
        let state = cache.join("apt");
        fs::create_dir_all(state.join("lists/partial"))?;
        // The tarball's hash is pinned, and apt checks the rest against the archive's signature.
        fs::write(
            state.join("sources.list"),
            format!(
                "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] {mirror} {DEBIAN_SUITE} main\n"
            ),
        )?;
        let settings: [(&str, PathBuf); 4] = [
            ("Dir::Etc::SourceList", state.join("sources.list")),
            ("Dir::Etc::SourceParts", "-".into()),
            ("Dir::State::Lists", state.join("lists")),
            ("Dir::Cache", state.clone()),
        ];
        for action in [&["update"][..], &["source", "--download-only", self.debian_package]] {
            let mut apt = Command::new("apt-get");
            apt.current_dir(cache).stdout(Stdio::null()).args(["-qq", "-oAPT::Sandbox::User=root"]);
            run(apt.args(settings.iter().map(|(name, path)| format!("-o{name}={}", path.display()))).args(action))?;
        }
        ensure!(cache.join(self.file).exists(), "Debian has moved on to another release");
        Ok(())
    }

    fn apply_fixes(&self, cache: &Path, folder: &Path) -> Result<()> {
        let is_ours = |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            name.starts_with(&format!("{}_", self.debian_package)) && name.contains(".debian.tar")
        };
        let Some(packaging) = entries(cache)?.into_iter().rfind(is_ours) else {
            eprintln!(
                "warning: {} lacks the later fixes for {}, which come with Debian's copy",
                self.file,
                self.fixes.join(" and ")
            );
            return Ok(());
        };
        run(Command::new("tar").arg("-xf").arg(packaging).arg("-C").arg(folder))?;
        for patch in fs::read_to_string(folder.join("debian/patches/series"))?.lines() {
            if self.fixes.iter().any(|word| patch.contains(word)) {
                run(Command::new("patch").current_dir(folder).args([
                    "--silent",
                    "-p1",
                    "-i",
                    &format!("debian/patches/{patch}"),
                ]))?;
            }
        }
        Ok(())
    }
}
