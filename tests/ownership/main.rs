//! Files that another user owns. Making them takes root, so these tests have a process of their own that keeps it,
//! and only the command runs as `nobody`.

#[cfg(target_os = "linux")]
#[macro_use]
extern crate envrig_test_macro;

cfg_if::cfg_if! {
    if #[cfg(target_os = "linux")] {
        mod files;
        #[path = "../runner/mod.rs"]
        mod runner;

        use runner::main;
    } else {
        fn main() {}
    }
}
