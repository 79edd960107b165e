//! `--fill`: mending the values in which an MCP client has left a reference open.

use std::ffi::OsString;

use envrig::{Environment, Options};

use crate::context::Context;
use crate::mcp::fill::{Fill, Piece};
use crate::output::{self, Failure};

/// `options`, with each mended value set.
pub fn add_to(mut options: Options, fills: &[Fill], context: &Context) -> Result<Options, Failure> {
    let launch = |name: &str| std::env::var(name).ok();
    let open: Vec<_> = fills.iter().filter_map(|fill| Some((fill, fill.pieces(&launch)?))).collect();
    if open.is_empty() {
        return Ok(options);
    }
    // The call that follows gives the same warnings.
    let whole = context.rig.resolve_with(context.folder(), &options.clone().tools(false).wait_for_checks(false))?;
    context.start_due_work(&whole, Vec::new);
    for (fill, pieces) in open {
        let is_denied =
            launch(&fill.name).is_some() && whole.settings().shell.deny.iter().any(|it| it.matches(&fill.name));
        let mut value = OsString::new();
        for piece in pieces {
            value.push(text_of(piece, fill, &whole, context));
        }
        if !is_denied && !value.is_empty() {
            options = options.set(&fill.name, value);
        }
    }
    Ok(options)
}

fn text_of(piece: Piece, fill: &Fill, whole: &Environment, context: &Context) -> OsString {
    let (source, otherwise, is_optional) = match piece {
        Piece::Text(text) => return text.into(),
        Piece::Gap { source, otherwise, is_optional } => (source, otherwise, is_optional),
    };
    // In `TOKEN=${TOKEN}` the launch's own value is the open reference.
    let is_the_reference = source == fill.name && whole.get(&source) == std::env::var_os(&source).as_deref();
    if let Some(value) = whole.get(&source).filter(|value| !value.is_empty() && !is_the_reference) {
        return value.into();
    }
    if !is_optional && !context.common.quiet {
        output::warn(&format_args!("{} is not filled in: no layer sets {source}", fill.name));
    }
    otherwise.into()
}
