//! Telling the window where the launcher's server is.

use std::ffi::OsString;
use std::process::Command;

use super::contract::{Contract, HAND_OFF};
use crate::model::error::{Error, Result};
use crate::model::vars::Vars;

/// Where the launcher's server is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct HandOff {
    websocket_url: String,
    web_url: String,
    server_pid: u32,
}

/// What a window found in its environment. A malformed hand-off is an error instead.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Received {
    /// The parent is a launcher, and this is its server.
    Genuine(HandOff),
    /// A hand-off that was meant for another process. Ignore it, and what else that launcher set.
    Inherited,
    /// There is none.
    Absent,
}

impl HandOff {
    /// For the launcher, once the server listens.
    ///
    /// # Errors
    /// An address is malformed, or the id is 0.
    pub fn new(contract: &Contract, websocket_url: &str, web_url: &str, server_pid: u32) -> Result<Self> {
        let hand_off = Self { websocket_url: websocket_url.to_owned(), web_url: web_url.to_owned(), server_pid };
        hand_off.values().try_for_each(|(part, value)| contract.require(part, value))?;
        Ok(hand_off)
    }

    /// Sets the hand-off on a command that this process will start itself, with no shell between.
    pub fn give_to<'a>(&self, contract: &Contract, command: &'a mut Command) -> &'a mut Command {
        command.envs(self.values().map(|(part, value)| (contract.name(part), value)));
        command.env(contract.name("LAUNCHER_PID"), std::process::id().to_string())
    }

    /// For the window: the hand-off in this process's environment.
    ///
    /// # Errors
    /// It is malformed. Stop then: a second server would share the first one's data.
    pub fn receive(contract: &Contract) -> Result<Received> {
        Self::from_env(contract, std::env::vars_os(), parent_pid())
    }

    /// [`receive`](Self::receive), for another environment and parent.
    ///
    /// # Errors
    /// As for `receive`.
    pub fn from_env<N: Into<OsString>, V: Into<OsString>>(
        contract: &Contract,
        env: impl IntoIterator<Item = (N, V)>,
        parent_pid: u32,
    ) -> Result<Received> {
        let env: Vars = env.into_iter().collect();
        if HAND_OFF.iter().all(|part| env.get(contract.name(part)).is_none()) {
            return Ok(Received::Absent);
        }
        let launcher = contract.read_text(&env, "LAUNCHER_PID")?.and_then(|pid| pid.parse::<u32>().ok());
        if launcher.is_some_and(|launcher| launcher != parent_pid) {
            return Ok(Received::Inherited);
        }
        let [websocket_url, web_url, server_pid] = HAND_OFF.map(|part| {
            let name = contract.name(part);
            let value = env.get(&name).ok_or_else(|| Error::invalid(format!("{name} is missing from the hand-off")))?;
            contract.require(part, value).map(|()| value.to_string_lossy())
        });
        let hand_off = Self::new(contract, &websocket_url?, &web_url?, server_pid?.parse().unwrap_or(0))?;
        Ok(if launcher.is_some() { Received::Genuine(hand_off) } else { Received::Inherited })
    }

    /// The server's WebSocket address.
    pub fn websocket_url(&self) -> &str {
        &self.websocket_url
    }

    /// The server's web address.
    pub fn web_url(&self) -> &str {
        &self.web_url
    }

    /// The server's process.
    pub fn server_pid(&self) -> u32 {
        self.server_pid
    }

    fn values(&self) -> impl Iterator<Item = (&'static str, String)> {
        HAND_OFF.into_iter().zip([self.websocket_url.clone(), self.web_url.clone(), self.server_pid.to_string()])
    }
}

#[cfg(unix)]
use std::os::unix::process::parent_id as parent_pid;

/// 0, which is no launcher's, if the system does not tell.
#[cfg(windows)]
fn parent_pid() -> u32 {
    #[link(name = "ntdll")]
    unsafe extern "system" {
        fn NtQueryInformationProcess(process: isize, class: u32, to: *mut [usize; 6], size: u32, used: *mut u32)
        -> i32;
    }
    const CURRENT_PROCESS: isize = -1;
    // PROCESS_BASIC_INFORMATION is six words, and the last is the parent's id.
    let mut basic = [0; 6];
    // SAFETY: the buffer's size is passed with it, and the last pointer may be null.
    unsafe {
        NtQueryInformationProcess(CURRENT_PROCESS, 0, &mut basic, size_of::<[usize; 6]>() as u32, std::ptr::null_mut())
    };
    basic[5] as u32
}
