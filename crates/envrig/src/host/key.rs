//! The secret by which an app's processes know each other.

use std::fmt;
use std::process::Command;

use super::contract::Contract;
use crate::model::error::{Error, ErrorKind, Result};

/// A bearer secret. It has no `Display`, and its `Debug` hides it.
#[derive(Clone)]
pub struct AuthKey(String);

impl AuthKey {
    /// 256 random bits, as hex digits.
    ///
    /// # Errors
    /// The system gives no random numbers.
    pub fn generate() -> Result<Self> {
        let mut bits = [0; 32];
        getrandom::fill(&mut bits).map_err(|error| Error::new(ErrorKind::Io, format!("cannot make a key: {error}")))?;
        Ok(Self(bits.iter().map(|byte| format!("{byte:02x}")).collect()))
    }

    /// Takes `<APP>_AUTH_KEY` out of this process's environment, so that no child inherits it. On Unix it is also
    /// wiped from the block that `ps e` and `/proc` show.
    ///
    /// # Safety
    /// As for [`std::env::remove_var`]: call it at the top of `main`, before any other thread starts. The variable
    /// must not have been set with `putenv` from read-only memory.
    ///
    /// # Errors
    /// The key is too short to be safe. It is removed all the same.
    pub unsafe fn take_from_process(contract: &Contract) -> Result<Option<Self>> {
        let name = contract.name("AUTH_KEY");
        let Some(value) = std::env::var_os(&name) else { return Ok(None) };
        // SAFETY: the caller vouches that no other thread uses the environment, and that the value is writable.
        unsafe {
            #[cfg(unix)]
            if let Some(stored) = std::ptr::NonNull::new(libc::getenv(format!("{name}\0").as_ptr().cast())) {
                stored.write_bytes(0, value.len());
            }
            std::env::remove_var(&name);
        }
        contract.require("AUTH_KEY", &value)?;
        Ok(Some(Self(value.to_string_lossy().into_owned())))
    }

    /// Gives the key to one spawn.
    pub fn give_to<'a>(&self, contract: &Contract, command: &'a mut Command) -> &'a mut Command {
        command.env(contract.name("AUTH_KEY"), &self.0)
    }

    /// Whether `offered` is the key. The time taken does not tell how much of it was right.
    pub fn matches(&self, offered: impl AsRef<[u8]>) -> bool {
        let offered = offered.as_ref();
        let differences =
            self.0.bytes().zip(offered).fold(0, |so_far, (own, other)| std::hint::black_box(so_far | (own ^ other)));
        differences == 0 && offered.len() == self.0.len()
    }

    /// The key itself, to send to the server. Never log it.
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for AuthKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("AuthKey(..)")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_matches_only_itself_and_never_prints() {
        let (key, other) = (AuthKey::generate().unwrap(), AuthKey::generate().unwrap());
        assert!(key.matches(key.expose()) && key.expose().len() == 64);
        for wrong in [other.expose(), "", &key.expose()[..63], &format!("{}0", key.expose())] {
            assert!(!key.matches(wrong));
        }
        assert_eq!(format!("{key:?}"), "AuthKey(..)");
    }
}
