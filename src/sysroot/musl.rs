//! Builds musl as its Makefile would, with our overlay. See `overlay/README.md`.

use crate::common::{archive_with_head, is_common_header};
use crate::compiler::{Compiler, Object};
use crate::fetch::Release;
use crate::packs::Packs;
use crate::{entries, files_in, own, sources_in};
use anyhow::{Result, ensure};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use tabcc_elf::archive;
use tabcc_platform::Target;

const VERSION: &str = "1.2.5";
const RELEASE: Release = Release {
    debian_package: "musl",
    file: "musl_1.2.5.orig.tar.gz",
    sha256: "a9a118bbe84d8764da0ea0d28b3ab3fae8477fc7e4085d90102b8596fc7c75e4",
    upstream_url: "https://musl.libc.org/releases/musl-1.2.5.tar.gz",
    fixes: &["iconv", "qsort"],
};

/// All of these are in libc itself, so their archives are empty.
const EMPTY_LIBRARIES: [&str; 8] = ["m", "rt", "pthread", "crypt", "util", "xnet", "resolv", "dl"];

/// Lines to add to musl's own files: a file, the text that they follow, and the lines.
const INSERTIONS: [(&str, &str, &str); 2] = [
    // A prompt without a newline must show before the program waits for its answer.
    ("src/stdio/__stdio_read.c", "ssize_t cnt;", "hidden void __show_prompt(FILE *); __show_prompt(f);"),
    // Courses print null pointers, and their notes show what glibc gives.
    // The final `if (0)` drops musl's padding of the digits, which glibc lacks too.
    (
        "src/stdio/vfprintf.c",
        "case 'p':\n\t\t\t",
        "if (!arg.p) { a = \"(nil)\"; z = a + 5; p = 5; fl &= ~ZERO_PAD; break; } if (0)",
    ),
];

/// The memory checker does the work of these functions. Each gets a second name, `__libc_NAME`, which tells it from
/// a program's own function of that name. The overlay's versions give themselves theirs.
const RENAMED: [(&str, &str); 4] = [
    ("memmove", "memmove.c"),
    ("memcpy", "aarch64/memcpy.S"),
    ("memset", "aarch64/memset.S"),
    ("memset", "x86_64/memset.s"),
];

/// The overlay's `heap.c` defines what these do.
const REPLACED: [&str; 3] = ["malloc/lite_malloc.c", "malloc/free.c", "malloc/realloc.c"];

pub struct Source {
    root: PathBuf,
}

fn copy_tree(from: &Path, to: &Path) -> Result<()> {
    for file in files_in(from)? {
        fs::create_dir_all(to.join(&file).parent().unwrap_or(to))?;
        fs::copy(from.join(&file), to.join(&file))?;
    }
    Ok(())
}

/// Expands the shorthand of `alltypes.h.in` into definitions that appear only where a header asks for them.
fn expand_types(template: &str) -> String {
    let expand = |line: &str| {
        let (keyword, rest) = line.strip_suffix(';')?.split_once(' ')?;
        let (guard, definition) = match keyword {
            "TYPEDEF" => (rest.rsplit(' ').next()?.to_owned(), format!("typedef {rest}")),
            "STRUCT" | "UNION" => {
                let keyword = keyword.to_lowercase();
                (format!("{keyword}_{}", rest.split_whitespace().next()?), format!("{keyword} {rest}"))
            }
            _ => return None,
        };
        Some(format!(
            "#if defined(__NEED_{guard}) && !defined(__DEFINED_{guard})\n{definition};\n#define __DEFINED_{guard}\n#endif\n"
        ))
    };
    template.lines().map(|line| expand(line).unwrap_or_else(|| format!("{line}\n"))).collect()
}

impl Source {
    pub fn prepare(cache: &Path, work: &Path) -> Result<Source> {
        let source = Source { root: work.join("musl") };
        RELEASE.unpack(cache, &source.root)?;
        for (file, anchor, addition) in INSERTIONS {
            let text = fs::read_to_string(source.root.join(file))?;
            ensure!(text.matches(anchor).count() == 1, "{file} does not have one '{anchor}'");
            fs::write(source.root.join(file), text.replace(anchor, &format!("{anchor} {addition} ")))?;
        }
        for (name, file) in RENAMED {
            let (path, line) = (source.root.join("src/string").join(file), format!(".set __libc_{name}, {name}"));
            let line = if file.ends_with(".c") { format!("__asm__(\"{line}\");") } else { line };
            fs::write(&path, format!("{}\n{line}\n", fs::read_to_string(&path)?))?;
        }
        fs::write(source.root.join("src/internal/version.h"), format!("#define VERSION \"{VERSION}\"\n"))?;
        Target::ALL.into_iter().try_for_each(|target| source.install_headers(target))?;
        Ok(source)
    }

    /// The public headers for a target.
    pub fn headers(&self, target: Target) -> PathBuf {
        self.root.join(format!("include-{}", target.architecture()))
    }

