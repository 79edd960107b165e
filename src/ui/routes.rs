//! Every request comes through here, so no route can be added outside the guards.

use std::sync::Arc;
use std::time::Instant;

use axum::body::Body;
use axum::extract::{FromRequestParts, Request, State, WebSocketUpgrade};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use serde::Serialize;

use super::api::{self, environment, folder, health, review, settings, terminals};
use super::reply::{Arguments, Json, Refusal, Reply};
use super::{MESSAGE_LIMIT, Server, assets, changes, guard, panes};

pub async fn answer(State(server): State<Arc<Server>>, request: Request) -> Response {
    let (request, body) = request.into_parts();
    let response = route(Arc::clone(&server), request, body).await;
    guard::harden(&server, response.unwrap_or_else(IntoResponse::into_response))
}

async fn route(server: Arc<Server>, mut request: Parts, body: Body) -> Result<Response, Refusal> {
    guard::require_own_site(&server, &request)?;
    let (method, uri) = (request.method.clone(), request.uri.clone());
    let Some(name) = uri.path().strip_prefix("/api/") else {
        return match (method.as_str(), uri.path()) {
            ("GET" | "HEAD", "/") => assets::document(&server),
            ("GET" | "HEAD", path) => assets::file(path).ok_or_else(not_found),
            ("POST", "/login") => log_in(&server, &arguments(body).await?),
            _ => Err(not_found()),
        };
    };
    guard::require_key(&server, &request)?;
    if name == "changes" {
        return changes::accept(server, socket(&mut request).await?);
    }
    if let Some(id) = name.strip_prefix("panes/socket/") {
        return Ok(panes::socket::accept(server.panes.find(id)?, socket(&mut request).await?));
    }
    let handler: fn(&Server, &Arguments) -> Reply = match (method.as_str(), name) {
        ("GET", "about") => api::about,
        ("GET" | "POST", "env") => environment::report,
        ("POST", "env/reload") => environment::reload,
        ("POST", "settings/shell-layer") => settings::switch_shell_layer,
        ("POST", "settings/deny") => settings::save_deny_patterns,
        ("POST", "settings/deny/preview") => settings::preview_deny_patterns,
        ("POST", "settings/default-shell") => settings::choose_default_shell,
        ("POST", "folder") => folder::report,
        ("POST", "folder/files") => review::files,
        ("POST", "folder/allow") => folder::allow,
        ("POST", "folder/deny") => folder::deny,
        ("POST", "folder/evaluate") => folder::evaluate,
        ("POST", "folder/complete") => folder::complete,
        ("POST", "doctor") => health::doctor,
        ("POST", "profile") => health::profile,
        ("GET", "profile/inputs") => health::profile_inputs,
        ("POST", "summary") => health::summary,
        ("GET", "shells") => terminals::shells,
        ("GET", "panes") => terminals::list,
        ("POST", "panes/open") => terminals::open,
        ("POST", "panes/close") => terminals::close,
        _ => return Err(not_found()),
    };
    let arguments = arguments(body).await?;
    let reply = tokio::task::spawn_blocking(move || handler(&server, &arguments)).await;
    Ok(reply.map_err(|_| Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, "the server failed"))??.into_response())
}

#[derive(Serialize)]
struct Login<'a> {
    key: &'a str,
}

fn log_in(server: &Server, arguments: &Arguments) -> Result<Response, Refusal> {
    match server.links.redeem(arguments.optional_text("token").unwrap_or_default(), Instant::now()) {
        true => Ok(Json::of(&Login { key: server.key.expose() }).into_response()),
        false => Err(Refusal::new(StatusCode::UNAUTHORIZED, "this link was used already, or is too old")),
    }
}

async fn arguments(body: Body) -> Result<Arguments, Refusal> {
    let too_large = |_| Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, "a request may hold 64 KiB at most");
    Arguments::parse(&axum::body::to_bytes(body, MESSAGE_LIMIT).await.map_err(too_large)?)
}

async fn socket(request: &mut Parts) -> Result<WebSocketUpgrade, Refusal> {
    let upgrade = WebSocketUpgrade::from_request_parts(request, &()).await;
    let upgrade = upgrade.map_err(|rejection| Refusal::new(rejection.status(), rejection.body_text()))?;
    Ok(upgrade.protocols([guard::PROTOCOL]).max_message_size(MESSAGE_LIMIT).max_frame_size(MESSAGE_LIMIT))
}

fn not_found() -> Refusal {
    Refusal::new(StatusCode::NOT_FOUND, "there is no such route")
}
