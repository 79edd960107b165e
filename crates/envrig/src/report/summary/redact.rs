//! Telling secrets from other values: by name, and by the look of the value.

pub(super) const REDACTED: &str = "[redacted]";

/// Anywhere in a name.
const NAME_PARTS: &[&str] = &[
    "TOKEN",
    "SECRET",
    "PASSWORD",
    "PASSWD",
    "PASSPHRASE",
    "CREDENTIAL",
    "APIKEY",
    "API_KEY",
    "ACCESSKEY",
    "PRIVATE",
    "COOKIE",
    "SESSION",
    "WEBHOOK",
    "SIGNATURE",
    "BEARER",
    "CONNECTION_STRING",
    "MNEMONIC",
    "AUTHORIZATION",
];
/// As a whole word of a name, or its end.
const NAME_WORDS: &[&str] =
    &["KEY", "KEYS", "PASS", "PWD", "PW", "AUTH", "PAT", "DSN", "PIN", "SALT", "JWT", "OTP", "SEED", "CREDS"];
/// How well-known tokens start.
const TOKEN_STARTS: &[&str] = &[
    "ghp_",
    "gho_",
    "ghu_",
    "ghs_",
    "ghr_",
    "github_pat_",
    "glpat-",
    "sk-",
    "sk_live_",
    "sk_test_",
    "rk_live_",
    "whsec_",
    "xoxb-",
    "xoxp-",
    "xoxa-",
    "xoxs-",
    "xapp-",
    "AKIA",
    "ASIA",
    "AIza",
    "ya29.",
    "npm_",
    "pypi-",
    "hf_",
    "dop_v1_",
    "shpat_",
    "SG.",
    "hvs.",
    "dckr_pat_",
    "eyJ",
    "AGE-SECRET-KEY-",
];
const PHRASES: &[&str] = &["private key", "bearer ", "authorization:", "hooks.slack.com/", "/api/webhooks/"];

pub(super) fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let mut words = name.split(|c: char| !c.is_ascii_alphabetic());
    NAME_PARTS.iter().any(|part| name.contains(part))
        || words.any(|word| NAME_WORDS.contains(&word) || ["KEY", "PASS", "AUTH"].iter().any(|end| word.ends_with(end)))
}

pub(super) fn is_secret_value(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let mut tokens = value.split(|c: char| !c.is_ascii_alphanumeric() && !"_-.".contains(c));
    PHRASES.iter().any(|phrase| lower.contains(phrase))
        || tokens
            .any(|token| TOKEN_STARTS.iter().any(|start| token.starts_with(start) && token.len() >= start.len() + 8))
        || has_credentials_before_a_host(value)
        || has_a_secret_field(value)
        || has_a_random_run(value)
}

/// `scheme://user:password@host`, `scheme://token@host`, and `user:password@host` as proxies are written.
fn has_credentials_before_a_host(value: &str) -> bool {
    value.split_whitespace().filter_map(|word| word.rsplit_once('@')).any(|(before, _)| {
        match before.split_once("://") {
            Some((_, credentials)) => credentials.contains(':') || credentials.len() >= 16,
            None => before.contains(':') && !before.starts_with(['/', '~']),
        }
    })
}

/// `password=…`, `"token": …` or `--api-key …` inside a longer value.
fn has_a_secret_field(value: &str) -> bool {
    let is_field_character = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
    let before_separators =
        value.match_indices(['=', ':']).map(|(at, _)| value[..at].trim_end_matches(['"', '\'', ' ']));
    let mut fields = before_separators.filter_map(|before| before.rsplit(|c| !is_field_character(c)).next());
    let mut flags = value.split_whitespace().filter(|word| word.starts_with("--"));
    fields.any(|field| field == "sig" || is_secret_name(field)) || flags.any(is_secret_name)
}

/// A long run of letters and digits, as a key has. Nix's store paths are such runs too, and are public.
fn has_a_random_run(value: &str) -> bool {
    let mixed =
        |run: &str| run.len() >= 24 && run.contains(|c: char| c.is_ascii_digit()) && run.contains(char::is_alphabetic);
    let is_base64 = |c: char| c.is_ascii_alphanumeric() || "+/=_-".contains(c);
    let cases = value.contains(char::is_lowercase) && value.contains(char::is_uppercase);
    let is_one_key = !value.starts_with('/') && value.chars().all(is_base64) && cases && mixed(value);
    is_one_key || !value.starts_with("/nix/store/") && value.split(|c: char| !c.is_ascii_alphanumeric()).any(mixed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names() {
        for secret in
            ["GH_TOKEN", "MY_API_KEY_2", "PGPASSWORD", "MYSQL_PWD", "SSHPASS", "npm_config__auth", "SENTRY_DSN"]
        {
            assert!(is_secret_name(secret), "{secret}");
        }
        for plain in ["PATH", "GOPATH", "EDITOR", "GIT_AUTHOR_NAME", "KEYTIMEOUT", "LANG"] {
            assert!(!is_secret_name(plain), "{plain}");
        }
    }

    #[test]
    fn values() {
        let token = |start: &str| format!("{start}{}", "x".repeat(12));
        let secrets = [
            "postgres://app:pw@db/x",
            "redis://:p/w@db",
            "me:pw@proxy:3128",
            "Server=db;Password=x",
            r#"{"api_key": "x"}"#,
            "tool --password x",
            "https://host/file?sig=x",
            "-----BEGIN OPENSSH PRIVATE KEY-----",
            "0123456789abcdef0123456789abcdef",
            "wJalrXUtn/K7MDENG/bPxRfiCYEXAMPLE",
            &token("ghp_"),
            &token("use sk-"),
        ];
        for secret in secrets {
            assert!(is_secret_value(secret), "{secret}");
        }
        let plain = [
            "en_US.UTF-8",
            "code --wait",
            "https://host:8080/a",
            "git@host:a/b.git",
            "ssh://git@host",
            "/a/node@20/bin:/b/go@1",
        ];
        for plain in plain
            .into_iter()
            .chain(["/nix/store/0123456789abcdefghijklmnopqrstuv-jdk", "cargo 1.95.0 (f2d3ce0bd 2026-03-21)"])
        {
            assert!(!is_secret_value(plain), "{plain}");
        }
    }
}
