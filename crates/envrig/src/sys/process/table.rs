//! What the system tells of other processes: `/proc` on Linux, `libproc` and `sysctl` on macOS.

use rustix::process::Pid;
pub(crate) use system::*;

use crate::model::vars::Vars;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Activity {
    Running,
    Waiting,
    Ended,
}

/// How a process was started.
pub(crate) struct Invocation {
    pub program: std::path::PathBuf,
    pub arguments: Vec<Vec<u8>>,
    /// Empty on macOS for a program that the system protects, such as `/bin/zsh`.
    pub env: Vars,
}

pub(crate) fn all() -> Vec<Pid> {
    let mut all = Vec::new();
    for_each_process(|pid| all.push(pid));
    all
}

pub(crate) fn session_of(pid: Pid) -> i32 {
    // SAFETY: `getsid` only reads. rustix's wrapper cannot express the session 0 of kernel threads.
    unsafe { libc::getsid(pid.as_raw_pid()) }
}

/// The processes of a session that have not ended, but for its leader.
pub(crate) fn session_members(leader: Pid) -> Vec<(Pid, Activity)> {
    let members = all().into_iter().filter(|&pid| pid != leader && session_of(pid) == leader.as_raw_pid());
    members.map(|pid| (pid, activity(pid))).filter(|(_, activity)| *activity != Activity::Ended).collect()
}

/// The processes of a session that have not ended. Where the system lists none, the leader is all that is known.
pub(super) fn living_in_session(leader: Pid) -> Vec<Pid> {
    let mut all = all();
    if all.is_empty() {
        return vec![leader];
    }
    all.retain(|&pid| session_of(pid) == leader.as_raw_pid() && activity(pid) != Activity::Ended);
    all
}

/// The same, with the sessions that those processes have started. `sessions` remembers them from call to call, since
/// a parent may end first. An empty one is forgotten, since its id may be used again.
pub(super) fn living_in_tree(leader: Pid, sessions: &mut std::collections::HashSet<i32>) -> Vec<Pid> {
    let all: Vec<(Pid, i32)> = all().into_iter().map(|pid| (pid, session_of(pid))).collect();
    if all.is_empty() {
        return vec![leader];
    }
    sessions.insert(leader.as_raw_pid());
    let leaders = all.iter().filter(|(pid, session)| pid.as_raw_pid() == *session);
    let started_by: Vec<(i32, i32)> = leaders.filter_map(|&(pid, own)| Some((own, session_of(parent(pid)?)))).collect();
    while let Some(&(new, _)) = started_by.iter().find(|(own, by)| !sessions.contains(own) && sessions.contains(by)) {
        sessions.insert(new);
    }
    sessions.retain(|session| all.iter().any(|(_, found)| found == session));
    let inside = all.into_iter().filter(|(_, session)| sessions.contains(session));
    inside.map(|(pid, _)| pid).filter(|&pid| activity(pid) != Activity::Ended).collect()
}

/// Reads macOS's `KERN_PROCARGS2`: the count of arguments, the program, padding, the arguments, the environment.
#[cfg(any(target_vendor = "apple", test))]
fn parse_procargs(block: &[u8]) -> Option<Invocation> {
    let (count, rest) = block.split_first_chunk::<4>()?;
    let mut strings = rest.split(|&byte| byte == 0);
    let program = crate::model::bytes::path(strings.next()?);
    let mut strings = strings.skip_while(|padding| padding.is_empty());
    let arguments = strings.by_ref().take(usize::try_from(i32::from_ne_bytes(*count)).ok()?).map(Vec::from).collect();
    // The system's own strings follow the environment, after an empty one.
    let env: Vec<&[u8]> = strings.take_while(|entry| !entry.is_empty()).collect();
    Some(Invocation { program, arguments, env: Vars::from_nul_separated(&env.join(&0)) })
}

#[cfg(not(target_vendor = "apple"))]
mod system {
    use std::fs;
    use std::os::unix::fs::FileTypeExt;

    use super::*;

    /// It allocates nothing, so a fork may call it.
    pub(crate) fn for_each_process(mut visit: impl FnMut(Pid)) {
        use rustix::fs::{Mode, OFlags, RawDir};
        let Ok(folder) = rustix::fs::open(c"/proc", OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty()) else { return };
        let mut buffer = [std::mem::MaybeUninit::uninit(); 8192];
        let mut entries = RawDir::new(folder, &mut buffer);
        while let Some(Ok(entry)) = entries.next() {
            if let Some(pid) = entry.file_name().to_str().ok().and_then(|name| Pid::from_raw(name.parse().ok()?)) {
                visit(pid);
            }
        }
    }

    pub(crate) fn activity(pid: Pid) -> Activity {
        activity_in(format!("/proc/{pid}").as_ref())
    }

    /// Whether any of its threads runs, or waits for a processor or a disk.
    pub(crate) fn is_at_work(pid: Pid) -> bool {
        let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
        threads.into_iter().any(|thread| activity_in(&thread.path()) == Activity::Running)
    }

    fn activity_in(folder: &std::path::Path) -> Activity {
        let status = fs::read(folder.join("stat")).unwrap_or_default();
        match status.iter().rposition(|&byte| byte == b')').and_then(|name_end| status.get(name_end + 2)) {
            Some(b'R' | b'D') => Activity::Running,
            None | Some(b'Z' | b'X') => Activity::Ended,
            Some(_) => Activity::Waiting,
        }
    }

