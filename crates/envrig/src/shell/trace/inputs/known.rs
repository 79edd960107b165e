//! What well-known programs read without being told to.

/// Whether a program's answer follows from its files alone.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Coverage {
    Whole,
    /// It may also ask a keychain, the network or a repository.
    Partial,
}

/// Its files, as words of shell text, in which `$ROOT` is the folder that it is installed in. Of a folder, the
/// names in it count.
pub(super) fn files_of(program: &[u8], arguments: &[Vec<u8>]) -> Option<(&'static str, Coverage)> {
    use Coverage::{Partial, Whole};
    let is_given =
        |words: &[&str]| arguments.iter().any(|argument| words.iter().any(|word| argument == word.as_bytes()));
    let whole_if = |words: &[&str]| if is_given(words) { Whole } else { Partial };
    Some(match program {
        b"mise" => (
            "${MISE_CONFIG_DIR:-${XDG_CONFIG_HOME:-~/.config}/mise}/{*.toml,mise.lock,conf.d/*.toml} /etc/mise/*.toml \
             ~/{.mise,mise,.rtx,.config/mise}{,.local}.toml ~/{.,}mise/*.toml ~/.miserc.toml ~/.tool-versions \
             $MISE_GLOBAL_CONFIG_FILE ${MISE_DATA_DIR:-${XDG_DATA_HOME:-~/.local/share}/mise}/{installs/*/,plugins/} \
             ${MISE_STATE_DIR:-${XDG_STATE_HOME:-~/.local/state}/mise}/trusted-configs/*-${HOME##*/}-????????????????",
            whole_if(&["activate", "hook-env", "env", "completion", "where", "which"]),
        ),
        b"direnv" => ("~/.envrc ${XDG_DATA_HOME:-~/.local/share}/direnv/allow/", Whole),
        b"path_helper" => {
            ("{/etc,$PATH_HELPER_ROOT/etc,$HOMEBREW_PREFIX/etc}/{paths,paths.d/*,manpaths,manpaths.d/*}", Whole)
        }
        b"java_home" => ("{,$HOME}/Library/Java/JavaVirtualMachines/", Whole),
        b"pyenv" => (
            "${PYENV_ROOT:-~/.pyenv}/{version,versions/,plugins/,pyenv.d/rehash/{,*,*/*}} ~/.python-version \
             $ROOT/libexec/{,pyenv-{init,commands,hooks,rehash,versions,realpath.dylib}}",
            Whole,
        ),
        b"rbenv" => (
            "${RBENV_ROOT:-~/.rbenv}/{version,versions/,plugins/,rbenv.d/rehash/{,*}} ~/.ruby-version \
             $ROOT/libexec/rbenv-{init,commands,hooks,rehash,versions}",
            Whole,
        ),
        b"nodenv" => (
            "${NODENV_ROOT:-~/.nodenv}/{version,versions/,plugins/,nodenv.d/rehash/{,*}} ~/.node-version \
             $ROOT/libexec/nodenv-{init,commands,hooks,rehash,versions}",
            Whole,
        ),
        b"asdf" => ("~/.tool-versions ~/.asdfrc ${ASDF_DATA_DIR:-~/.asdf}/installs/*/", Whole),
        b"fnm" => (
            "~/{.nvmrc,.node-version,package.json} \
             ${FNM_DIR:-${XDG_DATA_HOME:-~/.local/share}/fnm}/{node-versions/,aliases/}",
            Whole,
        ),
        b"conda" | b"mamba" | b"micromamba" => (
            "{/etc/conda,$ROOT,$CONDA_PREFIX,$MAMBA_ROOT_PREFIX,${XDG_CONFIG_HOME:-~/.config}/conda,$HOME/.conda}\
             /{.condarc,condarc,condarc.d/*,.mambarc} ~/.condarc ~/.mambarc $CONDARC \
             {$ROOT,$CONDA_PREFIX}/{etc/conda/{activate.d,deactivate.d,env_vars.d}/*,conda-meta/state}",
            Whole,
        ),
        b"brew" => (
            "$ROOT/opt/ {/etc/homebrew,$ROOT/etc/homebrew,$HOME/.homebrew}/brew.env",
            whole_if(&["shellenv", "--prefix", "--repository"]),
        ),
        b"git" => (
            "/etc/gitconfig ~/.gitconfig ${XDG_CONFIG_HOME:-~/.config}/git/config $GIT_CONFIG_GLOBAL $GIT_CONFIG_SYSTEM",
            whole_if(&["config", "--version", "version", "--exec-path"]),
        ),
        b"npm" => ("~/{.npmrc,package.json,node_modules/}", whole_if(&["config", "prefix", "root", "completion"])),
        b"go" => ("{${XDG_CONFIG_HOME:-~/.config},~/Library/Application\\ Support}/go/env", whole_if(&["env"])),
        b"rustc" | b"rustup" => ("${RUSTUP_HOME:-~/.rustup}/{settings.toml,toolchains/}", Whole),
        b"gh" => ("${XDG_CONFIG_HOME:-~/.config}/gh/hosts.yml", whole_if(&["completion"])),
        b"aws" => ("~/.aws/config ~/.aws/credentials", Partial),
        b"opam" => ("${OPAMROOT:-~/.opam}/config", Whole),
        // These only draw the prompt, or keep notes of their own.
        b"starship" | b"zoxide" | b"atuin" | b"fzf" | b"oh-my-posh" => {
            ("", whole_if(&["init", "--zsh", "--bash", "--fish", "session", "time", "prompt", "add"]))
        }
        b"lesspipe" | b"lesspipe.sh" => ("", Whole),
        _ => return None,
    })
}

/// What nvm's look-ups read. They are functions, which zsh does not trace, since each starts many subshells.
pub(super) const NVM: &str =
    "${NVM_DIR:-~/.nvm}/{,alias/,alias/*,alias/*/*,v[0-9]*/,versions/,versions/*/,versions/*/*/bin/} ~/.npmrc";

/// The launch variables that steer a program, where that is not every name that starts with its own.
pub(super) fn variables_of(program: &[u8]) -> Option<&'static str> {
    // git sets GIT_AUTHOR_DATE and others anew for each hook that it runs.
    (program == b"git").then_some(
        "GIT_DIR GIT_WORK_TREE GIT_CONFIG GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_CONFIG_COUNT GIT_CONFIG_PARAMETERS",
    )
}
