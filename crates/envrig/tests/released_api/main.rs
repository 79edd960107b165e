//! The public API of version 0.1.0. It stops compiling if an item goes, or if a signature, field, variant or trait
//! changes. Additions pass. Programs rely on every line here, so add lines and never change one.

// Nothing here is called: compiling is the test.
#![allow(dead_code, clippy::type_complexity)]

use std::panic::{RefUnwindSafe, UnwindSafe};

use envrig::{Aspect, Effect, Layer, PathSource, Trust};

macro_rules! implements {
    ($type:ty: $($bounds:tt)+) => {
        const _: () = {
            const fn check<T: ?Sized + $($bounds)+>() {}
            check::<$type>()
        };
    };
}

#[cfg(feature = "host")]
#[rustfmt::skip]
mod host;
#[rustfmt::skip]
mod root;

trait AllAutoTraits: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe {}
impl<T: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe> AllAutoTraits for T {}

/// These words are also values in the JSON.
#[test]
fn names_keep_their_spelling() {
    use {Aspect as A, Effect as E, PathSource as P, Trust as T};
    assert_eq!([E::Set, E::Unset, E::Denied, E::Kept].map(E::as_str), ["set", "unset", "denied", "kept"]);
    assert_eq!(
        [P::Inherited, P::LoginShell, P::FallbackDirs, P::Registry].map(P::as_str),
        ["inherited", "login-shell", "fallback-dirs", "registry"]
    );
    assert_eq!(
        [T::Allowed, T::Blocked, T::Denied, T::Refused, T::NotInstalled, T::Disabled].map(T::as_str),
        ["allowed", "blocked", "denied", "refused", "not-installed", "disabled"]
    );
    assert_eq!(
        [A::Content, A::Kind, A::Filled, A::Link, A::Time, A::Listing].map(A::as_str),
        ["content", "kind", "filled", "link", "time", "listing"]
    );
    assert_eq!(
        [Layer::SHELL, Layer::NIX, Layer::DOTENV, Layer::MISE, Layer::DIRENV],
        ["shell", "nix", "dotenv", "mise", "direnv"]
    );
    assert_eq!([Layer::DOTENV_OPTION, Layer::DENY, Layer::OPTIONS], ["--dotenv", "deny", "options"]);
}

#[cfg(feature = "host")]
#[test]
fn roles_keep_their_spelling() {
    use envrig::host::Role;
    assert_eq!(
        [Role::Launcher, Role::Server, Role::Window, Role::Pane].map(Role::as_str),
        ["launcher", "server", "window", "pane"]
    );
}
