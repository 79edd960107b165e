//! Whether a file reaches other machines, where this machine's envrig is not.

use std::fs;
use std::path::Path;
use std::process::Stdio;

use super::User;

/// Why the file is changed only for a user who names it, if it is.
pub fn reason(file: &Path, user: &User) -> Option<&'static str> {
    if is_tracked(file, user) {
        return Some("git tracks it, and other machines lack this envrig");
    }
    is_synced(file).then_some("Settings Sync carries it to other machines, which lack this envrig")
}

fn is_tracked(file: &Path, user: &User) -> bool {
    let (Ok(real), Some(terminal)) = (fs::canonicalize(file), &user.terminal) else { return false };
    let (Some(folder), Some(name)) = (real.parent(), real.file_name()) else { return false };
    // Without the developer tools, macOS answers any call of git with a dialog.
    if !folder.ancestors().any(|folder| folder.join(".git").exists()) {
        return false;
    }
    let Ok(mut git) = terminal.command("git") else { return false };
    // A repository's own settings may name a monitor, which git would run.
    git.args(["--literal-pathspecs", "-c", "core.fsmonitor=false", "ls-files", "--error-unmatch", "--"]).arg(name);
    git.current_dir(folder).env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
    git.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status().is_ok_and(|status| status.success())
}

/// VS Code keeps a note of the last sync of each kind of file, with a folder for each profile.
fn is_synced(file: &Path) -> bool {
    let Some(user) = file.ancestors().find(|folder| folder.ends_with("User")) else { return false };
    let (Some(folder), Some(kind)) = (file.parent(), file.file_stem().and_then(|stem| stem.to_str())) else {
        return false;
    };
    let profile = folder.strip_prefix(user.join("profiles")).unwrap_or(Path::new(""));
    let has_note = |folder: &Path, kind: &str| folder.join(kind).join(format!("lastSync{kind}.json")).exists();
    let is_the_editors = folder == user || profile != Path::new("");
    is_the_editors && has_note(&user.join("sync").join(profile), kind)
}