    fn install_headers(&self, target: Target) -> Result<()> {
        let (headers, arch) = (self.headers(target), self.root.join("arch").join(target.architecture()));
        copy_tree(&self.root.join("include"), &headers)?;
        copy_tree(&self.root.join("arch/generic/bits"), &headers.join("bits"))?;
        copy_tree(&arch.join("bits"), &headers.join("bits"))?;
        copy_tree(&own("overlay/include"), &headers)?;
        let take = |template: &str| -> Result<String> {
            let text = fs::read_to_string(headers.join(template))?;
            fs::remove_file(headers.join(template))?;
            Ok(text)
        };
        fs::write(
            headers.join("bits/alltypes.h"),
            expand_types(&(take("bits/alltypes.h.in")? + &take("alltypes.h.in")?)),
        )?;
        let numbers = take("bits/syscall.h.in")?;
        let aliases: String = numbers
            .lines()
            .filter(|line| line.contains("__NR_"))
            .map(|line| line.replacen("__NR_", "SYS_", 1) + "\n")
            .collect();
        Ok(fs::write(headers.join("bits/syscall.h"), numbers + &aliases)?)
    }

    /// The sources of one of musl's folders. A target's file replaces the portable one of that name, and ours both.
    pub fn sources(&self, folder: &str, target: Target) -> Result<Vec<PathBuf>> {
        let mut by_name = BTreeMap::new();
        for base in [self.root.join(folder), own("overlay").join(folder)] {
            for source in [sources_in(&base)?, sources_in(&base.join(target.architecture()))?].concat() {
                by_name.insert(source.file_stem().map(ToOwned::to_owned), source);
            }
        }
        let mut sources: Vec<_> = by_name.into_values().collect();
        sources.sort_by_key(|source| (source.starts_with(&self.root), source.parent().map(Path::to_owned)));
        Ok(sources)
    }

    pub fn compile(
        &self,
        compiler: &Compiler,
        label: &str,
        sources: &[PathBuf],
        extra_flags: &[&str],
    ) -> Result<Vec<Object>> {
        let arch = format!("arch/{}", compiler.target.architecture());
        let private =
            [arch.as_str(), "arch/generic", "src/include", "src/internal"].map(|folder| self.root.join(folder));
        let includes =
            private.into_iter().chain([self.headers(compiler.target)]).map(|folder| format!("-I{}", folder.display()));
        let includes: Vec<String> = includes.collect();
        let mut flags = vec![
            "-std=c99",
            "-ffreestanding",
            "-D_XOPEN_SOURCE=700",
            "-O2",
            "-frounding-math",
            "-fno-strict-aliasing",
            "-w",
        ];
        flags.extend(includes.iter().map(String::as_str).chain(extra_flags.iter().copied()));
        compiler.compile(label, sources, &flags)
    }

    /// Everything in the library proper.
    pub fn library_sources(&self, target: Target) -> Result<Vec<PathBuf>> {
        let mut sources = Vec::new();
        for folder in entries(&self.root.join("src"))? {
            sources.extend(
                self.sources(&format!("src/{}", folder.file_name().unwrap_or_default().to_string_lossy()), target)?,
            );
        }
        sources.retain(|source| !REPLACED.iter().any(|file| source.ends_with(file)));
        Ok(sources)
    }

    /// `libc.so`, which is also the loader. It needs `libgcc.a` to have been kept.
    pub fn build_shared(&self, compiler: &Compiler, packs: &mut Packs) -> Result<()> {
        let target = compiler.target;
        let sources = [self.library_sources(target)?, self.sources("ldso", target)?].concat();
        let objects = self.compile(compiler, "libc-shared", &sources, &["-fPIC"])?;
        let list = format!("--dynamic-list={}", self.root.join("dynamic.list").display());
        let flags = ["-shared", "-soname=libc.so", "-e_dlstart", "--no-undefined", "--gc-sections", &list];
        let path = format!("{}/lib/libc.so", target.sysroot());
        packs.file(&path, &compiler.link("libc-shared", &objects, &flags, &["libgcc.a"])?, true);
        packs.link(&format!("/lib/ld-musl-{}.so.1", target.architecture()), &path);
        Ok(())
    }

    /// Adds the common parts to the current pack, and starts another for the rest.
    pub fn build(&self, compiler: &Compiler, packs: &mut Packs) -> Result<()> {
        let (target, sysroot) = (compiler.target, compiler.target.sysroot());
        let headers = self.headers(target);
        let add_headers = |packs: &mut Packs, common: bool| -> Result<()> {
            for name in files_in(&headers)?.into_iter().filter(|name| is_common_header(name) == common) {
                packs.file(&format!("{sysroot}/include/{name}"), &fs::read(headers.join(&name))?, false);
            }
            Ok(())
        };
        add_headers(packs, true)?;
        let mut start_files = self.sources("crt", target)?;
        start_files.retain(|source| !source.ends_with("rcrt1.c") && !source.ends_with("Scrt1.c"));
        for object in self.compile(compiler, "crt", &start_files, &["-DCRT"])? {
            packs.file(&format!("{sysroot}/lib/{}", object.name), &object.data, false);
            compiler.keep(&object.name, &object.data)?;
        }
        let (library, head) =
            archive_with_head(self.compile(compiler, "libc", &self.library_sources(target)?, &[])?)?;
        packs.file(&format!("{sysroot}/lib/libc.a{}", archive::HEAD_SUFFIX), &library[..head], false);
        compiler.keep("libc.a", &library)?;
        for name in EMPTY_LIBRARIES {
            packs.file(&format!("{sysroot}/lib/lib{name}.a"), &archive::write(&[]), false);
        }
        packs.start(&format!("{}-rest", target.triple()));
        packs.file(&format!("{sysroot}/lib/libc.a"), &library, false);
        add_headers(packs, false)
    }
}
