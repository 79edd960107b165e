//! Whether a project's files may load. Both loading them and reporting on them ask here.

use super::OwnTrust;
use super::discover::Group;
use super::trust::Verdict;

pub(crate) enum Permission {
    Allowed,
    /// The tool keeps its own record of what may load, and has the last word.
    UpToTheTool(&'static dyn OwnTrust),
    /// The user has not decided on what is in the folder now.
    Waiting,
    Denied,
    /// Another user owns one of the files.
    ForeignOwner,
}

/// `verdict` is the user's decision on the group's folder.
pub(crate) fn of(group: &Group, verdict: Option<Verdict>) -> Permission {
    if verdict == Some(Verdict::Denied) {
        return Permission::Denied;
    }
    if !group.foreign.is_empty() {
        return Permission::ForeignOwner;
    }
    match (group.tool.own_trust(), verdict) {
        // The tools trust a path, and would go on trusting it.
        (_, Some(Verdict::Replaced)) => Permission::Waiting,
        (Some(tool), _) => Permission::UpToTheTool(tool),
        (None, Some(_)) => Permission::Allowed,
        (None, None) => Permission::Waiting,
    }
}
