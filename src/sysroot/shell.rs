//! Builds the shell (dash) and the utilities (toybox), which run as guest programs from `/usr/bin`.
//! The emulator runs both targets side by side, so one target's build serves both.
//! Each project generates some of its own sources, with `sh`, `bash` and the build machine's `cc`.

use crate::compiler::Compiler;
use crate::fetch::Release;
use crate::packs::Packs;
use crate::{entries, own, run, sources_in};
use anyhow::{Result, ensure};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const DASH: Release = Release {
    debian_package: "dash",
    file: "dash_0.5.12.orig.tar.gz",
    sha256: "6a474ac46e8b0b32916c4c60df694c82058d3297d8b385b74508030ca4a8f28a",
    upstream_url: "http://gondor.apana.org.au/~herbert/dash/files/dash-0.5.12.tar.gz",
    fixes: &[],
};

/// This is Debian's repacking of the release, so Debian is its only source.
const TOYBOX: Release = Release {
    debian_package: "toybox",
    file: "toybox_0.8.9+dfsg.orig.tar.xz",
    sha256: "16fb5967531e88ca33b8c9142376987617ebe52e34e2b3f3a779603674b7d07c",
    upstream_url: "https://ftp.debian.org/debian/pool/main/t/toybox/toybox_0.8.9+dfsg.orig.tar.xz",
    fixes: &[],
};

const DASH_SOURCES: &str = "alias.c arith_yacc.c arith_yylex.c cd.c error.c eval.c exec.c expand.c histedit.c input.c \
    jobs.c mail.c main.c memalloc.c miscbltin.c mystring.c options.c parser.c redir.c show.c trap.c output.c system.c \
    var.c bltin/printf.c bltin/test.c bltin/times.c";

const UTILITIES: &str = "basename cat chmod clear cmp comm cp cut date dirname du echo egrep env expr false fgrep find \
    grep head id kill ln ls md5sum mkdir mkfifo mktemp mv nl od paste printenv printf pwd readlink realpath rev rm rmdir \
    sed seq sha256sum sleep sort stat tac tail tee test time timeout touch tr true uname uniq wc which whoami xargs xxd yes";
const TOYBOX_FEATURES: &str = "toybox toybox_fork toybox_float toybox_help toybox_help_dashdash toybox_i18n toybox_lsm_none \
    sort_float";

/// What a program is compiled against and linked with.
pub struct Library<'a> {
    pub compiler: &'a Compiler,
    pub headers: PathBuf,
}

pub fn build(library: &Library, cache: &Path, packs: &mut Packs) -> Result<()> {
    packs.start("shell");
    packs.file("/usr/bin/dash", &dash(library, cache)?, true);
    packs.link("/usr/bin/sh", "dash");
    packs.start("utilities");
    packs.file("/usr/bin/toybox", &toybox(library, cache)?, true);
    UTILITIES.split(' ').for_each(|name| packs.link(&format!("/usr/bin/{name}"), "toybox"));
    Ok(())
}

impl Library<'_> {
    fn program(&self, name: &str, folder: &Path, sources: &[PathBuf], flags: &[&str]) -> Result<Vec<u8>> {
        let includes = [folder, &self.headers, &own("include")].map(|folder| format!("-I{}", folder.display()));
        let mut flags = [flags, &["-Os", "-w", "-ffunction-sections", "-fdata-sections"]].concat();
        flags.extend(includes.iter().map(String::as_str));
        let objects = self.compiler.compile(name, sources, &flags)?;
        self.compiler.link(
            name,
            &objects,
            &["-static", "-s", "--gc-sections", "crt1.o", "crti.o"],
            &["libc.a", "libgcc.a", "crtn.o"],
        )
    }
}

fn dash(library: &Library, cache: &Path) -> Result<Vec<u8>> {
    let root = library.compiler.work.join("dash-source");
    DASH.unpack(cache, &root)?;
    let (folder, config) = (root.join("src"), own("shell/dash_config.h").display().to_string());
    let generate = format!(
        "sh mktokens; cc -include \"$0\" -E -x c -o builtins.def builtins.def.in; sh mkbuiltins builtins.def
        for helper in mkinit mknodes mksyntax; do cc -w -o $helper $helper.c; done
        ./mkinit {DASH_SOURCES}; ./mknodes nodetypes nodes.c.pat; ./mksyntax"
    );
    run(Command::new("sh").current_dir(&folder).args(["-ec", &generate, &config]))?;
    let names = ["builtins.c", "init.c", "nodes.c", "syntax.c"].into_iter().chain(DASH_SOURCES.split(' '));
    let sources: Vec<PathBuf> = names.map(|name| folder.join(name)).chain([own("shell/signal_names.c")]).collect();
    library.program("dash", &folder, &sources, &["-include", &config])
}

fn toybox(library: &Library, cache: &Path) -> Result<Vec<u8>> {
    let root = library.compiler.work.join("toybox-source");
    TOYBOX.unpack(cache, &root)?;
    let is_wanted = |name: &str| {
        UTILITIES.split(' ').chain(TOYBOX_FEATURES.split(' ')).any(|wanted| wanted.eq_ignore_ascii_case(name))
    };
    let toys =
        entries(&root.join("toys"))?.iter().map(|folder| sources_in(folder)).collect::<Result<Vec<_>>>()?.concat();
    let mut sources = [vec![root.join("main.c"), own("shell/buffering.c")], sources_in(&root.join("lib"))?].concat();
    let mut config = "CONFIG_TOYBOX_FORK=y\n# CONFIG_TOYBOX_ON_ANDROID is not set\nCONFIG_TOYBOX_UID_SYS=100\nCONFIG_TOYBOX_UID_USR=500\n".to_owned();
    for path in [root.join("Config.in")].iter().chain(&toys) {
        let text = String::from_utf8_lossy(&fs::read(path)?).into_owned();
        let options: Vec<&str> = text.lines().filter_map(|line| line.strip_prefix("config ")).map(str::trim).collect();
        for option in options.iter().filter(|option| !option.starts_with("TOYBOX_UID")) {
            config += &if is_wanted(option) {
                format!("CONFIG_{option}=y\n")
            } else {
                format!("# CONFIG_{option} is not set\n")
            };
        }
        if toys.contains(path) && options.into_iter().any(is_wanted) {
            sources.push(path.clone());
        }
    }
    fs::write(root.join(".config"), config)?;
    let generated =
        Command::new("bash").current_dir(&root).arg("scripts/make.sh").env("NOBUILD", "1").env("CC", "cc").output()?;
    ensure!(
        generated.status.success(),
        "toybox's headers were not generated:\n{}",
        String::from_utf8_lossy(&generated.stderr)
    );
    library.program(
        "toybox",
        &root,
        &sources,
        &["-funsigned-char", "-fno-strict-aliasing", "-Dsetvbuf=choose_buffering"],
    )
}
