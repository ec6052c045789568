//! `/healthz`, `/readyz` and `/metrics`.

use std::{
    net::{AddrParseError, SocketAddr},
    sync::Arc,
};

use anyhow::{Context, Result};
use axum::{
    Router,
    extract::State,
    http::{StatusCode, header::CONTENT_TYPE},
    response::IntoResponse,
    routing::get,
};

use super::Health;

/// The addresses to try in turn. A bare `:PORT` takes both IP versions where the host has IPv6.
pub fn addresses(text: &str) -> Result<Box<[SocketAddr]>, AddrParseError> {
    let hosts: &[&str] = if text.starts_with(':') { &["[::]", "0.0.0.0"] } else { &[""] };
    hosts.iter().map(|host| format!("{host}{text}").parse()).collect()
}

/// Returns only on an error.
pub async fn serve(addresses: Option<&[SocketAddr]>, health: &Arc<Health>) -> Result<()> {
    let Some(addresses) = addresses else { return std::future::pending().await };
    let listener = tokio::net::TcpListener::bind(addresses)
        .await
        .with_context(|| format!("cannot listen on {addresses:?}"))?;
    let routes = Router::new()
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(readiness))
        .route("/metrics", get(scrape));
    Ok(axum::serve(listener, routes.with_state(Arc::clone(health))).await?)
}

async fn readiness(State(health): State<Arc<Health>>) -> impl IntoResponse {
    match health.obstacle() {
        None => (StatusCode::OK, "ok\n".to_owned()),
        Some(obstacle) => (StatusCode::SERVICE_UNAVAILABLE, obstacle + "\n"),
    }
}

async fn scrape(State(health): State<Arc<Health>>) -> impl IntoResponse {
    (
        [(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")],
        health.to_text(),
    )
}
