//! The commands that talk to a cluster, and the client that they share.

pub mod pins;
pub mod status;

use std::{
    fmt::Debug,
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
};

use anyhow::{Context, Result, anyhow};
use kube::{
    Api, Config,
    api::{ApiResource, GroupVersionKind, ListParams},
    config::{KubeConfigOptions, Kubeconfig},
};
use podwright_controller::runtime::{ApiServer, Error, in_time};
use serde::de::DeserializeOwned;

use crate::{escape::escaped, terminal};

const PAGE: u32 = 500;

/// kubectl's flags for choosing a cluster and a namespace.
#[derive(clap::Args)]
#[command(next_help_heading = "Cluster")]
pub struct Flags {
    /// The kubeconfig file [default: $KUBECONFIG, or ~/.kube/config]
    #[arg(long, global = true, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The context in that file
    #[arg(long, global = true, value_name = "NAME")]
    context: Option<String>,
    /// Only this namespace
    #[arg(short, long, global = true, value_parser = crate::preview::namespace)]
    namespace: Option<String>,
    /// Every namespace
    #[arg(short = 'A', long, global = true)]
    all_namespaces: bool,
}

impl Flags {
    /// The namespace that was asked for. As in kubectl, `-A` wins over `-n`.
    fn named_namespace(&self) -> Option<&str> {
        self.namespace.as_deref().filter(|_| !self.all_namespaces)
    }

    /// Connects and runs `command`. As in kubectl, any failure exits 1.
    fn run(&self, command: impl AsyncFnOnce(&Session) -> Result<ExitCode>) -> Result<ExitCode> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let result = runtime.block_on(async { command(&self.connect().await?).await });
        Ok(result.unwrap_or_else(|error| {
            terminal::fail(&error);
            ExitCode::FAILURE
        }))
    }

    async fn connect(&self) -> Result<Session> {
        let options = KubeConfigOptions { context: self.context.clone(), ..Default::default() };
        let config = match (&self.kubeconfig, &self.context) {
            (None, None) => Config::infer().await.map_err(|error| anyhow!("{error}")),
            (path, _) => async {
                let file = path.as_ref().map_or_else(Kubeconfig::read, Kubeconfig::read_from)?;
                Config::from_custom_kubeconfig(file, &options).await
            }
            .await
            .map_err(|error| anyhow!("{error}")),
        };
        let api = ApiServer::connect_as("podwright", config.context("cannot find a cluster")?)?;
        Ok(Session { api })
    }
}

struct Session {
    api: ApiServer,
}

impl Session {
    /// Gives any failure of `request` as one line.
    async fn ask<T>(&self, request: impl Future<Output = kube::Result<T>>) -> Result<T> {
        in_time(request).await.map_err(|error| self.explain(error))
    }

    fn explain(&self, error: Error) -> anyhow::Error {
        let server = &self.api.config.cluster_url;
        match error.status() {
            Some(status) if status.code == 401 => {
                anyhow!("{server} does not accept the credentials")
            }
            Some(status) => anyhow!("{}", status.message.trim()),
            None => {
                let cause = anyhow::Error::new(error);
                anyhow!("cannot reach the API server at {server}: {}", cause.root_cause())
            }
        }
    }

    /// What `keep` makes of each object, read page by page. `None` if the kind is not served.
    async fn list<K: Clone + Debug + DeserializeOwned, T>(
        &self,
        api: Api<K>,
        selectors: ListParams,
        mut keep: impl FnMut(K) -> Option<T>,
    ) -> Result<Option<Vec<T>>> {
        let (mut kept, mut page) = (Vec::new(), selectors.limit(PAGE));
        loop {
            let list = match in_time(api.list(&page)).await {
                Err(error) if error.is_not_served() => return Ok(None),
                list => list.map_err(|error| self.explain(error))?,
            };
            kept.extend(list.items.into_iter().filter_map(&mut keep));
            page.continue_token = list.metadata.continue_.filter(|token| !token.is_empty());
            if page.continue_token.is_none() {
                return Ok(Some(kept));
            }
        }
    }

    async fn serves(&self, api_version: &str, kind: &str) -> Result<bool> {
        match in_time(self.api.client.list_api_group_resources(api_version)).await {
            Ok(served) => Ok(served.resources.iter().any(|it| it.kind == kind)),
            Err(error) if error.is_not_served() => Ok(false),
            Err(error) => Err(self.explain(error)),
        }
    }

    /// The objects of a kind that every cluster serves.
    async fn all<K>(&self, selectors: ListParams) -> Result<Vec<K>>
    where
        K: kube::Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned,
    {
        Ok(self.list(Api::all(self.api.client.clone()), selectors, Some).await?.unwrap_or_default())
    }
}

fn resource(api_version: &str, kind: &str, plural: &str) -> ApiResource {
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    ApiResource::from_gvk_with_plural(&GroupVersionKind::gvk(group, version, kind), plural)
}

const NO_CRD: &str =
    "the cluster has no PersistentPodState CRD; podwright's chart installs it with the controller";

/// One line on standard output, at once, so that progress shows.
fn say(line: &str) -> io::Result<()> {
    let mut out = terminal::stdout();
    writeln!(out, "{}", escaped(line))?;
    out.flush()
}

/// One line on standard error, for what is no part of the result.
fn remark(line: &str) {
    // With standard error gone there is nobody to tell.
    let _ = writeln!(io::stderr(), "{}", escaped(line));
}

/// In JSON, control characters stand only inside strings, where `\u` is exact.
fn print_json(value: &serde_json::Value) -> io::Result<()> {
    let mut out = terminal::stdout();
    format!("{value:#}").lines().try_for_each(|line| writeln!(out, "{}", escaped(line)))?;
    out.flush()
}

/// Rows in columns, as kubectl prints them.
fn print_table(rows: &[Vec<String>]) -> io::Result<()> {
    let mut out = tabwriter::TabWriter::new(terminal::stdout()).padding(3);
    for row in rows {
        writeln!(out, "{}", Vec::from_iter(row.iter().map(|cell| escaped(cell))).join("\t"))?;
    }
    out.flush()
}
