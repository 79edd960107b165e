//! The variables that find and fetch tools: all that the layers may change under `--tools`.

use std::ffi::OsStr;

use bstr::ByteSlice;

use super::bytes;

struct Group {
    /// Whole names: a wildcard such as `NPM_CONFIG_*` would take in tokens.
    names: &'static str,
    reason: &'static str,
    /// Whether a value is held back if it has a URL with a user name or a password.
    refuses_logins: bool,
}

const GROUPS: &[Group] = &[
    Group { names: "PATH PATHEXT", reason: "finds programs", refuses_logins: false },
    Group {
        names: "HTTP_PROXY HTTPS_PROXY ALL_PROXY FTP_PROXY NO_PROXY http_proxy https_proxy all_proxy ftp_proxy no_proxy \
            NODE_USE_ENV_PROXY npm_config_proxy npm_config_https_proxy npm_config_noproxy NPM_CONFIG_PROXY \
            NPM_CONFIG_HTTPS_PROXY NPM_CONFIG_NOPROXY YARN_HTTP_PROXY YARN_HTTPS_PROXY PIP_PROXY CARGO_HTTP_PROXY",
        reason: "reaches the network through a proxy",
        refuses_logins: false,
    },
    Group {
        names: "SSL_CERT_FILE SSL_CERT_DIR NIX_SSL_CERT_FILE CURL_CA_BUNDLE REQUESTS_CA_BUNDLE NODE_EXTRA_CA_CERTS \
            NODE_USE_SYSTEM_CA npm_config_cafile NPM_CONFIG_CAFILE PIP_CERT UV_NATIVE_TLS UV_SYSTEM_CERTS DENO_CERT \
            DENO_TLS_CA_STORE GIT_SSL_CAINFO GIT_SSL_CAPATH CARGO_HTTP_CAINFO AWS_CA_BUNDLE CONDA_SSL_VERIFY \
            GRPC_DEFAULT_SSL_ROOTS_FILE_PATH",
        reason: "trusts a company's certificates",
        refuses_logins: false,
    },
    Group {
        names: "npm_config_registry NPM_CONFIG_REGISTRY YARN_REGISTRY YARN_NPM_REGISTRY_SERVER BUN_CONFIG_REGISTRY \
            COREPACK_NPM_REGISTRY NVM_NODEJS_ORG_MIRROR FNM_NODE_DIST_MIRROR PIP_INDEX_URL PIP_EXTRA_INDEX_URL \
            PIP_TRUSTED_HOST UV_INDEX UV_DEFAULT_INDEX UV_INDEX_URL UV_EXTRA_INDEX_URL UV_PYTHON_INSTALL_MIRROR GOPROXY \
            GONOPROXY GOPRIVATE GOSUMDB GONOSUMDB RUSTUP_DIST_SERVER RUSTUP_UPDATE_ROOT PLAYWRIGHT_DOWNLOAD_HOST",
        reason: "fetches packages from a mirror",
        refuses_logins: true,
    },
    Group {
        names: "npm_config_userconfig NPM_CONFIG_USERCONFIG npm_config_prefix NPM_CONFIG_PREFIX npm_config_cache \
            NPM_CONFIG_CACHE PIP_CONFIG_FILE UV_CONFIG_FILE UV_CACHE_DIR XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME \
            XDG_CACHE_HOME",
        reason: "finds the settings and caches of package managers",
        refuses_logins: false,
    },
    Group {
        names: "JAVA_HOME GRADLE_USER_HOME MAVEN_HOME ANDROID_HOME ANDROID_SDK_ROOT GOROOT GOPATH GOBIN GOMODCACHE \
            GOTOOLCHAIN CARGO_HOME RUSTUP_HOME RUSTUP_TOOLCHAIN DOTNET_ROOT GEM_HOME GEM_PATH VIRTUAL_ENV CONDA_PREFIX \
            CONDA_EXE MAMBA_ROOT_PREFIX PIPX_HOME PIPX_BIN_DIR UV_TOOL_DIR UV_TOOL_BIN_DIR UV_PYTHON \
            UV_PYTHON_INSTALL_DIR PNPM_HOME COREPACK_HOME BUN_INSTALL DENO_INSTALL DENO_DIR CUDA_HOME DEVELOPER_DIR \
            SDKROOT HOMEBREW_PREFIX HOMEBREW_CELLAR HOMEBREW_REPOSITORY PLAYWRIGHT_BROWSERS_PATH",
        reason: "is the home of a toolchain",
        refuses_logins: false,
    },
    Group {
        names: "NVM_DIR NVM_BIN NVM_INC NVM_HOME NVM_SYMLINK FNM_DIR FNM_MULTISHELL_PATH VOLTA_HOME N_PREFIX NODENV_ROOT \
            NODENV_VERSION PYENV_ROOT PYENV_VERSION RBENV_ROOT RBENV_VERSION SDKMAN_DIR ASDF_DIR ASDF_DATA_DIR \
            ASDF_CONFIG_FILE MISE_DATA_DIR MISE_CONFIG_DIR MISE_STATE_DIR MISE_CACHE_DIR MISE_GLOBAL_CONFIG_FILE \
            PROTO_HOME",
        reason: "lets a version manager's shims find their versions",
        refuses_logins: false,
    },
    Group {
        names: "LANG LANGUAGE LC_ALL LC_CTYPE LC_COLLATE LC_MESSAGES LC_MONETARY LC_NUMERIC LC_TIME LOCALE_ARCHIVE",
        reason: "sets the locale, and with it the encoding of text",
        refuses_logins: false,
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

/// Whether it names a mirror by a URL such as `https://user:token@host/`.
pub(crate) fn holds_a_login(name: &OsStr, value: &OsStr) -> bool {
    let has_login = |rest: &[u8]| rest.iter().take_while(|byte| !b"/ ".contains(byte)).any(|byte| *byte == b'@');
    bytes::of(value).split_str("://").skip(1).any(has_login) && group_of(name).is_some_and(|it| it.refuses_logins)
}

#[cfg(test)]
mod tests {
    use super::*;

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
    fn only_a_mirrors_login_is_held_back() {
        let holds = |name: &str, value: &str| holds_a_login(name.as_ref(), value.as_ref());
        assert!(holds("PIP_INDEX_URL", "https://me:token@host/simple") && holds("GOPROXY", "https://a/,https://t@b"));
        assert!(!holds("NPM_CONFIG_REGISTRY", "https://host/@scope") && !holds("HTTPS_PROXY", "http://me:word@proxy"));
    }
}
