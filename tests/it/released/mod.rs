//! What version 0.1.0 promised to programs and left in people's homes. Additions pass, and a removal or change fails.
//!
//! That version's binary made everything in `fixtures/`, less the lines that depend on the machine. So a failure is
//! mended in the product and never there.
//!
//! The other promises are in `ui/released.rs`, `src/released.rs` and `crates/envrig/tests/released_api`.

mod files;
mod json;
pub mod shapes;

use std::path::Path;

use crate::support::Home;

/// A home that gives nearly every field of every report a value.
pub fn eventful_home(zsh: &Path) -> Home {
    let mut home = Home::new(zsh);
    home.set("GONE", "1").set("AT_LAUNCH", "1").set("LC_TIME", "C");
    home.write(".zshrc", "source ~/more\nunset GONE\nalias tool=tool\nexport PATH=~/bin:~/missing:$PATH\n");
    home.write("more", "set_it() { export A=1 }\nset_it\nsleep 0.05\nexport RAW=$'\\xff' HIDDEN=1 LD_AUDIT=\n");
    home.write("bin/tool", "#!/bin/sh\necho tool 1.2.3\n").write("app/.env", "A=2\nB=${UNSET}\n");
    home.settings(
        "unheard_of = 1\nshell.deny = ['HIDDEN']\nproviders.export_dotenv = true\nterminal.shell = 'zsh'\n\
         environment.tools = ['tool']\nenvironment.variables = ['LC_TIME']\n",
    );
    home
}
