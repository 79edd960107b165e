//! An app's own providers.

use std::cell::RefCell;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Outcome;
use super::call::Call;
use crate::cache::layer::Layer;
use crate::inputs::{Aspect, Dependency};
use crate::model::bytes;
use crate::model::bytes::shown;
use crate::model::error::{Diagnostic, Error, Result};
use crate::model::origin::Location;
use crate::model::vars::Vars;

/// Why a [`Provider`] failed. Its text is shown to the user, so it must hold no value.
pub type ProviderError = Box<dyn std::error::Error + Send + Sync>;

/// A layer of the app's own. See [`Builder::provider`](crate::Builder::provider).
///
/// Its answer is cached like any layer's, for each folder and under the provider's name, until a watched path, a
/// variable that it read or the app's program changes. Its answer to a failure is kept for a minute.
/// The user's `providers.disabled` can name it. `allow` and `deny` do not apply to it, and neither does
/// `providers.timeout`: it runs on the caller's thread.
///
/// ```
/// use envrig::{Layer, Provided, Provider, ProviderError, ProviderRequest};
///
/// struct Workspace;
///
/// impl Provider for Workspace {
///     fn provide(&self, request: &ProviderRequest<'_>) -> Result<Provided, ProviderError> {
///         Ok(Provided::new().set("WORKSPACE", request.folder()))
///     }
/// }
///
/// let rig = envrig::Rig::builder().provider("workspace", Layer::DOTENV, Workspace).build()?;
/// # Ok::<(), envrig::Error>(())
/// ```
pub trait Provider: Send + Sync + 'static {
    /// The changes for one folder, and the paths that they depend on.
    ///
    /// # Errors
    /// The layer is left out, with a `provider-failed` diagnostic, and the other layers go on.
    fn provide(&self, request: &ProviderRequest<'_>) -> Result<Provided, ProviderError>;
}

/// What a [`Provider`] is asked for: a folder, and the environment that the layers below give there.
pub struct ProviderRequest<'a> {
    folder: &'a Path,
    env: &'a Vars,
    read: RefCell<Vec<OsString>>,
}

impl ProviderRequest<'_> {
    /// The folder that is being resolved, without symlinks.
    pub fn folder(&self) -> &Path {
        self.folder
    }

    /// A variable of the layers below. The provider is asked again when it changes.
    pub fn get(&self, name: impl AsRef<OsStr>) -> Option<&OsStr> {
        self.read.borrow_mut().push(name.as_ref().to_owned());
        self.env.get(name)
    }

    /// Every variable of the layers below. The provider is asked again when any of these changes.
    pub fn vars(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.read.borrow_mut().extend(self.env.iter().map(|(name, _)| name.to_owned()));
        self.env.iter()
    }
}

impl fmt::Debug for ProviderRequest<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("ProviderRequest").field("folder", &self.folder).finish_non_exhaustive()
    }
}

/// A [`Provider`]'s answer.
#[derive(Clone, Default)]
#[must_use]
pub struct Provided {
    changes: Vec<(OsString, Option<OsString>)>,
    watched: Vec<PathBuf>,
    origin: Option<PathBuf>,
}

impl Provided {
    /// No changes.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets a variable.
    pub fn set(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.changes.push((name.into(), Some(value.into())));
        self
    }

    /// Removes a variable.
    pub fn unset(mut self, name: impl Into<OsString>) -> Self {
        self.changes.push((name.into(), None));
        self
    }

    /// Has the provider asked again when this file's content, or this folder's list of names, changes. It need not
    /// exist yet. A relative path starts at the request's folder.
    pub fn watch(mut self, path: impl Into<PathBuf>) -> Self {
        self.watched.push(path.into());
        self
    }

    /// Watches a file, and names it as the origin of the changes.
    pub fn origin(self, file: impl Into<PathBuf>) -> Self {
        let file = file.into();
        Self { origin: Some(file.clone()), ..self }.watch(file)
    }
}

impl fmt::Debug for Provided {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<&OsString> = self.changes.iter().map(|(name, _)| name).collect();
        formatter.debug_struct("Provided").field("names", &names).field("watched", &self.watched).finish()
    }
}

pub(crate) struct Placed {
    pub name: String,
    /// The nearest built-in layer below it.
    pub anchor: &'static str,
    pub provider: Arc<dyn Provider>,
}

/// Checks each provider's name, and the name of the layer below it.
pub(crate) fn place(providers: Vec<(String, String, Arc<dyn Provider>)>) -> Result<Vec<Placed>> {
    let mut placed: Vec<Placed> = Vec::new();
    for (name, above, provider) in providers {
        let own = |name: &str| placed.iter().find(|other| other.name == name).map(|other| other.anchor);
        let anchor_of = |name: &str| Layer::ANCHORS.into_iter().find(|layer| *layer == name).or_else(|| own(name));
        let others = [Layer::HOOKS, Layer::DOTENV_OPTION, Layer::PASS_OPTION, Layer::DENY, Layer::OPTIONS];
        let is_taken = anchor_of(&name).is_some() || others.contains(&name.as_str());
        if is_taken || name.is_empty() || name.contains(char::is_control) {
            return Err(Error::invalid(format!(
                "bad provider name {name:?}: it is empty, not printable, or another layer's"
            )));
        }
        let anchor = anchor_of(&above).ok_or_else(|| {
            let layers = Layer::ANCHORS.join(", ");
            Error::invalid(format!(
                "cannot place {name:?} above {above:?}: name one of {layers}, or an earlier provider"
            ))
        })?;
        placed.push(Placed { name, anchor, provider });
    }
    Ok(placed)
}

impl Placed {
    pub(crate) fn load(&self, call: &mut Call) -> Outcome<()> {
        let folder = call.input.folder;
        let failed = |why: &dyn fmt::Display| {
            Diagnostic::failure(
                "provider-failed",
                format!("{} failed in {}: {}", self.name, shown(folder), shown(why.to_string())),
            )
        };
        if let Ok(program) = std::env::current_exe() {
            call.inputs.paths.add(Dependency::new(program, Aspect::Time));
        }
        let request = ProviderRequest { folder, env: call.input.env, read: RefCell::default() };
        let answer = catch_unwind(AssertUnwindSafe(|| self.provider.provide(&request)));
        for name in request.read.take().iter() {
            call.inputs.variables.add(bytes::of(name));
        }
        let provided = answer.map_err(|_| failed(&"it panicked"))?.map_err(|error| failed(&error))?;
        for path in provided.watched.iter().map(|path| folder.join(path)) {
            call.inputs.paths.add(if path.is_dir() { Dependency::listing(path) } else { Dependency::content(path) });
        }
        crate::model::vars::check_changes(&provided.changes).map_err(|error| failed(&error))?;
        let origin = provided.origin.map(|file| Location::new(folder.join(file), None));
        for (name, value) in provided.changes {
            call.change(&name, value, origin.clone());
        }
        Ok(())
    }
}
