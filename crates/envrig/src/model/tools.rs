//! The variables that find and fetch tools: all that the layers may change under `--tools`.

use std::ffi::OsStr;

struct Group {
    /// Whole names: a wildcard such as `NPM_CONFIG_*` would take in tokens.
    names: &'static str,
    reason: &'static str,
    /// Whether a value is handed on though its URL holds a login.
    needs_its_login: bool,
}

const GROUPS: &[Group] = &[
    Group { names: "PATH PATHEXT", reason: "finds programs", needs_its_login: false },
    Group {
        names: "HTTP_PROXY HTTPS_PROXY ALL_PROXY FTP_PROXY NO_PROXY http_proxy https_proxy all_proxy ftp_proxy no_proxy \
            NODE_USE_ENV_PROXY npm_config_proxy npm_config_https_proxy npm_config_noproxy NPM_CONFIG_PROXY \
            NPM_CONFIG_HTTPS_PROXY NPM_CONFIG_NOPROXY YARN_HTTP_PROXY YARN_HTTPS_PROXY PIP_PROXY CARGO_HTTP_PROXY",
        reason: "reaches the network through a proxy",
        needs_its_login: true,
    },
    Group {
        names: "SSL_CERT_FILE SSL_CERT_DIR NIX_SSL_CERT_FILE CURL_CA_BUNDLE REQUESTS_CA_BUNDLE NODE_EXTRA_CA_CERTS \
            NODE_USE_SYSTEM_CA npm_config_cafile NPM_CONFIG_CAFILE PIP_CERT UV_NATIVE_TLS UV_SYSTEM_CERTS DENO_CERT \
            DENO_TLS_CA_STORE GIT_SSL_CAINFO GIT_SSL_CAPATH CARGO_HTTP_CAINFO AWS_CA_BUNDLE CONDA_SSL_VERIFY \
            GRPC_DEFAULT_SSL_ROOTS_FILE_PATH",
        reason: "trusts a company's certificates",
        needs_its_login: false,
    },
    Group {
        names: "npm_config_registry NPM_CONFIG_REGISTRY YARN_REGISTRY YARN_NPM_REGISTRY_SERVER BUN_CONFIG_REGISTRY \
            COREPACK_NPM_REGISTRY NVM_NODEJS_ORG_MIRROR FNM_NODE_DIST_MIRROR PIP_INDEX_URL PIP_EXTRA_INDEX_URL \
            PIP_TRUSTED_HOST UV_INDEX UV_DEFAULT_INDEX UV_INDEX_URL UV_EXTRA_INDEX_URL UV_PYTHON_INSTALL_MIRROR GOPROXY \
            GONOPROXY GOPRIVATE GOSUMDB GONOSUMDB RUSTUP_DIST_SERVER RUSTUP_UPDATE_ROOT PLAYWRIGHT_DOWNLOAD_HOST",
        reason: "fetches packages from a mirror",
        needs_its_login: false,
    },
    Group {
        names: "npm_config_userconfig NPM_CONFIG_USERCONFIG npm_config_prefix NPM_CONFIG_PREFIX npm_config_cache \
            NPM_CONFIG_CACHE PIP_CONFIG_FILE UV_CONFIG_FILE UV_CACHE_DIR XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME \
            XDG_CACHE_HOME",
        reason: "finds the settings and caches of package managers",
        needs_its_login: false,
    },
    Group {
        names: "JAVA_HOME GRADLE_USER_HOME MAVEN_HOME ANDROID_HOME ANDROID_SDK_ROOT GOROOT GOPATH GOBIN GOMODCACHE \
            GOTOOLCHAIN CARGO_HOME RUSTUP_HOME RUSTUP_TOOLCHAIN DOTNET_ROOT GEM_HOME GEM_PATH VIRTUAL_ENV CONDA_PREFIX \
            CONDA_EXE MAMBA_ROOT_PREFIX PIPX_HOME PIPX_BIN_DIR UV_TOOL_DIR UV_TOOL_BIN_DIR UV_PYTHON \
            UV_PYTHON_INSTALL_DIR PNPM_HOME COREPACK_HOME BUN_INSTALL DENO_INSTALL DENO_DIR CUDA_HOME DEVELOPER_DIR \
            SDKROOT HOMEBREW_PREFIX HOMEBREW_CELLAR HOMEBREW_REPOSITORY PLAYWRIGHT_BROWSERS_PATH",
        reason: "is the home of a toolchain",
        needs_its_login: false,
    },
    Group {
        names: "NVM_DIR NVM_BIN NVM_INC NVM_HOME NVM_SYMLINK FNM_DIR FNM_MULTISHELL_PATH VOLTA_HOME N_PREFIX NODENV_ROOT \
            NODENV_VERSION PYENV_ROOT PYENV_VERSION RBENV_ROOT RBENV_VERSION SDKMAN_DIR ASDF_DIR ASDF_DATA_DIR \
            ASDF_CONFIG_FILE MISE_DATA_DIR MISE_CONFIG_DIR MISE_STATE_DIR MISE_CACHE_DIR MISE_GLOBAL_CONFIG_FILE \
            PROTO_HOME",
        reason: "lets a version manager's shims find their versions",
        needs_its_login: false,
    },
    Group {
        names: "DOCKER_HOST DOCKER_CONTEXT DOCKER_CONFIG DOCKER_CERT_PATH DOCKER_TLS_VERIFY CONTAINER_HOST \
            CONTAINER_CONNECTION",
        reason: "finds the container engine",
        needs_its_login: false,
    },
    Group {
        names: "LANG LANGUAGE LC_ALL LC_CTYPE LC_COLLATE LC_MESSAGES LC_MONETARY LC_NUMERIC LC_TIME LOCALE_ARCHIVE",
        reason: "sets the locale, and with it the encoding of text",
        needs_its_login: false,
    },
];

