//! Every function, alias and variable of `run -c` against a real terminal's.

use std::collections::BTreeMap;
use std::path::Path;

use crate::support::terminal::Terminal;
use crate::support::{Home, need, rc_of};

type Listing = BTreeMap<String, String>;

/// From `NUL name NUL text`, over and over.
fn listing(bytes: &[u8]) -> Listing {
    let fields: Vec<String> = bytes.split(|&byte| byte == 0).skip(1).map(|it| it.escape_ascii().to_string()).collect();
    fields.chunks_exact(2).map(|pair| (pair[0].clone(), pair[1].clone())).collect()
}

fn at_the_prompt(home: &Home, lister: &str) -> Listing {
    home.write("lister", lister).sh("rm -f listing");
    let mut terminal = Terminal::open(home.command(&home.env["SHELL"]).arg("-l"));
    terminal.wait_until(|shown| shown.contains("PROMPT>"));
    terminal.send("source ~/lister >~/listing; echo DONE-$HOME\r");
    terminal.wait_until(|shown| shown.contains("DONE-/"));
    listing(&std::fs::read(home.join("listing")).unwrap())
}

/// `prompt` is a start-up file that only sets the prompt. What a shell has with that alone is its own.
fn compare(shell: &Path, prompt: &str, rc: &str, lister: &str, expected: &[&str]) {
    let name = rc_of(shell.file_name().unwrap().to_str().unwrap());
    let home = Home::new(shell);
    home.write(name, prompt);
    let own = at_the_prompt(&home, lister);
    home.write(name, &format!("{prompt}{rc}")).write("functions/later", "print loaded $1\n");
    let mut real = at_the_prompt(&home, lister);
    real.retain(|name, text| own.get(name).is_none_or(|own| !name.starts_with("variable") && own != text));
    for name in expected {
        assert!(real.contains_key(*name), "the terminal has no {name}: {:?}", real.keys());
    }
    for settings in ["", "[cache]\nstore_values = false\n"] {
        home.settings(settings);
        let output = home.envrig(&["-c", lister]).ok();
        assert_eq!(output.err, "");
        let ours = listing(&output.bytes);
        for (name, text) in &real {
            assert_eq!(ours.get(name), Some(text), "{name}, with {settings:?}");
        }
        let is_extra = |name: &&String| !real.contains_key(*name) && !own.contains_key(*name);
        let extra: Vec<&String> = ours.keys().filter(is_extra).filter(|name| !name.contains("ENVRIG_ACTIVE")).collect();
        // What `-c` and `--no-config` set, and what loads a function or follows a `cd`.
        let of_the_start =
            ["_EXECUTION_STRING", " fish_history", " fish_private_mode", " chpwd_functions", " cd", " pushd", " popd"];
        let is_the_shells =
            |name: &&String| of_the_start.iter().any(|end| name.ends_with(end)) || name.contains(" __envrig_");
        assert!(extra.iter().all(is_the_shells), "{extra:?}");
    }
}

#[test]
fn bash_has_what_a_terminal_has() {
    let rc = r#"
[ -r /usr/share/bash-completion/bash_completion ] && . /usr/share/bash-completion/bash_completion
shopt -s extglob nullglob
_number() { case $1 in +([0-9])) echo "a number, which takes a few more words than a stub does";; esac; }
shopt -u extglob
set -o noclobber -o pipefail
function with-dash.and::colons { echo 'é $HOME'; }
function .. { cd ..; }
looks_like_two() { cat <<'END'
}
redirected ()
{
END
}
redirected() { echo "a body that is long enough to be given a file of its own, $1"; } >/dev/null
nested() { inner() { :; }; ( echo "$(echo "in a substitution, and long enough for a file of its own")" ); }
shared() { echo "children see this one, however long it is, so that it is never a stub"; }; export -f shared
fixed() { echo "nothing may replace this one, however long it is, so it is never a stub"; }; readonly -f fixed
alias quotes="echo 'it'\''s' \"so\"" lines='echo one
echo two' quote="'"
alias -- -='cd -'
text=$'line\nbreak \\\n \'"$`\t\001\xff' empty= ; list=(a 'b c' [7]=$'d\ne'); declare -i count=3; readonly constant=1
((BASH_VERSINFO[0] < 4)) || eval 'declare -A map=([a b]="c]" [\"]=1); declare -l lower=ABC'
export EXPORTED=1
"#;
    let lister = r#"
