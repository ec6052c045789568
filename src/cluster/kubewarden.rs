//! Cluster reads and logging through Kubewarden's host calls.

use kubewarden_policy_sdk::host_capabilities::kubernetes::{
    GetResourceRequest, ListAllResourcesRequest, ListResourcesByNamespaceRequest,
};
use serde::Serialize;

use super::{Cluster, Query, ReadError, Select};
use crate::log::{Event, Log};

/// A call to the `kubewarden` binding: namespace, operation, payload.
pub type HostCall<'h> = &'h dyn Fn(&str, &str, &[u8]) -> Result<Vec<u8>, String>;

/// The policy server, as a [`Cluster`] and a [`Log`].
pub struct Kubewarden<'h>(pub HostCall<'h>);

impl Kubewarden<'_> {
    fn call(
        &self,
        namespace: &str,
        operation: &str,
        payload: &impl Serialize,
    ) -> Result<Vec<u8>, String> {
        let payload = serde_json::to_vec(payload).map_err(|error| error.to_string())?;
        (self.0)(namespace, operation, &payload)
    }
}

impl Cluster for Kubewarden<'_> {
    fn read(&self, query: &Query) -> Result<Vec<u8>, ReadError> {
        let (api_version, kind) = (query.api_version.to_owned(), query.kind.to_owned());
        let mut masks = std::collections::BTreeSet::new();
        masks.extend(query.fields.iter().map(|&field| field.to_owned()));
        let field_masks = Some(masks);
        let (namespace, label_selector, field_selector) = match query.select {
            Select::Watched(name) => {
                (query.namespace, None, Some(["metadata.name=", name].concat()))
            }
            Select::Targeting { labels, .. } => (None, labels.map(str::to_owned), None),
            _ => (query.namespace, None, None),
        };
        let result = match (query.select, namespace.map(str::to_owned)) {
            (Select::Cached(name) | Select::Fresh(name), namespace) => {
                let name = name.to_owned();
                let disable_cache = matches!(query.select, Select::Fresh(_));
                let request = GetResourceRequest {
                    api_version,
                    kind,
                    name,
                    namespace,
                    disable_cache,
                    field_masks,
                };
                self.call("kubernetes", "get_resource", &request)
            }
            (_, Some(namespace)) => {
                let request = ListResourcesByNamespaceRequest {
                    api_version,
                    kind,
                    namespace,
                    label_selector,
                    field_selector,
                    field_masks,
                };
                self.call("kubernetes", "list_resources_by_namespace", &request)
            }
            (_, None) => {
                let request = ListAllResourcesRequest {
                    api_version,
                    kind,
                    label_selector,
                    field_selector,
                    field_masks,
                };
                self.call("kubernetes", "list_resources_all", &request)
            }
        };
        result.map_err(|text| classify(query, &text))
    }
}

/// The host's errors are text. Only an exact opening counts, since the rest may quote a name.
fn classify(query: &Query, text: &str) -> ReadError {
    let Query { api_version, kind, .. } = query;
    // Further lines are the host's chain of causes and its backtrace.
    let text = text.lines().next().unwrap_or_default();
    let text = text.trim_start_matches("Host error: ");
    let text = text.trim_start_matches("Callback evaluation failure: ");
    // The host remembers a kind, so once its CRD is deleted the 404 answers the read itself.
    let discovery = format!("error finding resource {api_version} / {kind}: ");
    let answer = text.strip_prefix(&discovery).unwrap_or(text);
    if text.starts_with(&format!("Cannot find {api_version}/{kind} named '")) {
        ReadError::NotFound
    } else if text == format!("Cannot find resource {api_version}/{kind}")
        || answer.starts_with("ApiError: 404 page not found")
    {
        ReadError::KindAbsent
    } else {
        // After its message, the Kubernetes client prints the whole Status again.
        let message = text.split_once(" (Status {").map_or(text, |(message, _)| message);
        ReadError::Failed(message.trim_end_matches('.').to_owned())
    }
}

impl Log for Kubewarden<'_> {
    fn info(&self, event: &Event) {
        #[derive(Serialize)]
        struct Line<'l> {
            level: &'static str,
            #[serde(flatten)]
            event: &'l Event<'l>,
        }
        let _ = self.call("tracing", "log", &Line { level: "info", event });
    }
}
