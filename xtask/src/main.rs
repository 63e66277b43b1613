//! `cargo xtask generate` writes the files that follow from the code: the reference pages of the rules and plugins, the
//! JSON Schemas, and the npm package's TypeScript types. With `--check` it writes nothing, and fails if one is stale.
#![allow(clippy::disallowed_methods, clippy::disallowed_types)]

mod pages;
mod schemas;
mod typescript;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};

/// A generated file.
struct Generated {
    /// The path from the top of the repository.
    path: String,
    content: String,
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let words: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let only_checks = match words[..] {
        ["generate"] => false,
        ["generate", "--check"] => true,
        _ => bail!("usage: cargo xtask generate [--check]"),
    };
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");

    let mut files = vec![
        pages::rules()?,
        pages::plugins()?,
        typescript::types(&root)?,
    ];
    files.extend(schemas::all());

    let mut stale = Vec::new();
    for file in files {
        let path = root.join(&file.path);
        // Comparing by line lets git change the line endings of a checkout.
        let written = fs::read_to_string(&path).unwrap_or_default();
        if written.lines().eq(file.content.lines()) {
            continue;
        }
        if only_checks {
            stale.push(file.path);
        } else {
            fs::write(&path, file.content)
                .with_context(|| format!("cannot write {}", file.path))?;
            println!("wrote {}", file.path);
        }
    }
    if !stale.is_empty() {
        bail!(
            "these files are stale, so run `cargo xtask generate`: {}",
            stale.join(", ")
        );
    }
    Ok(())
}
