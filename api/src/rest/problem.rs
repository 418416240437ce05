//! Errors as `application/problem+json` (RFC 9457).

use axum::{
    Json,
    http::{HeaderMap, HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use domain::Rejection;
use query::Problem;
use serde_json::json;

use crate::graphql::Reply;

/// A GraphQL reply whose first error is the answer.
pub struct Failure(pub Reply);

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Failure {
        Failure(problem.into())
    }
}

impl From<Rejection> for Failure {
    fn from(rejection: Rejection) -> Failure {
        Problem::from(rejection).into()
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let Failure(reply) = self;
        let status = status_code(reply.number("httpStatus").unwrap_or_default());
        let mut body = json!({
            "title": status.canonical_reason(),
            "status": status.as_u16(),
            "detail": reply.errors.first().map(|error| &error.message),
        });
        for (name, extension) in [("code", "code"), ("field", "field"), ("orderStatus", "status")] {
            reply.detail(extension).into_iter().for_each(|value| body[name] = json!(value));
        }
        let mut headers = advice(status, &reply);
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/problem+json"));
        (status, headers, Json(body)).into_response()
    }
}

pub fn status_code(number: u64) -> StatusCode {
    let status = u16::try_from(number).ok().and_then(|number| StatusCode::from_u16(number).ok());
    status.unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
}

/// The headers that tell a refused client what to do next.
pub fn advice(status: StatusCode, reply: &Reply) -> HeaderMap {
    let mut headers = HeaderMap::new();
    if let Some(seconds) = reply.number("retryAfter") {
        headers.insert(header::RETRY_AFTER, seconds.into());
    }
    match status {
        StatusCode::UNAUTHORIZED => {
            headers.insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))
        }
        StatusCode::METHOD_NOT_ALLOWED => {
            headers.insert(header::ALLOW, HeaderValue::from_static("POST"))
        }
        _ => None,
    };
    headers
}
