//! `podwright pins`: shows, changes, saves and restores the records.

mod backup;
mod change;
mod evict;
mod survey;
mod table;

use std::{path::PathBuf, process::ExitCode};

use anyhow::Result;
use clap::{Args, Subcommand, ValueEnum};
use podwright::{kruise::Labels, names::is_key};

use self::{change::Change, survey::Survey};
use super::{Flags, Session};

const CONCURRENT_WRITES: usize = 16;
const ZONE: &str = "topology.kubernetes.io/zone";

#[derive(Args)]
#[command(after_help = "\
Examples:
  podwright pins -A
  podwright pins release db-0 -n data --evict
  podwright pins move db-0 topology.kubernetes.io/zone=eu-west-1b -n data
  podwright pins release --zone eu-west-1a -A --dry-run
  podwright pins save > pins.json")]
pub struct Options {
    #[command(subcommand)]
    verb: Option<Verb>,
    /// What to print
    #[arg(short, long, value_enum, value_name = "FORMAT", default_value_t = Format::Table)]
    output: Format,
    #[command(flatten)]
    place: Place,
    #[command(flatten)]
    cluster: Flags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// A row for each Pod
    Table,
    /// The same, as one JSON object with `items`
    Json,
}

#[derive(Subcommand)]
enum Verb {
    /// Remove the records of Pods, so that their successors may run anywhere
    Release {
        /// The Pods, unless they are selected by place
        #[arg(value_name = "POD")]
        pods: Vec<String>,
        #[command(flatten)]
        how: How,
    },
    /// Change the records of Pods, so that their successors run in another place
    Move {
        /// The Pods, unless they are selected by place, and the Node labels of the new place
        #[arg(value_name = "POD|KEY=VALUE", required = true)]
        words: Vec<String>,
        #[command(flatten)]
        how: How,
    },
    /// Print the PersistentPodStates with their records, of every namespace unless -n names one
    Save,
    /// Bring back what `save` printed
    Restore {
        /// The file, or - for standard input
        file: PathBuf,
        /// Also replace records that the cluster has, which are newer
        #[arg(long)]
        overwrite: bool,
        #[command(flatten)]
        dry_run: DryRun,
    },
}

#[derive(Args)]
struct How {
    /// Also replace the Pods, through the Eviction API and one Ready Pod at a time
    #[arg(long)]
    evict: bool,
    /// How long to wait for each eviction, and for each successor to be Ready
    #[arg(long, value_name = "DURATION", default_value = "5m")]
    timeout: k8s_openapi::jiff::SignedDuration,
    #[command(flatten)]
    dry_run: DryRun,
}

#[derive(Args)]
struct DryRun {
    /// Say what would be done, and change nothing
    #[arg(long, value_name = "client", num_args = 0..=1, require_equals = true, default_value = "none",
        default_missing_value = "client", value_parser = ["none", "client"], hide_possible_values = true,
        hide_default_value = true)]
    dry_run: String,
}

impl DryRun {
    fn is_on(&self) -> bool {
        self.dry_run != "none"
    }

    /// Ends each line that tells of a change.
    fn suffix(&self) -> &'static str {
        if self.is_on() { " (dry run)" } else { "" }
    }
}

/// Selects Pods by where their records put them, and Released Pods also by where they still are.
#[derive(Args)]
#[command(next_help_heading = "Select by place")]
struct Place {
    /// Pods recorded in this zone, or Released and still there
    #[arg(long, global = true)]
    zone: Option<String>,
    /// Pods recorded on this Node
    #[arg(long, global = true)]
    node: Option<String>,
    /// Pods recorded at this Node label. It can be repeated
    #[arg(long, global = true, value_name = "KEY=VALUE", value_parser = label)]
    at: Vec<(String, String)>,
}

impl Place {
    fn labels(&self) -> Labels {
        let zone = self.zone.clone().map(|zone| (ZONE.to_owned(), zone));
        self.at.iter().cloned().chain(zone).collect()
    }

    fn is_given(&self) -> bool {
        self.node.is_some() || !self.labels().is_empty()
    }
}

fn label(text: &str) -> Result<(String, String), String> {
    let pair = text.split_once('=').filter(|(key, _)| is_key(key));
    let (key, value) = pair.ok_or_else(|| format!("`{text}` is not a label's KEY=VALUE"))?;
    Ok((key.to_owned(), value.to_owned()))
}

pub fn run(options: &Options) -> Result<ExitCode> {
    let Options { place, cluster, .. } = options;
    let change = |words: &[String], how, is_move| {
        let change = Change::read(words, is_move, place)?;
        cluster.run(async |session| {
            change.run(session, &options.survey(session, is_move).await?, how).await
        })
    };
    if place.is_given() && matches!(options.verb, Some(Verb::Save | Verb::Restore { .. })) {
        anyhow::bail!("save and restore take whole namespaces, and cannot select by place");
    }
    match &options.verb {
        None => cluster.run(async |session| {
            table::print(&options.survey(session, false).await?, options.output)
        }),
        Some(Verb::Release { pods, how }) => change(pods, how, false),
        Some(Verb::Move { words, how }) => change(words, how, true),
        Some(Verb::Save) => {
            cluster.run(async |session| backup::save(session, cluster.named_namespace()).await)
        }
        Some(Verb::Restore { file, overwrite, dry_run }) => {
            let saved = backup::read(file, cluster.named_namespace())?;
            cluster.run(async |session| backup::restore(session, &saved, *overwrite, dry_run).await)
        }
    }
}

impl Options {
    async fn survey(&self, session: &Session, needs_nodes: bool) -> Result<Survey> {
        let usual =
            (!self.cluster.all_namespaces).then_some(&*session.api.config.default_namespace);
        let namespace = self.cluster.named_namespace().or(usual).unwrap_or_default();
        Survey::take(session, namespace, &self.place, needs_nodes).await
    }
}
