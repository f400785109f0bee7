//! Builds every scenario in `examples/` into the library.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let folder = Path::new(&env::var_os("CARGO_MANIFEST_DIR").expect("set by cargo")).join("../../examples");
    println!("cargo:rerun-if-changed=../../examples");
    let mut files = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<PathBuf>>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "toml"));
    files.sort_by_key(|file| file.with_extension(""));
    let entry = |file: &PathBuf| {
        format!("Example {{ name: {:?}, text: include_str!({file:?}) }},", file.file_stem().unwrap_or_default())
    };
    let list = format!("&[{}]", files.iter().map(entry).collect::<String>());
    fs::write(Path::new(&env::var_os("OUT_DIR").expect("set by cargo")).join("examples.rs"), list)
}
