//! What a variable's value must look like. An error names the variable and the rule, never the value.

use std::ffi::OsStr;
use std::path::{Component, Path};

use crate::host::color::Color;
use crate::host::folder_names::{branch_folder, is_channel};
use crate::model::error::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::host) enum Rule {
    Any,
    Id,
    Color,
    Folder,
    Mode,
    Channel,
    Branch,
    CloneId,
    Version,
    InstanceId,
    Http,
    WebSocket,
    Pid,
    Key,
    NotEmpty,
    One,
}

impl Rule {
    /// Completes "must be …".
    pub fn text(self) -> Option<&'static str> {
        Some(match self {
            Self::Any => return None,
            Self::Id => "1 to 64 of `A-Za-z0-9_-`",
            Self::Color => "a colour, as `#RRGGBB`",
            Self::Folder => "an absolute path without `..`",
            Self::Mode => "`installed`, `portable`, or `dev:` and a branch",
            Self::Channel => {
                "1 to 64 bytes; not only dots; not padded; without control characters or `/\\:*?\"<>|`; and not \
                 `shared`, `snapshots`, `dev`, `versions`, `channels` or `runtime` in any letter case"
            }
            Self::Branch => "a name of at most 200 bytes with more than dots and slashes in it",
            Self::CloneId => "16 hex digits",
            Self::Version => "1 to 64 of `A-Za-z0-9.+_-`, starting with a letter or digit",
            Self::InstanceId => "`v` and a version",
            Self::Http => "an `http://` or `https://` address",
            Self::WebSocket => "a `ws://` or `wss://` address",
            Self::Pid => "a process id",
            Self::Key => "32 or more visible ASCII characters",
            Self::NotEmpty => "set to something",
            Self::One => "`1`",
        })
    }

    pub fn admits(self, value: &OsStr) -> bool {
        let text = value.to_str().unwrap_or_default();
        let is_word = |also: &[u8]| {
            (1..=64).contains(&text.len()) && text.bytes().all(|it| it.is_ascii_alphanumeric() || also.contains(&it))
        };
        match self {
            Self::Any => true,
            Self::Id => is_word(b"_-"),
            Self::Color => text.parse::<Color>().is_ok(),
            Self::Folder => {
                Path::new(value).is_absolute() && Path::new(value).components().all(|it| it != Component::ParentDir)
            }
            Self::Mode => {
                matches!(text, "installed" | "portable") || text.strip_prefix("dev:").and_then(branch_folder).is_some()
            }
            Self::Channel => is_channel(text),
            Self::Branch => branch_folder(text).is_some(),
            Self::CloneId => text.len() == 16 && text.bytes().all(|byte| byte.is_ascii_hexdigit()),
            Self::Version => is_word(b".+_-") && text.as_bytes()[0].is_ascii_alphanumeric(),
            Self::InstanceId => text.strip_prefix('v').is_some_and(|version| Self::Version.admits(version.as_ref())),
            Self::Http => is_address(text, "http"),
            Self::WebSocket => is_address(text, "ws"),
            Self::Pid => text.bytes().all(|byte| byte.is_ascii_digit()) && text.parse::<u32>().is_ok_and(|pid| pid > 0),
            Self::Key => text.len() >= 32 && text.bytes().all(|byte| byte.is_ascii_graphic()),
            Self::NotEmpty => !value.is_empty(),
            Self::One => text == "1",
        }
    }

    pub fn broken_by(self, name: &str) -> Error {
        Error::invalid(format!("{name} must be {}", self.text().unwrap_or("text")))
    }

    pub fn require(self, name: &str, value: &OsStr) -> Result<()> {
        if self.admits(value) { Ok(()) } else { Err(self.broken_by(name)) }
    }
}

fn is_address(text: &str, scheme: &str) -> bool {
    let rest = text.strip_prefix(scheme).and_then(|rest| rest.strip_prefix("://").or(rest.strip_prefix("s://")));
    let Some(authority) = rest.and_then(|rest| rest.split(['/', '?', '#']).next()) else { return false };
    let (host, port) = authority.rsplit_once(':').filter(|_| !authority.ends_with(']')).unwrap_or((authority, "80"));
    let is_host = match host.strip_prefix('[').and_then(|host| host.strip_suffix(']')) {
        Some(address) => address.parse::<std::net::Ipv6Addr>().is_ok(),
        None => !host.is_empty() && host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte)),
    };
    is_host && port.parse::<u16>().is_ok_and(|port| port > 0) && text.bytes().all(|byte| byte.is_ascii_graphic())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_needs_its_scheme_a_host_and_a_real_port() {
        for good in ["ws://127.0.0.1:49313", "wss://localhost", "ws://[::1]:80/path", "ws://[::1]"] {
            assert!(Rule::WebSocket.admits(good.as_ref()), "{good}");
        }
        for bad in ["", "ws://", "ws://:80", "http://a:1", "ws://a:0", "ws://a:70000", "ws://a:1/ b", "ws://u@a:1"] {
            assert!(!Rule::WebSocket.admits(bad.as_ref()), "{bad}");
        }
    }
}
