//! The operating system's name and version, and its programs that only pretend to be there.

use std::path::Path;

use bstr::ByteSlice;

use crate::inputs::Dependency;
use crate::sys::text;

fn read(file: impl AsRef<Path>) -> Option<String> {
    text::read_limited(file.as_ref(), 1 << 20).ok().and_then(|bytes| String::from_utf8(bytes).ok())
}

pub(super) fn name() -> String {
    let name = match std::env::consts::OS {
        "macos" => read("/System/Library/CoreServices/SystemVersion.plist").and_then(|plist| from_plist(&plist)),
        #[cfg(windows)]
        "windows" => from_registry(),
        _ => read("/etc/os-release")
            .or_else(|| read("/usr/lib/os-release"))
            .and_then(|release| from_os_release(&release)),
    };
    name.unwrap_or_else(|| std::env::consts::OS.to_owned())
}

fn from_os_release(release: &str) -> Option<String> {
    let name = release.lines().find_map(|line| line.strip_prefix("PRETTY_NAME="))?.trim().trim_matches(['"', '\'']);
    let names_the_kernel = !cfg!(target_os = "linux") || name.contains("Linux");
    Some(if names_the_kernel { name.to_owned() } else { format!("{name} (Linux)") })
}

fn from_plist(plist: &str) -> Option<String> {
    let (_, after_key) = plist.split_once("<key>ProductVersion</key>")?;
    Some(format!("macOS {}", after_key.split_once("<string>")?.1.split_once("</string>")?.0))
}

#[cfg(windows)]
fn from_registry() -> Option<String> {
    let key = windows_registry::LOCAL_MACHINE.open(r"SOFTWARE\Microsoft\Windows NT\CurrentVersion").ok()?;
    of_windows(&|name| key.get_string(name).ok())
}

/// From the values of the registry's `CurrentVersion`. The monthly patch level is left out.
#[cfg(any(windows, test))]
fn of_windows(value: &dyn Fn(&str) -> Option<String>) -> Option<String> {
    const FIRST_BUILD_OF_11: u32 = 22000;
    let (mut name, build) = (value("ProductName")?, value("CurrentBuild")?.parse::<u32>().ok()?);
    // Windows 11 still calls itself 10 there.
    if build >= FIRST_BUILD_OF_11 {
        name = name.replace("Windows 10", "Windows 11");
    }
    let release = value("DisplayVersion").map(|release| format!(" {release}")).unwrap_or_default();
    Some(format!("{name}{release} (build {build})"))
}

/// Whether running the file would only open the system's offer to install it. `root` is the file system's.
pub(super) fn is_install_stub(root: &Path, file: &Path) -> bool {
    const DEVELOPER: &[&str] =
        &["git", "python3", "pip3", "make", "cc", "c++", "gcc", "g++", "clang", "clang++", "swift"];
    if let Some(aliases) = file.parent().filter(|folder| folder.ends_with("Microsoft/WindowsApps")) {
        let is_python = file.file_stem().is_some_and(|name| name == "python" || name == "python3");
        return is_python && Dependency::matching(aliases, "PythonSoftwareFoundation.*").names().is_empty();
    }
    let Some(name) = file.strip_prefix(root.join("usr/bin")).ok().and_then(Path::to_str) else { return false };
    let has = |folder: &str| root.join(folder).read_dir().is_ok_and(|mut entries| entries.next().is_some());
    match name {
        _ if !root.join("System/Library/CoreServices").is_dir() => false,
        "java" | "javac" => !has("Library/Java/JavaVirtualMachines"),
        _ => {
            let homes = [
                "var/db/xcode_select_link",
                "Applications/Xcode.app/Contents/Developer",
                "Library/Developer/CommandLineTools",
            ];
            // Each of the many others links the library that finds the real tool.
            let is_shim =
                || text::read_limited(file, 1 << 20).is_ok_and(|code| code.contains_str("/usr/lib/libxcselect.dylib"));
            !homes.iter().any(|home| has(&format!("{home}/usr/bin"))) && (DEVELOPER.contains(&name) || is_shim())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_read_from_each_systems_file() {
        let release = "NAME=x\nPRETTY_NAME=\"Debian GNU/Linux 12 (bookworm)\"\n";
        assert_eq!(from_os_release(release).unwrap(), "Debian GNU/Linux 12 (bookworm)");
        let plist = "<key>ProductName</key><string>macOS</string>\n<key>ProductVersion</key>\n\t<string>15.1</string>";
        assert_eq!(from_plist(plist).unwrap(), "macOS 15.1");
    }

    #[test]
    fn windows_11_is_told_from_10_by_its_build() {
        let name = |values: [&str; 3]| {
            let at = |name: &str| ["ProductName", "CurrentBuild", "DisplayVersion"].iter().position(|it| *it == name);
            of_windows(&|name| Some(values[at(name)?].to_owned()).filter(|value| !value.is_empty())).unwrap()
        };
        assert_eq!(name(["Windows 10 Pro", "26100", "24H2"]), "Windows 11 Pro 24H2 (build 26100)");
        assert_eq!(name(["Windows 10 Home", "19045", "22H2"]), "Windows 10 Home 22H2 (build 19045)");
        assert_eq!(name(["Windows Server 2019 Standard", "17763", ""]), "Windows Server 2019 Standard (build 17763)");
    }

    #[test]
    fn git_is_a_stub_on_macos_until_the_developer_tools_are_there() {
        let root = tempfile::tempdir().unwrap();
        let is_stub = |file: &str| is_install_stub(root.path(), &root.path().join(file));
        assert!(!is_stub("usr/bin/git"));
        std::fs::create_dir_all(root.path().join("System/Library/CoreServices")).unwrap();
        assert!(
            is_stub("usr/bin/git")
                && is_stub("usr/bin/java")
                && !is_stub("usr/bin/ruby")
                && !is_stub("opt/homebrew/bin/git")
        );
        std::fs::create_dir_all(root.path().join("usr/bin")).unwrap();
        std::fs::write(root.path().join("usr/bin/lldb"), b"\0/usr/lib/libxcselect.dylib\0").unwrap();
        assert!(is_stub("usr/bin/python3") && is_stub("usr/bin/lldb"));
        std::fs::create_dir_all(root.path().join("Library/Developer/CommandLineTools/usr/bin/git")).unwrap();
        assert!(!is_stub("usr/bin/git") && !is_stub("usr/bin/lldb"));
    }

    #[test]
    fn python_is_a_stub_on_windows_until_the_stores_is_there() {
        let root = tempfile::tempdir().unwrap();
        let aliases = root.path().join("Microsoft/WindowsApps");
        let is_stub = |name: &str| is_install_stub(root.path(), &aliases.join(name));
        assert!(is_stub("python3.exe") && !is_stub("winget.exe"));
        std::fs::create_dir_all(aliases.join("PythonSoftwareFoundation.Python.3.13_x")).unwrap();
        assert!(!is_stub("python3.exe"));
    }
}
