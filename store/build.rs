//! What the store must know of the source tree.

use std::{
    fs,
    hash::{DefaultHasher, Hasher},
    io,
    path::Path,
};

fn main() -> io::Result<()> {
    // The migrations are compiled in, and Cargo cannot tell by itself that one was added.
    println!("cargo:rerun-if-changed=../migrations");

    // A snapshot is good only for the code that folded it, and nobody has to remember to say so.
    let mut rules = DefaultHasher::new();
    for folder in ["../schema/src", "../domain/src"] {
        println!("cargo:rerun-if-changed={folder}");
        digest(Path::new(folder), &mut rules)?;
    }
    println!("cargo:rustc-env=RULES_DIGEST={:016x}", rules.finish());
    Ok(())
}

fn digest(path: &Path, into: &mut DefaultHasher) -> io::Result<()> {
    if !path.is_dir() {
        return fs::read(path).map(|source| into.write(&source));
    }
    let entries = fs::read_dir(path)?.map(|entry| Ok(entry?.path()));
    let mut paths = entries.collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    paths.iter().try_for_each(|path| digest(path, into))
}
