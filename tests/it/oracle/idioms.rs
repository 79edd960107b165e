//! Start-up code that names a folder in one way, uses it in another, and runs in some surroundings.
//!
//! In the templates `@D` is the folder, `@P` the expression for it, `@V` the variable, `@N` the idiom's number, and `@@`
//! the code inside. Each variable is `one` until its idiom's edit, and `two` after it.

use xxhash_rust::xxh3::xxh3_64_with_seed;

pub struct Idiom {
    pub name: String,
    pub code: String,
    pub set_up: String,
    pub edit: String,
}

const SET_UP: &str = "mkdir -p @D/in/deep @D/bin; cd @D; echo one >v; echo ~/@D >pointer; ln -s @D ../link@N; mkdir -p ../spare; : >../spare/0.sh
echo 'export @V=one' >in/1.sh; echo 'export @V=one' >in/deep/1.rc
printf '#!/bin/sh\\nhere=$(dirname \"$0\")\\ncat \"$here/../v\"\\n' >bin/helper
printf '#!/usr/bin/perl\\nopen F, $ENV{HOME} . reverse \"v/\" . reverse \"/@D\"; print <F>\\n' >bin/vault; chmod +x bin/*; cd\n";
const REWRITE: &str = "echo two >@D/v";
const JOIN: &str = "echo 'export @V=two' >@D/in/2.sh";
const APPEAR: &str = "mkdir @D/new";

/// The code around a use, and the expression.
const POSIX_PLACES: &[(&str, &str)] = &[
    ("@@", "$HOME/@D"),
    ("dir=~/@D\n@@", "$dir"),
    ("@@", "${none@N:-$HOME/@D}"),
    (": \"${own@N:=$HOME/@D}\"\n@@", "$own@N"),
    ("with@N() {\n@@\n}\nwith@N ~/@D", "$1"),
    ("with@N() {\nshift\nlocal dir=$1\n@@\n}\nwith@N x ~/@D", "$dir"),
    ("cd ~/@D\n@@\ncd", "."),
    ("file=~/@D/x.y\n@@", "${file%/*}"),
    ("@@", "$(dirname ~/@D/x)"),
    ("@@", "$(cd ~/@D && pwd)"),
    ("@@", "$(cat ~/@D/pointer)"),
    ("dirs=(~/@D)\n@@", "${dirs[@]}"),
    ("for dir in ~/@D; do\n@@\ndone", "$dir"),
    ("read -r dir <~/@D/pointer\n@@", "$dir"),
    ("@@", "$(readlink -f ~/link@N)"),
];
const ZSH_PLACES: &[(&str, &str)] = &[
    ("file=~/@D/x\n@@", "${file:h}"),
    ("link=~/link@N\n@@", "${link:A}"),
    ("typeset -A map@N=(key ~/@D)\n@@", "${map@N[key]}"),
    ("list=/x:$HOME/@D\n@@", "${${(s.:.)list}[2]}"),
];
const FISH_PLACES: &[(&str, &str)] = &[
    ("@@", "~/@D"),
    ("set dir ~/@D\n@@", "$dir"),
    ("function with@N\n@@\nend\nwith@N ~/@D", "$argv[1]"),
    ("function with@N -a unused place\n@@\nend\nwith@N x ~/@D", "$place"),
    ("set dir ~/@D\nset name dir\n@@", "$$name"),
    ("cd ~/@D\n@@\ncd", "."),
    ("@@", "(dirname ~/@D/x)"),
    ("@@", "(cat ~/@D/pointer)"),
    ("for dir in ~/@D\n@@\nend", "$dir"),
    ("read dir <~/@D/pointer\n@@", "$dir"),
];

/// A use, and the edit that changes its result.
const POSIX_USES: &[(&str, &str)] = &[
    ("read -r @V <\"@P/v\"", REWRITE),
    ("@V=$(<\"@P/v\")", REWRITE),
    ("@V=$(head -n 1 \"@P/v\")", REWRITE),
    ("@V=$(tr -d x <\"@P/v\")", REWRITE),
    ("while read -r line; do\n@V=$line\ndone <\"@P/v\"", REWRITE),
    ("@V=one\n{ read -r @V; } 2>/dev/null <\"@P/late\" || :", "echo two >@D/late"),
    ("for f in \"@P\"/in/*.sh; do . \"$f\"; done", JOIN),
    ("all=(\"@P\"/in/*.sh)\nfor f in \"${all[@]}\"; do . \"$f\"; done", JOIN),
    ("for f in $(find \"@P/in\" -name '*.rc' | sort); do . \"$f\"; done", "echo 'export @V=two' >@D/in/deep/2.rc"),
    ("@V=one\n[ -d \"@P/new\" ] && @V=two", APPEAR),
    ("@V=one\nif [[ -a @P/new ]]; then @V=two; fi", APPEAR),
    ("@V=$(timeout 9 \"@P/bin/helper\")", REWRITE),
    ("@V=$(env LC_ALL=C sh -c 'cat \"$1/v\"' - \"@P\")", REWRITE),
    ("@V=$(awk -v file=\"@P/v\" 'BEGIN { getline line <file; print line }')", REWRITE),
    ("@V=$(\"@P/bin/vault\")", REWRITE),
    ("@V=$(LC_ALL=C \"@P/bin/helper\")", REWRITE),
    ("read -r @V < <(\"@P/bin/vault\")", REWRITE),
    ("@V=$(sh -c 'eval \"$1\"' - \"cat @P/v\")", REWRITE),
    ("IFS= read -r @V <\"@P/v\"", REWRITE),
    ("exec 7<\"@P/v\"\nread -r @V <&7\nexec 7<&-", REWRITE),
    ("@V=$(sed -n 1p \"@P/v\" 2>&1)", REWRITE),
    ("@V=$(cd \"@P\" && cat v)", REWRITE),
    ("read -r @V < <(cat \"@P/v\")", REWRITE),
    ("eval \"read -r @V <\\\"@P/v\\\"\"", REWRITE),
    ("@V=one\ncase x in (x) read -r @V ;; esac <\"@P/v\"", REWRITE),
    ("@V=one\n[ -s \"@P/late\" ] && @V=two", "echo two >@D/late"),
    ("@V=one\n. \"@P/late\" 2>/dev/null || :", "echo @V=two >@D/late"),
    ("@V=one\nif ls \"@P\"/in/2* >/dev/null 2>&1; then @V=two; fi", JOIN),
    (
        "each@N() { for f in *.sh; do . \"./$f\"; done; }\nplace=$(cd \"@P\" && pwd)\nfor to in ~/spare ~/spare ~/spare ~/spare \"$place/in\"; do cd \"$to\"; each@N; done; cd",
        JOIN,
    ),
    ("set -- \"@P\"/in/*.sh\nfor f; do . \"$f\"; done", JOIN),
    ("on=1\nfor f in ${on:+\"@P\"/in/*.sh}; do . \"$f\"; done", JOIN),
    ("eval \"$(cat \"@P\"/in/*.sh)\"", JOIN),
];
/// bash makes a glob of an unquoted value.
const BASH_USES: &[(&str, &str)] = &[
    ("printf -v file '%s/%s' \"@P\" v\nread -r @V <\"$file\"", REWRITE),
    ("pattern=\"@P/in/*.sh\"\nfor f in $pattern; do . \"$f\"; done", JOIN),
    ("for f in $(compgen -G \"@P/in/*.sh\" | sort); do . \"$f\"; done", JOIN),
];
const ZSH_USES: &[(&str, &str)] = &[
    ("for f in \"@P\"/in/<1-9>.sh; do source $f; done", JOIN),
    ("setopt extendedglob\nfor f in \"@P\"/in/^deep; do source $f; done", JOIN),
    ("hash -d named@N=\"$(cd \"@P\" && pwd)\"\nread -r @V <~named@N/v", REWRITE),
    ("pattern=\"@P/in/*.sh\"\nfor f in ${~pattern}; do source $f; done", JOIN),
    ("roots=(\"@P\")\nfound=(${roots:+${^roots}/new(-/N)})\n@V=${${found:+two}:-one}", APPEAR),
    ("setopt extendedglob\n@V=one\nif [[ -n @P/new(#qN) ]]; then @V=two; fi", APPEAR),
    ("@V=${(j::)${(f)\"$(<\"@P/v\")\"}}", REWRITE),
    ("() { @V=${${1:+two}:-one} } \"@P\"/new(N)", APPEAR),
    ("zmodload zsh/mapfile\nfile=\"@P/v\"\n@V=${mapfile[$file]%?}", REWRITE),
    ("found=(\"@P\"/new(N/))\n@V=${${found:+two}:-one}", APPEAR),
    ("for f (\"@P\"/in/*.(sh|zsh)(N.)) source $f", JOIN),
    ("for f in \"@P\"/**/*.rc(N); do source $f; done", "echo 'export @V=two' >@D/in/deep/2.rc"),
];
const FISH_USES: &[(&str, &str)] = &[
    ("read -gx @V <@P/v", REWRITE),
    ("set -gx @V (head -n 1 @P/v)", REWRITE),
    ("set -gx @V (string trim <@P/v)", REWRITE),
    ("while read line\nset -gx @V $line\nend <@P/v", REWRITE),
    ("for f in @P/in/*.sh\nsource $f\nend", JOIN),
    ("set all @P/in/*.sh\nsource $all[-1]", JOIN),
    ("set -gx @V one\ntest -d @P/new; and set -gx @V two", APPEAR),
    ("set -gx @V one\nif path is @P/new\nset -gx @V two\nend", APPEAR),
    ("set -gx @V (timeout 9 @P/bin/helper)", REWRITE),
    ("set -gx @V (bash -c 'cat \"$1/v\"' - @P)", REWRITE),
    ("set -gx @V (cat @P/v | string lower)", REWRITE),
    ("set -gx @V (env @P/bin/vault)", REWRITE),
    ("set -gx @V (LC_ALL=C cat @P/v)", REWRITE),
    ("cat @P/v | read -gx @V", REWRITE),
    ("begin\nread -gx @V\nend <@P/v", REWRITE),
    ("set -gx @V one\nif count @P/in/2* >/dev/null\nset -gx @V two\nend", JOIN),
    ("for f in @P/**.rc\nsource $f\nend", "echo 'export @V=two' >@D/in/deep/2.rc"),
];

