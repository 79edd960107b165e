//! The file names that a command's name stands for on Windows.

use std::ffi::{OsStr, OsString};

use crate::model::bytes;
use crate::model::vars::Vars;

/// What Windows starts as a process. `PATHEXT` also lists scripts, which only a shell opens.
const PROGRAMS: [&str; 4] = [".com", ".exe", ".bat", ".cmd"];

pub(super) fn is_a_programs(name: &OsStr) -> bool {
    let name = bytes::of(name).to_ascii_lowercase();
    PROGRAMS.iter().any(|extension| name.ends_with(extension.as_bytes()))
}

/// The name itself, then with each extension of `PATHEXT`.
pub(super) fn spellings(name: &OsStr, env: &Vars) -> Vec<OsString> {
    let listed = env.non_empty("PATHEXT").map_or(PROGRAMS.join(";"), |list| list.to_string_lossy().to_lowercase());
    let extensions = listed.split(';').map(str::trim).filter(|extension| extension.starts_with('.'));
    [""].into_iter().chain(extensions).map(|extension| [name, extension.as_ref()].join("".as_ref())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tried(name: &str, pathext: &str) -> String {
        let mut env = Vars::new(true);
        env.set("PathExt", pathext);
        let programs: Vec<OsString> =
            spellings(name.as_ref(), &env).into_iter().filter(|it| is_a_programs(it)).collect();
        programs.join(" ".as_ref()).into_string().unwrap()
    }

    #[test]
    fn pathext_gives_the_order_and_a_script_is_no_program() {
        assert_eq!(tried("npx", ".CMD; .EXE;;.JS;.PS1"), "npx.cmd npx.exe");
        assert_eq!(tried("npx", ""), "npx.com npx.exe npx.bat npx.cmd");
        assert_eq!(tried("python3.12", ".EXE"), "python3.12.exe");
        assert_eq!(tried("Build.BAT", ".EXE"), "Build.BAT Build.BAT.exe");
    }
}
