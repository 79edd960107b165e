//! The `hooks` layer on the heavy home: cached, and on its first run.

use crate::heavy;
use crate::measure::{Target, env_true, envrig, medians, ratio};
use crate::shell::uncached;

const RUN: &[&str] = &["run", "--", "true"];
const HOOK: &str = r#"pick_node() {
  local folder=$PWD
  while [[ -n $folder && ! -f $folder/.nvmrc ]]; do folder=${folder%/*}; done
  if [[ -n $folder ]]; then export NODE=$(<$folder/.nvmrc); path=(~/nodes/$NODE/bin $path); fi
}
chpwd_functions+=(pick_node)
"#;

pub fn cached_and_first() {
    let home = heavy::home("zsh");
    home.write("hook", HOOK).sh("cat hook >>.zshrc");
    home.write("src/app/.git/HEAD", "").write("src/app/.nvmrc", "18\n").write("src/app/lib/main.js", "");
    home.envrig(&["allow", "-C", "src/app"]).ok();
    assert_eq!(home.vars(&["-C", "src/app/lib"])["NODE"], "18");
    assert_eq!(home.vars(&["-C", "src/app"])["NODE"], "18");

    let starts = home.starts();
    let [floor, root, below] =
        medians(600, [env_true(&home), envrig(&home, "src/app", RUN), envrig(&home, "src/app/lib", RUN)]);
    assert_eq!(home.starts(), starts, "a shell was started, so these were not cached runs");
    ratio("envrig run, a project with a hook ÷ env true", root, floor, Target::AtMost(1.7));
    ratio("the same, in a subfolder", below, floor, Target::AtMost(1.7));

    let [project, alone] = medians(11, [uncached(&home, "src/app", RUN), uncached(&home, ".", RUN)]);
    ratio("first run there ÷ first run in the home folder", project, alone, Target::AtMost(2.0));
}
