//! What the Node and Python packages share. It uses only envrig's public API, and is no API itself.
//!
//! A package turns its arguments into [`Value`]s, which [`Request::new`] checks. A [`Client`] answers the request with
//! one of the shapes of `envrig::json`, or with a [`Failure`]. No call here panics.

mod answer;
mod batch;
mod client;
mod failure;
mod request;
mod session;
mod value;

pub use client::Client;
pub use envrig::{Cancel, Subscription};
pub use failure::{Failure, Result};
pub use request::{Language, Request};
pub use session::Event;
pub use value::Value;
