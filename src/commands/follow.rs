//! The hidden command that a command line runs after a `cd`. It prints the code that brings in the new folder's layers.

use std::io::{self, Read};

use clap::Args;
use envrig::Followed;

use crate::detached;
use crate::output::{self, Failure, Outcome};

pub const NAME: &str = "follow-folder";

#[derive(Args, Default)]
pub struct Follow {
    #[arg(long)]
    refresh: bool,
}

impl Follow {
    pub fn execute(self) -> Outcome {
        let mut request = Vec::new();
        io::stdin().read_to_end(&mut request).map_err(|error| Failure::new(format!("cannot read stdin: {error}")))?;
        let followed = Followed::read(&request)?;
        if self.refresh {
            followed.refresh()?;
            return Ok(0);
        }
        let (code, wants_refresh) = followed.answer();
        if wants_refresh {
            detached::start_with_input(&[NAME, "--refresh"], &request);
        }
        output::print_bytes(&code)
    }
}
