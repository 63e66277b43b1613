//! Sets the options with which the WebAssembly module is linked.
#![allow(clippy::disallowed_methods)]

fn main() {
    if std::env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "wasm32") {
        // This is the stack of a native main thread, on which the limits of nesting were chosen.
        println!("cargo::rustc-link-arg-cdylib=-zstack-size={}", 8 << 20);
        // The functions' names are a fifth of the download. wasm-bindgen reads the section that is kept.
        println!("cargo::rustc-link-arg-cdylib=--strip-all");
        println!("cargo::rustc-link-arg-cdylib=--keep-section=target_features");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