# An associative array has no order, so each item gets a line, and those are sorted.
show() {
  [[ $(declare -p "$1") == "declare -A"* ]] || { declare -p "$1"; return; }
  declare -p "$1" | cut -d= -f1
  local -n items=$1; local key
  for key in "${!items[@]}"; do printf '%q=%q\n' "$key" "${items[$key]}"; done | sort
}
for n in $(compgen -A function); do printf '\0function %s\0' "$n"; type "$n"; done
for n in $(compgen -A alias); do printf '\0alias %s\0' "$n"; alias -- "$n"; done
for n in $(compgen -v); do printf '\0variable %s\0' "$n"; show "$n"; done
for n in extglob nullglob; do printf '\0option %s\0' "$n"; shopt -p "$n"; done
for n in noclobber pipefail; do printf '\0option %s\0' "$n"; shopt -po "$n"; done
printf '\0flags\0'; declare -F | grep -v -- '-f '
"#;
    let expected = ["function _number", "function ..", "alias -", "variable list", "option nullglob", "flags"];
    compare(&need!("bash"), "PS1='PROMPT>'\n", rc, lister, &expected);
}

#[test]
fn zsh_has_what_a_terminal_has() {
    let rc = r#"
fpath=(~/functions $fpath)
autoload -Uz compinit add-zsh-hook && compinit -u -D
autoload later; autoload -Uz ~/functions/absolute
zmodload zsh/datetime; zmodload -F zsh/stat b:zstat
zstyle ':my:*' colour 'light blue'; hash -d work=/usr
-odd+name() { print -r -- 'é $HOME' }
'with space'() { cat <<END
}
END
}
redirected() { print $1 } >/dev/null
empty() { }
alias quotes="echo 'it'\''s'" lines=$'echo one\necho two'; alias -g G='| grep'; alias -s txt=cat; alias -- -='cd -'
text=$'line\nbreak \'"$`\t\0\xff'; list=(a 'b c' ''); typeset -A map=('a b' 'c]'); typeset -i 16 count=255
typeset -r constant=1; typeset -H hidden=value; typeset -U once=(a a b); typeset -rF 2 real=1.5
typeset -E 3 large=12345
typeset -T PLAIN plain ';'; plain=(a b); export -T SHARED shared; shared=(/a /b); cdpath=(/usr)
setopt extended_glob no_nomatch auto_pushd no_clobber
"#;
    let lister = r#"
for n in ${(k)functions}; do printf '\0function %s\0' $n; functions -- $n; done
for n in ${(k)aliases} ${(k)galiases}; do printf '\0alias %s\0' $n; alias -L -- $n; done
printf '\0suffixes\0'; alias -Ls
for n in ${(k)parameters[(R)scalar*]} ${(k)parameters[(R)(array|integer|float|association)*]}; do
  [[ $parameters[$n] == *special* ]] && continue
  printf '\0variable %s\0' $n; print -r -- $parameters[$n] ${(oqqqq)${(@Pkv)n}}
done
for n in extendedglob nomatch autopushd clobber; do printf '\0option %s\0%s' $n $options[$n]; done
printf '\0special\0%s' "$fpath $cdpath"; printf '\0styles\0'; zstyle -L; hash -dL; whence -w zstat strftime stat
"#;
    let expected = ["function later", "function _git", "alias G", "variable _comps", "variable shared", "styles"];
    compare(&need!("zsh"), "PS1='PROMPT>'\n", rc, lister, &expected);
}

#[test]
fn fish_has_what_a_terminal_has() {
    let rc = r#"
set -g text 'line
break \' "$x' ''
set -g empty
set -U universal a 'b c'
set -l captured 'at definition'
function closure -V captured -a first -d "it's here"; echo $captured $first; end
function _private; echo 'é $HOME'; end
function ls; command ls -F $argv; end
function on_folder --on-variable PWD; true; end
alias quotes="echo 'it is'"
"#;
    let lister = r#"
for n in (functions -a -n | string match -rv '^(__)?fish_|^__update_cwd')
    # fish 4 indents anew each time that it prints a function.
    printf '\0function %s\0' $n; functions $n | string match -rv '^# Defined' | string trim --left
end
for n in (set -n); test $n = history; and continue; printf '\0variable %s\0' $n; string escape -- $$n; end
true
"#;
    let expected = ["function closure", "function ls", "function quotes", "variable text", "variable universal"];
    compare(&need!("fish"), "function fish_prompt; echo 'PROMPT>'; end\n", rc, lister, &expected);
}
