//! The generated half of the npm package: the module, its JavaScript glue, the packs and a list of them all.

use anyhow::Result;
use flate2::Compression;
use flate2::write::GzEncoder;
use std::fs;
use std::io::Write;
use std::path::Path;
use tabcc_extras::MODULE_PATH;
use tabcc_sysroot::sha256;
use wasm_bindgen_cli_support::Bindgen;

pub fn write(module: &Path, root: &Path, keeps_names: bool) -> Result<()> {
    let generated = root.join("dist/generated");
    if generated.exists() {
        fs::remove_dir_all(&generated)?;
    }
    Bindgen::new()
        .input_path(module)
        .out_name("core")
        .web(true)?
        .typescript(true)
        .omit_default_module_path(true)
        .remove_name_section(!keeps_names)
        .remove_producers_section(true)
        .keep_lld_exports(true)
        .generate(&generated)?;

    // A name changes with its contents, so that no cache can pair a script with another version's file.
    // Each URL is spelt out, which is the form that bundlers follow.
    let ship = |name: &str, extension: &str, contents: &[u8]| -> Result<String> {
        let file = format!("{name}-{}.{extension}", &sha256(contents)[..10]);
        fs::write(generated.join(&file), contents)?;
        Ok(format!("new URL('./{file}', import.meta.url)"))
    };
    let unnamed = generated.join("core_bg.wasm");
    let mut list = format!(
        "export const moduleUrl = {};\nexport const packUrls = {{\n",
        ship("tabcc", "wasm", &fs::read(&unnamed)?)?
    );
    fs::remove_file(unnamed)?;
    fs::remove_file(generated.join("core_bg.wasm.d.ts"))?;
    // The second module travels as one more pack of the bundle.
    let extras = fs::read(module.with_file_name("tabcc_extras_module.wasm"))?;
    let extras_entry = format!("@extras\n644 {} {MODULE_PATH}\n", extras.len());
    let mut packs = vec![("extras".to_owned(), extras)];
    for pack in tabcc_sysroot::files_in(&root.join("target/sysroot"))? {
        let mut contents = fs::read(root.join("target/sysroot").join(&pack))?;
        contents.extend(extras_entry.bytes().filter(|_| pack == "index"));
        packs.push((pack, contents));
    }
    for (pack, contents) in packs {
        let mut compressor = GzEncoder::new(Vec::new(), Compression::best());
        compressor.write_all(&contents)?;
        list += &format!("  '{pack}': {},\n", ship(&pack, "pack", &compressor.finish()?)?);
    }
    fs::write(generated.join("assets.js"), list + "};\n")?;
    let types = "export const moduleUrl: URL;\nexport const packUrls: Record<string, URL | undefined>;\n";
    Ok(fs::write(generated.join("assets.d.ts"), types)?)
}
