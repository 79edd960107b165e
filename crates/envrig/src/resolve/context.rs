//! What a call starts from: the launch, the cache, and the app's own choices.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, PoisonError, RwLock, Weak};

use super::options::Work;
use crate::cache::Cache;
use crate::model::pattern::Pattern;
use crate::model::vars::Vars;
use crate::settings::Settings;
use crate::sys::places::Places;

/// A call has started or stopped waiting for a layer. See [`Builder::on_progress`](crate::Builder::on_progress).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Progress<'a> {
    /// The named layer is not cached, so its shell or provider runs.
    Started(&'a str),
    /// That wait is over.
    Finished(&'a str),
}

pub(crate) type OnProgress = Box<dyn Fn(Progress<'_>) + Send + Sync>;

/// What every call of one rig shares.
pub(crate) struct Context {
    /// Itself, for work that an answer may start later.
    #[cfg_attr(windows, expect(dead_code, reason = "no shell is traced there"))]
    pub shared: Weak<Self>,
    /// The launch environment as it came.
    pub received: Arc<Vars>,
    /// The same, scrubbed and without withheld names.
    pub launch: Arc<Vars>,
    pub cache: Cache,
    /// `None` to read the settings file at each call.
    pub settings: RwLock<Option<Arc<Settings>>>,
    pub deny: Vec<Pattern>,
    /// The app's own, lowest first among those above one built-in layer.
    pub providers: Vec<crate::project::app::Placed>,
    pub refreshes_in_background: bool,
    /// The folders that a thread is refreshing.
    pub refreshing: Mutex<HashSet<PathBuf>>,
    /// What threads are resolving for calls with a deadline, and the signal that one has ended.
    pub running: Mutex<HashSet<Work>>,
    pub work_ended: Condvar,
    pub on_progress: Option<OnProgress>,
}

impl Context {
    pub fn launch(&self) -> &Vars {
        &self.launch
    }

    pub fn places(&self) -> &Places {
        &self.cache.store.places
    }

    /// A folder that exists, for calls that leave the project out.
    pub fn any_folder(&self) -> &Path {
        self.places().home.ancestors().last().unwrap_or(Path::new("."))
    }

    pub fn fixed_settings(&self) -> Option<Arc<Settings>> {
        self.settings.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Reports a wait for `layer` that lasts until the result is dropped.
    pub fn progress<'a>(&'a self, layer: &'a str) -> impl Drop + 'a {
        struct Waiting<'a>(Option<&'a OnProgress>, &'a str);
        impl Drop for Waiting<'_> {
            fn drop(&mut self) {
                self.0.inspect(|listener| listener(Progress::Finished(self.1)));
            }
        }
        Waiting(self.on_progress.as_ref().inspect(|listener| listener(Progress::Started(layer))), layer)
    }
}
