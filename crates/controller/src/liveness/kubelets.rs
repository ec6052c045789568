//! Reading a kubelet's `/metrics/probes`, and saying what to do when that fails.

use std::{
    sync::Mutex,
    time::{Duration, Instant},
};

use anyhow::{Context, ensure};
use axum::http::{Request, header::AUTHORIZATION};
use futures::StreamExt;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use k8s_openapi::api::{authentication::v1::TokenRequest, core::v1::ServiceAccount};
use kube::{
    Api, Client,
    client::{Body, ConfigExt},
};
use serde_json::json;
use tokio::sync::Barrier;
use tower::{BoxError, ServiceBuilder};

use super::{
    Options,
    counters::{Reading, Sieve},
    lock,
};
use crate::runtime::{ApiServer, Error, ObjectKey, in_time};

const TIMEOUT: Duration = Duration::from_secs(4);
/// The shortest life that the API server gives a token.
const TOKEN_LIFE: Duration = Duration::from_secs(600);

#[derive(Clone, Debug, thiserror::Error)]
pub enum Unreadable {
    #[error(
        "no connection ({0}); check that the kubelet runs, and that the guard may reach its port"
    )]
    Down(String),
    #[error(
        "no answer in {TIMEOUT:?}; check the Node's load, and that the guard may reach the kubelet's port"
    )]
    Slow,
    #[error(
        "its certificate cannot be verified ({0}); set serverTLSBootstrap on the kubelet, or give its CA \
         with --kubelet-ca (guard.kubeletCA), or use --kubelet-insecure-tls (guard.kubeletInsecureTLS)"
    )]
    Certificate(String),
    #[error("it refuses the token (401); turn on the kubelet's authentication.webhook")]
    Unauthenticated,
    #[error("it forbids the reading (403); let the guard's kubelet account get nodes/metrics")]
    Forbidden,
    #[error(
        "its answer (status {0}) is not probe metrics; check that the Node's address leads to its kubelet"
    )]
    Garbage(u16),
    #[error(
        "there is no token to show it ({0}); let the guard create serviceaccounts/token for --kubelet-account"
    )]
    NoToken(String),
}

impl From<kube::Error> for Unreadable {
    fn from(error: kube::Error) -> Self {
        let cause = anyhow::Error::from(error).root_cause().to_string();
        if cause.contains("certificate") { Self::Certificate(cause) } else { Self::Down(cause) }
    }
}

pub struct Kubelets {
    client: Client,
    /// `None` if the client carries the guard's own credentials.
    token: Mutex<Option<Result<String, Unreadable>>>,
}

impl Kubelets {
    pub fn new(api: &ApiServer, options: &Options) -> anyhow::Result<Self> {
        let mut config = api.config.clone();
        (config.accept_invalid_certs, config.tls_server_name) =
            (options.kubelet_insecure_tls, None);
        if options.kubelet_account.is_some() {
            config.auth_info = Default::default();
        }
        if let Some(file) = &options.kubelet_ca {
            let context = || format!("--kubelet-ca {}", file.display());
            let blocks = pem::parse_many(std::fs::read(file).with_context(context)?)
                .with_context(context)?;
            ensure!(!blocks.is_empty(), "{} holds no PEM certificate", context());
            config
                .root_cert
                .get_or_insert_default()
                .extend(blocks.into_iter().map(pem::Pem::into_contents));
            config.root_cert_file = None;
        }
        // A connection to each kubelet stays open, since a handshake costs more than a reading.
        rlimit::increase_nofile_limit(u64::MAX)?;
        let http = hyper_util::client::legacy::Client::builder(TokioExecutor::new())
            .pool_timer(TokioTimer::new())
            .http1_read_buf_exact_size(4096)
            .build::<_, Body>(config.rustls_https_connector().context("the kubelets' CA")?);
        let service = ServiceBuilder::new()
            .option_layer(config.auth_layer()?)
            .map_err(BoxError::from)
            .service(http);
        Ok(Self { client: Client::new(service, ""), token: Mutex::default() })
    }

    /// Keeps a token of `account` at hand, and meets `start` after the first try.
    pub async fn renew_tokens(
        &self,
        api: &ApiServer,
        account: Option<&ObjectKey>,
        start: &Barrier,
    ) {
        let (mut start, mut expiry) = (Some(start), Instant::now());
        loop {
            if let Some(account) = account {
                match mint(api, account).await {
                    Ok(token) => {
                        (*lock(&self.token), expiry) =
                            (Some(Ok(token)), Instant::now() + TOKEN_LIFE)
                    }
                    Err(_) if Instant::now() < expiry => {}
                    Err(error) => {
                        *lock(&self.token) = Some(Err(Unreadable::NoToken(super::message(&error))))
                    }
                }
            }
            if let Some(start) = start.take() {
                start.wait().await;
            }
            let half_of_the_rest = expiry.saturating_duration_since(Instant::now()) / 2;
            tokio::time::sleep(half_of_the_rest.max(Duration::from_secs(2))).await;
        }
    }

    pub async fn read(&self, address: &str) -> Result<Reading, Unreadable> {
        let mut request = Request::get(format!("https://{address}/metrics/probes"));
        if let Some(token) = lock(&self.token).clone() {
            request = request.header(AUTHORIZATION, format!("Bearer {}", token?));
        }
        let request = request.body(Body::empty()).map_err(kube::Error::HttpError)?;
        let reading = async {
            let (asked, mut sieve) = (Instant::now(), Sieve::default());
            let response = self.client.send(request).await?;
            match response.status().as_u16() {
                200 => {}
                401 => return Err(Unreadable::Unauthenticated),
                403 => return Err(Unreadable::Forbidden),
                other => return Err(Unreadable::Garbage(other)),
            }
            let mut chunks = axum::body::Body::new(response.into_body()).into_data_stream();
            while let Some(chunk) = chunks.next().await {
                chunk.ok().and_then(|chunk| sieve.add(&chunk)).ok_or(Unreadable::Garbage(200))?;
            }
            sieve.finish(asked, Instant::now()).ok_or(Unreadable::Garbage(200))
        };
        tokio::time::timeout(TIMEOUT, reading).await.unwrap_or(Err(Unreadable::Slow))
    }
}

async fn mint(api: &ApiServer, account: &ObjectKey) -> Result<String, Error> {
    let accounts = Api::<ServiceAccount>::namespaced(api.client.clone(), &account.namespace);
    let (parameters, body) =
        (Default::default(), json!({"spec": {"expirationSeconds": TOKEN_LIFE.as_secs()}}));
    let answer: TokenRequest =
        in_time(accounts.create_subresource("token", &account.name, &parameters, &body)).await?;
    Ok(answer.status.map(|it| it.token).unwrap_or_default())
}