    pub(crate) fn parent(pid: Pid) -> Option<Pid> {
        let status = fs::read(format!("/proc/{pid}/stat")).ok()?;
        Pid::from_raw(String::from_utf8_lossy(&status).rsplit_once(')')?.1.split_whitespace().nth(1)?.parse().ok()?)
    }

    pub(crate) fn arguments(pid: Pid) -> Option<Vec<Vec<u8>>> {
        let line = fs::read(format!("/proc/{pid}/cmdline")).ok()?;
        Some(line.strip_suffix(b"\0")?.split(|&byte| byte == 0).map(Vec::from).collect())
    }

    pub(crate) fn invocation(pid: Pid) -> Option<Invocation> {
        let arguments = arguments(pid)?;
        // It is empty in the middle of an `exec`.
        let env = fs::read(format!("/proc/{pid}/environ")).ok().filter(|block| !block.is_empty())?;
        let program = fs::read_link(format!("/proc/{pid}/exe")).ok()?;
        let unchanged = self::arguments(pid).as_ref() == Some(&arguments);
        unchanged.then(|| Invocation { program, arguments, env: Vars::from_nul_separated(&env) })
    }

    pub(crate) fn reads_a_terminal(pid: Pid) -> bool {
        fs::metadata(format!("/proc/{pid}/fd/0")).is_ok_and(|input| input.file_type().is_char_device())
    }
}

#[cfg(target_vendor = "apple")]
mod system {
    use super::*;

    /// It allocates nothing, so a fork may call it.
    pub(crate) fn for_each_process(visit: impl FnMut(Pid)) {
        let mut pids = [0 as libc::pid_t; 1 << 14];
        // SAFETY: the buffer's size in bytes is passed with it.
        let count = unsafe { libc::proc_listallpids(pids.as_mut_ptr().cast(), size_of_val(&pids[..]) as i32) };
        pids.iter().take(usize::try_from(count).unwrap_or(0)).copied().filter_map(Pid::from_raw).for_each(visit);
    }

    /// # Safety
    /// `T` must be the plain C struct that `flavor` fills.
    unsafe fn info<T>(pid: Pid, flavor: i32) -> Option<T> {
        let (mut info, size) = (std::mem::MaybeUninit::<T>::zeroed(), size_of::<T>() as i32);
        // SAFETY: the buffer's size is passed with it, and the caller vouches for its type.
        unsafe {
            (libc::proc_pidinfo(pid.as_raw_pid(), flavor, 0, info.as_mut_ptr().cast(), size) == size)
                .then(|| info.assume_init())
        }
    }

    pub(crate) fn activity(pid: Pid) -> Activity {
        // SAFETY: this flavor fills a `proc_taskinfo`. It fails for a process that has ended.
        match unsafe { info::<libc::proc_taskinfo>(pid, libc::PROC_PIDTASKINFO) } {
            Some(task) if task.pti_numrunning > 0 => Activity::Running,
            Some(_) => Activity::Waiting,
            None => Activity::Ended,
        }
    }

    pub(crate) fn is_at_work(pid: Pid) -> bool {
        activity(pid) == Activity::Running
    }

    pub(crate) fn parent(pid: Pid) -> Option<Pid> {
        // SAFETY: this flavor fills a `proc_bsdinfo`.
        Pid::from_raw(unsafe { info::<libc::proc_bsdinfo>(pid, libc::PROC_PIDTBSDINFO) }?.pbi_ppid.try_into().ok()?)
    }

    pub(crate) fn arguments(pid: Pid) -> Option<Vec<Vec<u8>>> {
        invocation(pid).map(|invocation| invocation.arguments)
    }

    pub(crate) fn invocation(pid: Pid) -> Option<Invocation> {
        let mut query = [libc::CTL_KERN, libc::KERN_PROCARGS2, pid.as_raw_pid()];
        // SAFETY: it takes a plain number. The system refuses a larger buffer than this limit.
        let mut block = vec![0u8; usize::try_from(unsafe { libc::sysconf(libc::_SC_ARG_MAX) }).ok()?];
        let mut length = block.len();
        // SAFETY: both buffers' lengths are passed with them, and nothing is set.
        let status = unsafe {
            libc::sysctl(query.as_mut_ptr(), 3, block.as_mut_ptr().cast(), &mut length, std::ptr::null_mut(), 0)
        };
        parse_procargs(block.get(..length).filter(|_| status == 0)?)
    }

    pub(crate) fn reads_a_terminal(pid: Pid) -> bool {
        // SAFETY: this flavor fills `proc_fdinfo`s, lowest descriptor first.
        let first = unsafe { info::<libc::proc_fdinfo>(pid, libc::PROC_PIDLISTFDS) };
        first.is_some_and(|input| input.proc_fd == 0 && input.proc_fdtype == libc::PROX_FDTYPE_VNODE as u32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_argument_block_of_macos_is_read() {
        let block = [&2i32.to_ne_bytes()[..], b"/bin/zsh\0\0\0\0zsh\0-l\0A=1\0B=x=y\0\0ptr_munge=\0"].concat();
        let found = parse_procargs(&block).unwrap();
        assert_eq!(
            (found.program.to_str(), found.arguments),
            (Some("/bin/zsh"), vec![b"zsh".to_vec(), b"-l".to_vec()])
        );
        assert_eq!(found.env, Vars::from_iter([("A", "1"), ("B", "x=y")]));
        // For a protected program it ends with the arguments.
        let hidden = parse_procargs(&[&1i32.to_ne_bytes()[..], b"/bin/zsh\0\0-zsh\0"].concat()).unwrap();
        assert_eq!((hidden.arguments, hidden.env), (vec![b"-zsh".to_vec()], Vars::default()));
    }
}
