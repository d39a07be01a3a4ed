//! Every [command](crate::control) as JSON over HTTP, for tests in other languages. Released programs rely on these routes.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::header::{ALLOW, CONTENT_TYPE};
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get};
use axum::{Json, Router};
use http_body_util::{BodyExt, LengthLimitError, Limited};

use crate::cluster::MiniCluster;
use crate::error::{Error, ErrorKind, Result, error};
use crate::schema::limits::MAX_COMMAND_BYTES;

const OPENAPI: &str = include_str!("../../openapi.json");

pub(super) fn routes() -> Router<Arc<MiniCluster>> {
    let hint = || async {
        (
            StatusCode::NOT_FOUND,
            Json(error!(Unsupported, "POST to /v1/COMMAND; /v1/openapi.json lists the commands")),
        )
    };
    Router::new()
        .route("/v1", any(hint))
        .route("/v1/", any(hint))
        .route("/v1/openapi.json", get(([(CONTENT_TYPE, "application/json")], OPENAPI)))
        .route("/v1/{*command}", any(serve))
}

async fn serve(
    State(cluster): State<Arc<MiniCluster>>,
    Path(name): Path<String>,
    method: Method,
    body: Body,
) -> Response {
    if method != Method::POST {
        let error = error!(InvalidInput, "a command is sent with POST, and this is {method}");
        return (StatusCode::METHOD_NOT_ALLOWED, [(ALLOW, "POST")], Json(error)).into_response();
    }
    let reply = async { cluster.execute_json(&name, &read(body).await?).await };
    match reply.await {
        Ok(reply) => Json(reply.to_json().1).into_response(),
        Err(error) => (status_of(&error), Json(error)).into_response(),
    }
}

async fn read(body: Body) -> Result<bytes::Bytes> {
    match Limited::new(body, MAX_COMMAND_BYTES).collect().await {
        Ok(body) => Ok(body.to_bytes()),
        Err(cause) if cause.is::<LengthLimitError>() => Err(error!(
            TooLarge,
            "the command is longer than the limit of {MAX_COMMAND_BYTES} bytes"
        )),
        Err(cause) => Err(error!(InvalidInput, "cannot read the body: {cause}")),
    }
}

/// None is a status that HTTP clients answer by sending the request again, such as 408 or 503.
fn status_of(error: &Error) -> StatusCode {
    match error.kind() {
        ErrorKind::InvalidInput => StatusCode::BAD_REQUEST,
        ErrorKind::Unsupported => StatusCode::NOT_FOUND,
        ErrorKind::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
        _ => StatusCode::CONFLICT,
    }
}
