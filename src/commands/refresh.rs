//! The hidden command that `detached` starts, to refresh an aged result.

use super::shaping::Source;
use crate::context::Context;
use crate::output::Outcome;

pub fn execute(source: &Source, context: &Context) -> Outcome {
    context.rig.refresh(context.folder(), &source.add_to(context.options()))?;
    Ok(0)
}
