//! The page's files, which are part of the binary.

use axum::http::header;
use axum::response::{IntoResponse, Response};
use envrig::host::AuthKey;

use super::reply::Refusal;
use super::{Server, guard};

/// The document, with a nonce of its own.
pub fn document(server: &Server) -> Result<Response, Refusal> {
    let nonce = AuthKey::generate()?;
    let headers = [
        (header::CONTENT_TYPE, "text/html; charset=utf-8".to_owned()),
        (header::CONTENT_SECURITY_POLICY, guard::policy(server, Some(nonce.expose()))),
    ];
    Ok((headers, include_str!("page/index.html").replace("@NONCE@", nonce.expose())).into_response())
}

pub fn file(path: &str) -> Option<Response> {
    // A `match` leaves no table of pointers for the loader to relocate at every start.
    macro_rules! one_of {
        ($($name:literal)*) => {
            match path.strip_prefix('/')? {
                $($name => include_str!(concat!("page/", $name)),)*
                _ => return None,
            }
        };
    }
    let text = one_of! {
        "icon.svg" "styles/base.css" "styles/parts.css" "styles/views.css"
        "main.js" "server.js" "dom.js" "parts.js" "state.js" "theme.js" "variables.js"
        "views/environment.js" "views/deny.js" "views/folder.js" "views/health.js" "views/terminals.js"
        "views/project.js" "views/layers.js" "views/shells.js" "pane/pane.js" "pane/connection.js" "pane/emulator.js" "pane/status.js"
        "vendor/xterm.mjs" "vendor/xterm.css" "vendor/addon-fit.mjs" "vendor/LICENSE-xterm" "vendor/LICENSE-addon-fit"
        "vendor/addon-unicode11.mjs" "vendor/LICENSE-addon-unicode11"
    };
    let kind = match path.rsplit_once('.').unwrap_or_default().1 {
        "js" | "mjs" => "text/javascript; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "svg" => "image/svg+xml",
        _ => "text/plain; charset=utf-8",
    };
    Some(([(header::CONTENT_TYPE, kind)], text).into_response())
}
