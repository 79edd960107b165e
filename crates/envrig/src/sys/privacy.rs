//! The folders that macOS guards. Opening anything in one may show a dialog, and waits until the user answers it.
//!
//! Looking at metadata shows none, so an input there is watched by its metadata alone. envrig opens only what its caller
//! has asked for, or what is in a folder that the user's shell has opened already, and that with a time limit.

use std::cell::Cell;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError, mpsc};
use std::time::Duration;

const IN_HOME: &[&str] = &[
    "Desktop",
    "Documents",
    "Downloads",
    "Movies",
    "Music",
    "Pictures",
    "Library/CloudStorage",
    "Library/Containers",
    "Library/Group Containers",
    "Library/Mobile Documents",
];
/// Removable and network disks.
const VOLUMES: &str = "/Volumes";
/// An open that takes longer is waiting for a dialog.
const PATIENCE: Duration = Duration::from_secs(1);

/// The guarded folders in which an open is still waiting. Another would wait too.
static WAITING: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Those that this process or a child has tried to open. The dialog is the app's, so it has been shown.
static OPENED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

thread_local! {
    static IS_GUESSING: Cell<bool> = const { Cell::new(false) };
}

/// Calls `work`, whose looks are envrig's own idea. They fail where they might show a dialog.
pub(crate) fn without_asking<T>(work: impl FnOnce() -> T) -> T {
    let before = IS_GUESSING.replace(true);
    let result = work();
    IS_GUESSING.set(before);
    result
}

/// Says that the user's shell, or a call that was asked for, has tried to open `path`.
pub(crate) fn note_opened(path: &Path) {
    let mut opened = OPENED.lock().unwrap_or_else(PoisonError::into_inner);
    let new = guard_of(path).filter(|guard| !opened.contains(guard));
    opened.extend(new);
}

/// The guarded folder that `path` leads into.
fn guard_of(path: &Path) -> Option<PathBuf> {
    if !super::macos::applies_to_this_process() {
        return None;
    }
    let (real, home) = (path.canonicalize().ok()?, std::env::home_dir()?.canonicalize().ok()?);
    let in_home = IN_HOME.iter().map(|name| home.join(name)).find(|folder| real.starts_with(folder));
    let volume = || real.ancestors().find(|it| it.parent() == Some(VOLUMES.as_ref())).map(Path::to_owned);
    in_home.or_else(|| volume().filter(|volume| !home.starts_with(volume)))
}

pub(crate) fn guards(path: &Path) -> bool {
    guard_of(path).is_some()
}

/// Calls `open` for `path`. While a dialog holds that up, the path counts as refused.
pub(crate) fn in_time<T: Send + 'static>(path: &Path, open: fn(&Path) -> io::Result<T>) -> io::Result<T> {
    let Some(guard) = guard_of(path) else { return open(path) };
    if !IS_GUESSING.get() {
        note_opened(path);
    } else if !OPENED.lock().unwrap_or_else(PoisonError::into_inner).contains(&guard) {
        return Err(io::Error::other("opening it might show a dialog"));
    }
    within_patience(guard, path, open)
}

fn within_patience<T: Send + 'static>(guard: PathBuf, path: &Path, open: fn(&Path) -> io::Result<T>) -> io::Result<T> {
    let waiting = || WAITING.lock().unwrap_or_else(PoisonError::into_inner);
    let refusal = || io::Error::new(io::ErrorKind::PermissionDenied, "macOS is asking whether this app may read it");
    if waiting().contains(&guard) {
        return Err(refusal());
    }
    let ((sender, receiver), path, own_guard) = (mpsc::channel(), path.to_owned(), guard.clone());
    std::thread::Builder::new().name("envrig".into()).spawn(move || {
        let _ = sender.send(open(&path));
        waiting().retain(|other| *other != own_guard);
    })?;
    receiver.recv_timeout(PATIENCE).unwrap_or_else(|_| {
        // With the lock held, an answer that comes just now is either seen here or takes the entry off again.
        let mut waiting = waiting();
        receiver.try_recv().unwrap_or_else(|_| {
            waiting.push(guard);
            Err(refusal())
        })
    })
}

pub(crate) fn read_dir(folder: impl AsRef<Path>) -> io::Result<std::fs::ReadDir> {
    in_time(folder.as_ref(), |folder| std::fs::read_dir(folder))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dialog_holds_up_no_caller_and_the_folder_opens_once_it_is_answered() {
        static DIALOG: Mutex<()> = Mutex::new(());
        let open = || within_patience("guard".into(), "file".as_ref(), |_| Ok(DIALOG.lock().is_ok()));
        let shown = DIALOG.lock().unwrap();
        for _ in 0..2 {
            assert_eq!(open().unwrap_err().kind(), io::ErrorKind::PermissionDenied);
        }
        assert_eq!(*WAITING.lock().unwrap(), [Path::new("guard")]);
        drop(shown);
        assert!((0..6000).any(|_| open().inspect_err(|_| std::thread::sleep(Duration::from_millis(10))).is_ok()));
    }
}
