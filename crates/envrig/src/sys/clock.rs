//! Times, as timeouts, file systems and reboots see them.

use std::time::{Duration, Instant, SystemTime};

/// Measures a timeout in a loop that looks at it often. A long gap between two looks hardly counts: the host was
/// stopped then, and the program that it waits for may have been blocked on a full pipe.
pub(crate) struct Stopwatch {
    last_look: Instant,
    elapsed: Duration,
}

impl Stopwatch {
    const LONGEST_GAP: Duration = Duration::from_millis(250);

    pub fn start() -> Self {
        Self { last_look: Instant::now(), elapsed: Duration::ZERO }
    }

    pub fn elapsed(&mut self) -> Duration {
        let before = std::mem::replace(&mut self.last_look, Instant::now());
        self.elapsed += (self.last_look - before).min(Self::LONGEST_GAP);
        self.elapsed
    }
}

pub(crate) fn nanoseconds(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |since| since.as_nanos() as u64)
}

pub(crate) fn from_nanoseconds(nanoseconds: u64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_nanos(nanoseconds)
}

/// Whether a file's time may stand for a moment at or after `start`. Some file systems keep whole or even seconds.
pub(crate) fn not_before(file_time: SystemTime, start: SystemTime) -> bool {
    let is_whole = nanoseconds(file_time).is_multiple_of(1_000_000_000);
    let slack = if is_whole { Duration::from_secs(2) } else { Duration::ZERO };
    // A time well ahead of the clock says nothing of when the file was written.
    let ahead = file_time.duration_since(SystemTime::now()).is_ok_and(|by| by > Duration::from_secs(60));
    !ahead && file_time.checked_add(slack).is_some_and(|latest| latest >= start)
}

/// A moment after every earlier write's time stamp, and not after any later one's.
pub(crate) fn dividing_moment() -> SystemTime {
    if !cfg!(target_os = "linux") {
        return SystemTime::now();
    }
    let first = stamp_of_a_write();
    // From Linux 6.13 on the stamp moves at once, and before that at the next timer tick.
    for _ in 0..100 {
        let next = stamp_of_a_write();
        if next > first {
            return next;
        }
        std::thread::sleep(Duration::from_micros(200));
    }
    SystemTime::now()
}

/// The time stamp that a file would get now. No later write gets an earlier one.
pub(crate) fn stamp_of_a_write() -> SystemTime {
    #[cfg(target_os = "linux")]
    if let Ok(stamp) = stamp_a_file() {
        return stamp;
    }
    SystemTime::now()
}

/// Linux stamps files from a clock that lags. A file whose stamp was looked at gets a finer one, where it can.
#[cfg(target_os = "linux")]
fn stamp_a_file() -> std::io::Result<SystemTime> {
    let file = std::fs::File::from(rustix::fs::memfd_create("envrig", rustix::fs::MemfdFlags::CLOEXEC)?);
    let now = rustix::fs::Timespec { tv_sec: 0, tv_nsec: rustix::fs::UTIME_NOW };
    file.metadata()?;
    rustix::fs::futimens(&file, &rustix::fs::Timestamps { last_access: now, last_modification: now })?;
    file.metadata()?.modified()
}

pub(crate) fn boot_time() -> SystemTime {
    SystemTime::now().checked_sub(uptime()).unwrap_or(SystemTime::UNIX_EPOCH)
}

/// The time since the boot, sleep included.
#[cfg(unix)]
fn uptime() -> Duration {
    #[cfg(target_os = "linux")]
    let clock = rustix::time::ClockId::Boottime;
    #[cfg(not(target_os = "linux"))]
    let clock = rustix::time::ClockId::Monotonic;
    Duration::try_from(rustix::time::clock_gettime(clock)).unwrap_or_default()
}

#[cfg(windows)]
fn uptime() -> Duration {
    // SAFETY: it takes nothing, and cannot fail.
    Duration::from_millis(unsafe { windows_sys::Win32::System::SystemInformation::GetTickCount64() })
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_moment_divides_the_writes_just_before_it_from_those_just_after() {
        let folder = tempfile::tempdir().unwrap();
        let write = |name: String| {
            std::fs::write(folder.path().join(&name), "x").unwrap();
            folder.path().join(name)
        };
        for round in 0..20 {
            let (before, moment, after) = (write(format!("a{round}")), dividing_moment(), write(format!("b{round}")));
            let [before, after] = [before, after].map(|file| file.metadata().unwrap().modified().unwrap());
            assert!(before < moment && moment <= after);
        }
    }
}
