//! The hidden command that `detached` starts, to refresh an aged result.

use crate::context::Context;
use crate::output::Outcome;

pub fn execute(context: &Context) -> Outcome {
    context.rig.refresh(context.folder(), &context.options())?;
    Ok(0)
}