/// The names that [`Options::tools`](crate::Options::tools) lets the layers change, each with the reason.
pub fn tool_variables() -> impl Iterator<Item = (&'static str, &'static str)> {
    GROUPS.iter().flat_map(|group| group.names.split_ascii_whitespace().map(|name| (name, group.reason)))
}

fn group_of(name: &OsStr) -> Option<&'static Group> {
    GROUPS.iter().find(|group| super::pattern::is_listed(group.names, name))
}

pub(crate) fn is_listed(name: &OsStr) -> bool {
    group_of(name).is_some()
}

/// Whether `--tools` leaves this value out.
pub(crate) fn is_held_back(name: &OsStr, value: &OsStr) -> bool {
    group_of(name).is_some_and(|group| !group.needs_its_login) && holds_a_login(name, value)
}

/// Whether the value of a listed name has a URL with a login or a token.
pub(crate) fn holds_a_login(name: &OsStr, value: &OsStr) -> bool {
    let value = value.to_string_lossy();
    // A proxy may be written without its scheme.
    if group_of(name).is_some_and(|group| group.needs_its_login) && value.contains('@') {
        return true;
    }
    let url_has_one = |url: &str| {
        let Some((scheme, rest)) = url.split_once("://") else { return false };
        if scheme.ends_with("unix") || scheme.ends_with("npipe") || scheme.ends_with("file") {
            return false;
        }
        let (host, path) = rest.split_once('/').unwrap_or((rest, ""));
        // ssh takes a user's name there, and never a token.
        let has_login = host.rsplit_once('@').is_some_and(|(user, _)| scheme != "ssh" || user.contains(':'));
        let segments: Vec<&str> = path.split('/').filter(|segment| !segment.is_empty()).collect();
        let announces_one = |pair: &[&str]| ["t", "token", "auth", "key", "priv"].contains(&pair[0]);
        has_login
            || rest.contains(['?', '#'])
            || segments.windows(2).any(announces_one)
            || segments.iter().any(|segment| looks_random(segment))
    };
    value.split([' ', '\t', '\n', ',', '|']).any(url_has_one)
}

/// Names are made of words and numbers. A token changes between capitals, small letters and digits far more often.
fn looks_random(segment: &str) -> bool {
    let kind = |byte: u8| (byte.is_ascii_uppercase(), byte.is_ascii_digit());
    let changes = |pair: &&[u8]| {
        let starts_a_word = pair[0].is_ascii_uppercase() && pair[1].is_ascii_lowercase();
        pair.iter().all(u8::is_ascii_alphanumeric) && kind(pair[0]) != kind(pair[1]) && !starts_a_word
    };
    let longest_word = segment.split(|it: char| !it.is_ascii_alphanumeric()).map(str::len).max().unwrap_or(0);
    longest_word >= 24 || segment.len() >= 12 && segment.as_bytes().windows(2).filter(changes).count() >= 3
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::bytes;

    #[test]
    fn no_name_is_a_wildcard_a_secret_or_there_twice() {
        let mut seen = std::collections::HashSet::new();
        for (name, _) in tool_variables() {
            let is_secret =
                ["TOKEN", "AUTH", "KEY", "PASS", "SECRET"].iter().any(|it| name.to_uppercase().contains(it));
            assert!(bytes::is_identifier(name.as_bytes()) && !is_secret && seen.insert(name), "{name}");
        }
    }

    #[test]
    fn a_login_or_a_token_anywhere_in_a_url_is_held_back() {
        let is_held = |value: &str| is_held_back("UV_INDEX".as_ref(), value.as_ref());
        for value in [
            "https://me:token@host/simple",
            "https://a/,https://t@b",
            "https://host/simple?token=word",
            "https://host/t/word/channel",
            "https://host/Xk3vQ9bTzR2mWp7L/team/python/simple/",
            "own=https://host/3f2a9c1e-7b4d-4e8a-9c3f-1a2b3c4d5e6f/npm",
            "ssh://me:word@host",
        ] {
            assert!(is_held(value), "{value}");
        }
        for value in [
            "https://host/@scope",
            "https://host/api/pypi/python3-remote-2024/simple,direct",
            "https://host/MyCompany/_packaging/SharedPackages/npm/registry/",
            "https://host/whl/cu121",
            "ssh://me@host",
            "unix:///run/user/1000/a1b2c3d4e5f6/docker.sock",
        ] {
            assert!(!is_held(value), "{value}");
        }
    }

    #[test]
    fn a_proxy_keeps_its_login() {
        for value in ["http://me:word@proxy", "me:word@proxy:8080"] {
            let (name, value) = (OsStr::new("HTTPS_PROXY"), OsStr::new(value));
            assert!(holds_a_login(name, value) && !is_held_back(name, value));
        }
    }
}
