//! Link settings that shorten the command's start, which is most of what a cached run costs.

use std::env;
use std::path::Path;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let setting = |name: &str| env::var(name).unwrap_or_default();
    if setting("PROFILE") == "release" && setting("CARGO_CFG_TARGET_OS") == "linux" {
        println!("cargo::rustc-link-arg-bins=-s");
    }
    let is_dynamic_glibc =
        setting("TARGET").ends_with("-linux-gnu") && !setting("CARGO_CFG_TARGET_FEATURE").contains("crt-static");
    // The archive belongs to this system's compiler and glibc. Another linker brings its own unwinder.
    let is_native = setting("TARGET") == setting("HOST") && setting("RUSTC_LINKER").is_empty();
    if !is_dynamic_glibc || !is_native || setting("PROFILE") != "release" {
        return;
    }
    // With the unwinder linked in, libc is the only library left to load.
    let found =
        Command::new("cc").arg("-print-file-name=libgcc_eh.a").output().map(|output| output.stdout).unwrap_or_default();
    if Path::new(String::from_utf8_lossy(&found).trim()).is_absolute() {
        println!("cargo::rustc-link-lib=static:+whole-archive,-bundle=gcc_eh");
    }
}