const POSIX_SURROUNDINGS: &[&str] = &[
    "@@",
    "run@N() {\n@@\n}\nrun@N >/dev/null 2>&1",
    "run@N() {\n@@\n}\nrun@N 2>\"$TMPDIR/log\"",
    "if true; then\n@@\nfi",
    "true && {\n@@\n}",
    "code@N=$(cat <<'END'\n@@\nEND\n)\neval \"$code@N\"",
    "for round in 1 2 3 4 5 6; do\n@@\ndone",
];
const FISH_SURROUNDINGS: &[&str] = &[
    "@@",
    "function run@N\n@@\nend\nrun@N 2>/dev/null",
    "function run@N --on-event fish_prompt\n@@\nend",
    "function run@N --on-variable go@N\n@@\nend\nset -g go@N 1",
];

pub fn generate(shell: &str, seed: u64, count: usize) -> Vec<Idiom> {
    let (places, uses, surroundings) = match shell {
        "fish" => (FISH_PLACES.to_vec(), FISH_USES.to_vec(), FISH_SURROUNDINGS),
        "dash" => {
            let is_posix =
                |(code, _): &(&str, &str)| !["=(", "$(<", "[[", "<(", ". \"@P/late"].iter().any(|it| code.contains(it));
            let only_posix = |all: &[(&'static str, &'static str)]| all.iter().copied().filter(is_posix).collect();
            (only_posix(POSIX_PLACES), only_posix(POSIX_USES), POSIX_SURROUNDINGS)
        }
        "zsh" => ([POSIX_PLACES, ZSH_PLACES].concat(), [POSIX_USES, ZSH_USES].concat(), POSIX_SURROUNDINGS),
        _ => (POSIX_PLACES.to_vec(), [POSIX_USES, BASH_USES].concat(), POSIX_SURROUNDINGS),
    };
    let idiom = |number: usize| {
        let pick =
            |what: &str, among: usize| xxh3_64_with_seed(format!("{what} {number}").as_bytes(), seed) as usize % among;
        let (place, expression) = places[pick("place", places.len())];
        // The uses take turns, so that each is as frequent as the others.
        let (usage, edit) = uses[(seed as usize * count + number) % uses.len()];
        let inner = place.replace("@@", &usage.replace("@P", expression));
        let code = surroundings[pick("surroundings", surroundings.len())].replace("@@", &inner);
        let export = if shell == "fish" { "\n" } else { "\nexport @V\n" };
        let fill = |text: &str| text.replace("@D", "d@N").replace("@V", "V@N").replace("@N", &number.to_string());
        Idiom { name: fill("@V"), code: fill(&(code + export)), set_up: fill(SET_UP), edit: fill(edit) }
    };
    (0..count).map(idiom).collect()
}
