//! What the routes answer, and how they read their arguments.

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use envrig::ErrorKind;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::output::json::Empty;

const LARGEST_SIDE: u64 = 1000;

pub type Reply = Result<Json, Refusal>;

/// The text of a reply or of a socket's message.
pub struct Json(pub String);

impl Json {
    /// Going through a `Value` sorts the keys.
    pub fn of(object: &impl Serialize) -> Self {
        Self(serde_json::to_value(object).expect("every key is a string").to_string())
    }

    pub fn empty() -> Self {
        Self::of(&Empty {})
    }
}

impl IntoResponse for Json {
    fn into_response(self) -> Response {
        ([(header::CONTENT_TYPE, "application/json")], self.0).into_response()
    }
}

#[derive(Debug, Serialize)]
pub struct Refusal {
    #[serde(skip)]
    status: StatusCode,
    #[serde(rename = "error")]
    message: String,
}

impl Refusal {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, message: message.into() }
    }

    pub fn bad_request(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }
}

impl From<envrig::Error> for Refusal {
    fn from(error: envrig::Error) -> Self {
        let status = match error.kind() {
            ErrorKind::Settings => StatusCode::CONFLICT,
            ErrorKind::InvalidInput => StatusCode::BAD_REQUEST,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self::new(status, error.to_string())
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.status, Json::of(&self)).into_response()
    }
}

/// The JSON object of a request or a message.
pub struct Arguments(Value);

impl Arguments {
    pub fn parse(body: &[u8]) -> Result<Self, Refusal> {
        let object = if body.is_empty() { Some(Map::new().into()) } else { serde_json::from_slice(body).ok() };
        object.filter(Value::is_object).map(Self).ok_or_else(|| Refusal::bad_request("the body must be a JSON object"))
    }

    pub fn is_set(&self, name: &str) -> bool {
        self.0[name] == true
    }

    pub fn flag(&self, name: &str) -> Result<bool, Refusal> {
        self.0[name].as_bool().ok_or_else(|| wrong(name, "true or false"))
    }

    /// `None` if it is missing.
    pub fn optional_flag(&self, name: &str) -> Result<Option<bool>, Refusal> {
        if self.0[name].is_null() { Ok(None) } else { self.flag(name).map(Some) }
    }

    pub fn text(&self, name: &str) -> Result<&str, Refusal> {
        self.0[name].as_str().ok_or_else(|| wrong(name, "a string"))
    }

    /// `None` if it is missing or empty.
    pub fn optional_text(&self, name: &str) -> Option<&str> {
        self.0[name].as_str().filter(|text| !text.is_empty())
    }

    pub fn number(&self, name: &str) -> Option<u64> {
        self.0[name].as_u64()
    }

    /// A terminal's columns and rows.
    pub fn size(&self) -> Option<(u16, u16)> {
        let side = |name| self.number(name).map(|cells| cells.min(LARGEST_SIDE) as u16);
        side("columns").zip(side("rows"))
    }

    pub fn texts(&self, name: &str) -> Result<Vec<&str>, Refusal> {
        let texts = self.0[name].as_array().and_then(|items| items.iter().map(Value::as_str).collect());
        texts.ok_or_else(|| wrong(name, "a list of strings"))
    }
}

fn wrong(name: &str, wanted: &str) -> Refusal {
    Refusal::bad_request(format!("`{name}` must be {wanted}"))
}
