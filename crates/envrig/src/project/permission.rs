//! Whether a project's files may load. Both loading them and reporting on them ask here.

use std::path::Path;

use super::discover::Group;
use super::trust::{TrustRecord, Verdict};
use super::{Consent, Outcome, OwnTrust, scope};
use crate::settings::Settings;

#[derive(Clone, Copy)]
pub(crate) enum Permission {
    Allowed,
    /// The tool keeps its own record of what may load, and has the last word.
    UpToTheTool(&'static dyn OwnTrust),
    Waiting(Reason),
    /// A `.env` that the user has not asked to export.
    NotExported,
    Denied,
    /// Another user owns one of the files.
    ForeignOwner,
}

/// Why files wait for `allow`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reason {
    Undecided,
    /// The folder is not the one that was allowed at its path.
    Replaced,
    /// They came after the folder was allowed.
    NotListed,
}

/// The group's files with their permission. They come in two parts if the user's decision lists only some.
pub(crate) fn of(
    group: &Group,
    trust: &TrustRecord,
    settings: &Settings,
    home: &Path,
) -> Outcome<Vec<(Group, Permission)>> {
    let whole = |permission| Ok(vec![(group.clone(), permission)]);
    let (consent, own_trust) = match group.tool.own_trust() {
        Some(tool) if !group.files.iter().any(|file| tool.covers(file)) => (Consent::Project, None),
        own_trust => (group.tool.consent(), own_trust),
    };
    let mut verdict = trust.verdict(&group.folder)?;
    if verdict.is_none() && consent == Consent::Project {
        verdict = scope::decision(&scope::folders(&group.folder, home), trust).map(|(_, verdict)| verdict);
    }
    if verdict == Some(Verdict::Denied) {
        return whole(Permission::Denied);
    }
    if consent == Consent::OnRequest && !trust.grant(&group.folder)?.dotenv.unwrap_or(settings.providers.export_dotenv)
    {
        return whole(Permission::NotExported);
    }
    if !group.foreign.is_empty() {
        return whole(Permission::ForeignOwner);
    }
    match (own_trust, verdict) {
        // The tools trust a path, and would go on trusting it.
        (_, Some(Verdict::Replaced)) => whole(Permission::Waiting(Reason::Replaced)),
        (Some(tool), _) => whole(Permission::UpToTheTool(tool)),
        (None, None) => whole(Permission::Waiting(Reason::Undecided)),
        (None, Some(_)) if consent != Consent::Listed => whole(Permission::Allowed),
        (None, Some(_)) => {
            let grant = trust.grant(&group.folder)?;
            let (listed, new): (Vec<_>, Vec<_>) = group.files.iter().cloned().partition(|file| grant.lists(file));
            let parts = [(new, Permission::Waiting(Reason::NotListed)), (listed, Permission::Allowed)];
            let parts = parts.into_iter().filter(|(files, _)| !files.is_empty());
            Ok(parts.map(|(files, permission)| (Group { files, ..group.clone() }, permission)).collect())
        }
    }
}
