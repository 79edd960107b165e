//! What the caller has activated in its launch environment.

use crate::model::vars::Vars;

/// Each variable that marks an activated environment, with the names that belong to it.
const ACTIVATIONS: &[(&str, &[&str])] = &[
    ("VIRTUAL_ENV", &["VIRTUAL_ENV_PROMPT"]),
    ("CONDA_PREFIX", &["CONDA_DEFAULT_ENV", "CONDA_SHLVL", "CONDA_PROMPT_MODIFIER", "CONDA_PREFIX_1"]),
    ("NVM_BIN", &["NVM_INC"]),
];

/// The names that belong to an environment that the caller activated.
pub(crate) fn activated_names(launch: &Vars) -> impl Iterator<Item = &'static str> {
    let active = ACTIVATIONS.iter().filter(|(name, _)| launch.non_empty(name).is_some());
    active.flat_map(|(name, companions)| std::iter::once(name).chain(*companions)).copied()
}

/// Every name that [`activated_names`] looks at.
pub(crate) fn activation_markers() -> impl Iterator<Item = &'static str> {
    ACTIVATIONS.iter().map(|(name, _)| *name)
}
