//! The files that only mise can name, such as `.nvmrc`. Its answer has a record of its own.

use std::path::Path;

use xxhash_rust::xxh3::xxh3_64;

use super::lookup::{Kind, Lookup, Mode};
use super::policy::{Needs, State};
use super::{Base, Context, other_path};
use crate::cache::layer::Layer;
use crate::model::error::Result;
use crate::model::own::MARKER;
use crate::model::{bytes, launchers};
use crate::project::call::{Call, ProviderInput};
use crate::project::mise::survey;
use crate::project::plan::ProjectPlan;

/// Adds those files to `plan`, in the folders where it lets mise read more.
pub(super) fn add_to(mut plan: ProjectPlan, context: &Context, base: &Base, mode: Mode) -> Result<ProjectPlan> {
    let folders = std::mem::take(&mut plan.open_to_mise);
    let Some(folder) = folders.first() else { return Ok(plan) };
    // mise's settings may be in the variables that a record with PATH alone lacks.
    if base.may_lack_values() && base.shell.layer.diff().is_some_and(|shell| shell.path_only) {
        plan.is_provisional = true;
        return Ok(plan);
    }
    let mut env = launchers::without_their_variables(&base.env);
    env.remove(MARKER);
    let files = &plan.files_of(Layer::MISE).to_vec();
    let identity = folders.iter().chain(files).map(bytes::of).collect::<Vec<_>>().join(&0);
    let input = ProviderInput {
        layer: Layer::MISE,
        folder,
        files,
        left_out: &[],
        env: &env,
        shell: &env,
        places: context.places(),
        timeout: base.settings.providers.timeout,
    };
    let key = format!("misefiles-{:016x}", xxh3_64(&identity));
    let kind = Kind::Project(&base.settings);
    let lookup = Lookup { context, layer: Layer::MISE, kind, key, env: &env, needs: Needs::All };
    let found = other_path::obtain(&lookup, mode, &|env| {
        let mut call = Call::new(ProviderInput { env, ..input });
        let folders: Vec<&Path> = folders.iter().map(AsRef::as_ref).collect();
        let outcome = survey::other_files(&mut call, &folders);
        for (holder, file) in outcome.iter().flatten() {
            call.explain_entry(holder.clone(), file);
        }
        call.finish(outcome.map(drop))
    })?;
    plan.is_provisional = found.as_ref().is_none_or(|found| found.state == State::Stale);
    let Some(record) = found.map(|found| found.stored.record) else { return Ok(plan) };
    // Where mise has files of the usual names, their layer reports what is wrong with it.
    if let Some(failure) = &record.failure
        && files.is_empty()
    {
        plan.diagnostics.push(failure.diagnostic.clone().into_warning());
    }
    for (holder, statement) in record.diff.details().path_entries {
        plan.add_mise_file(holder, statement.location.file);
    }
    Ok(plan)
}
