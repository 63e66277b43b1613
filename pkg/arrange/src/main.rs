//! `arrange <IN >OUT` renumbers a WebAssembly module so that gzip packs it better. No instruction is added or dropped.
//!
//! gzip finds a repetition only if it is exact and less than 32 KB away. But compilers scatter the copies of a generic
//! function, and give each its own numbers for locals and its own size of frame.

mod frames;
mod function;
mod habits;
mod locals;
mod module;
mod order;
#[cfg(test)]
mod tests;
mod variables;

use std::error::Error;
use std::io::{self, Read, Write};

use wasmparser::{Validator, WasmFeatures};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

#[expect(clippy::disallowed_methods, reason = "it is a build tool")]
fn main() -> Result<()> {
    let mut module = Vec::new();
    io::stdin().read_to_end(&mut module)?;
    Ok(io::stdout().write_all(&arrange(&module)?)?)
}

fn arrange(module: &[u8]) -> Result<Vec<u8>> {
    // Later versions have more ways to branch than `variables` knows.
    let validate = |module: &[u8]| Validator::new_with_features(WasmFeatures::WASM2).validate_all(module);
    validate(module)?;
    let code = module::read(module)?;
    let arranged = module::write(module, &code, &order::choose(&code))?;
    validate(&arranged)?;
    Ok(arranged)
}
