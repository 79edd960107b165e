//! What envrig needs from the operating system. Most of the crate's `unsafe` is here.
//!
//! [`places`] says where our files go, and [`private_folder`] and [`scratch`] make those folders. [`process`] starts
//! and ends every program that envrig runs, some of them on a terminal from [`pty`]. [`lookup`] finds programs.
//! [`limits`] knows what the caller's resource limits rule out, [`sandbox`] what else is refused it, and
//! [`room`] how large an environment may be.

#[cfg(unix)]
pub(crate) mod account;
pub(crate) mod clock;
mod extensions;
pub(crate) mod file_id;
pub(crate) mod limits;
pub(crate) mod lookup;
pub(crate) mod macos;
#[cfg(unix)]
pub(crate) mod opened;
#[cfg(windows)]
pub(crate) mod owner;
pub(crate) mod paths;
pub(crate) mod places;
pub(crate) mod privacy;
pub(crate) mod private_folder;
pub(crate) mod process;
#[cfg(unix)]
pub(crate) mod pty;
pub(crate) mod room;
pub(crate) mod sandbox;
pub(crate) mod scratch;
pub(crate) mod text;
