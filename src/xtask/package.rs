//! The generated half of the npm package: the module's JavaScript glue, and the assets that are fetched on demand.

use crate::parts::{PARTS, part_of};
use crate::split::split;
use anyhow::Result;
use libdeflater::{CompressionLvl, Compressor};
use std::fs;
use std::path::Path;
use tabcc_sysroot::{files_in, fresh_folder, sha256};
use wasm_bindgen_cli_support::Bindgen;

pub fn write(module: &Path, root: &Path, is_release: bool) -> Result<()> {
    let (generated, shipped) = (root.join("www/package/generated"), root.join("dist/assets"));
    fresh_folder(&generated)?;
    fresh_folder(&shipped)?;
    Bindgen::new()
        .input_path(module)
        .out_name("core")
        .web(true)?
        .typescript(true)
        .demangle(false)
        .omit_default_module_path(true)
        .reset_state_function(true)
        .keep_lld_exports(true)
        .generate(&generated)?;
    let names: Vec<_> = PARTS.iter().map(|part| format!("code-{}", part.0)).collect();
    fs::write(generated.join("parts.ts"), format!("export const parts = {names:?};\n"))?;

    // A profiler needs the functions' names.
    let keeps_names = !is_release || std::env::var_os("TABCC_KEEP_NAMES").is_some();
    let pieces =
        split(&fs::read(generated.join("core_bg.wasm"))?, &fs::read(module)?, PARTS.len(), part_of, keeps_names)?;
    let mut assets = vec![("code".to_owned(), pieces.core)];
    assets.extend(names.into_iter().zip(pieces.parts));
    let sysroot = root.join("target/sysroot");
    for pack in files_in(&sysroot)? {
        assets.push((pack.clone(), fs::read(sysroot.join(pack))?));
    }
    let mut compressor = Compressor::new(if is_release { CompressionLvl::best() } else { CompressionLvl::fastest() });
    // Not every host compresses. A name changes with its contents, so that no cache can mix two versions.
    for (name, contents) in assets {
        let mut packed = vec![0; compressor.gzip_compress_bound(contents.len())];
        let length = compressor.gzip_compress(&contents, &mut packed)?;
        fs::write(shipped.join(format!("{name}-{}.pack", &sha256(&contents)[..10])), &packed[..length])?;
    }
    Ok(())
}
