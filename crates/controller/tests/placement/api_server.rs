//! An API server in memory: discovery, lists, watches and conditional writes, with faults on request.

use std::{
    collections::BTreeMap,
    convert::Infallible,
    sync::{Arc, Mutex, MutexGuard},
};

use axum::{
    Router,
    body::{Body, Bytes},
    extract::State,
    http::{Method, StatusCode, Uri},
    response::{IntoResponse, Response},
};
use futures::{StreamExt, channel::mpsc, stream};
use podwright_controller::runtime::ApiServer;
use serde_json::{Value, json};

/// Each kind's root, name and plural.
const KINDS: [(&str, &str, &str); 7] = [
    ("/api/v1", "Pod", "pods"),
    ("/api/v1", "Node", "nodes"),
    ("/api/v1", "ConfigMap", "configmaps"),
    ("/apis/apps/v1", "StatefulSet", "statefulsets"),
    ("/apis/apps.kruise.io/v1alpha1", "PersistentPodState", "persistentpodstates"),
    ("/apis/example.com/v1", "Database", "databases"),
    ("/apis/events.k8s.io/v1", "Event", "events"),
];

pub enum Fault {
    /// Answers with this code.
    Refuse(u16),
    /// Answers only once the fault is lifted.
    Hang,
}

#[derive(Default)]
pub struct Store {
    /// By plural and name. All are in one namespace.
    objects: BTreeMap<(String, String), Value>,
    /// Every watch event so far, with its plural. Its place is its version.
    history: Vec<(String, String)>,
    watchers: Vec<(String, mpsc::UnboundedSender<String>)>,
    /// Each applies to the requests whose method and path start with its key.
    pub faults: BTreeMap<&'static str, Fault>,
    /// The most bytes that an object may have.
    pub size_limit: Option<usize>,
    /// The method and path of every request.
    pub requests: Vec<String>,
}

#[derive(Clone, Default)]
pub struct Mock(Arc<Mutex<Store>>);

impl Mock {
    pub fn store(&self) -> MutexGuard<'_, Store> {
        self.0.lock().unwrap()
    }

    pub fn connect(&self) -> ApiServer {
        let client =
            kube::Client::new(Router::new().fallback(answer).with_state(self.clone()), "data");
        ApiServer { client, config: kube::Config::new(Uri::from_static("http://mock.invalid")) }
    }
}

impl Store {
    /// `null` if there is none.
    pub fn get(&self, plural: &str, name: &str) -> Value {
        self.objects.get(&(plural.into(), name.into())).cloned().unwrap_or_default()
    }

    pub fn list(&self, plural: &str) -> Vec<Value> {
        self.objects.iter().filter(|((it, _), _)| it == plural).map(|(_, it)| it.clone()).collect()
    }

    /// Applies a merge patch, and creates the object if need be.
    pub fn put(&mut self, plural: &str, name: &str, patch: &Value) -> Value {
        let (old, version) = (self.get(plural, name), self.history.len() + 1);
        let mut object = old.clone();
        if old.is_null() {
            let namespace = (plural != "nodes").then_some("data");
            object = json!({"metadata": {"name": name, "namespace": namespace, "uid": format!("{name}@{version}")}});
        }
        json_patch::merge(&mut object, patch);
        let generation = old["metadata"]["generation"].as_u64().unwrap_or_default();
        object["metadata"]["generation"] =
            (generation + u64::from(object["spec"] != old["spec"])).into();
        object["metadata"]["resourceVersion"] = version.to_string().into();
        self.objects.insert((plural.into(), name.into()), object.clone());
        self.announce(plural, "MODIFIED", &object);
        object
    }

    pub fn delete(&mut self, plural: &str, name: &str) {
        let mut object = self.objects.remove(&(plural.into(), name.into())).unwrap();
        object["metadata"]["resourceVersion"] = (self.history.len() + 1).to_string().into();
        self.announce(plural, "DELETED", &object);
    }

    /// As the real server does every few minutes.
    pub fn end_watches(&mut self) {
        self.watchers.clear();
    }

    fn announce(&mut self, plural: &str, verb: &str, object: &Value) {
        // As in the real server, the type comes first.
        let line = format!("{{\"type\":\"{verb}\",\"object\":{object}}}\n");
        self.watchers
            .retain(|(it, watcher)| it != plural || watcher.unbounded_send(line.clone()).is_ok());
        self.history.push((plural.into(), line));
    }

    fn watch(&mut self, plural: &str, query: &str) -> Response {
        let version = query.split('&').find_map(|it| it.strip_prefix("resourceVersion="));
        let missed = self.history[version.unwrap().parse().unwrap()..].iter();
        let missed: Vec<_> =
            missed.filter(|(it, _)| it == plural).map(|(_, line)| line.clone()).collect();
        let (sender, later) = mpsc::unbounded();
        self.watchers.push((plural.into(), sender));
        Body::from_stream(stream::iter(missed).chain(later).map(Ok::<_, Infallible>))
            .into_response()
    }

    fn serve(&mut self, method: &str, uri: &Uri, body: &Value) -> Result<Response, u16> {
        let path =
            uri.path().replace("/namespaces/data", "").replace("/namespaces/kruise-system", "");
        let query = uri.query().unwrap_or_default();
        let reply = |value: Value| Ok(axum::Json(value).into_response());
        if path == "/version" {
            return reply(json!(k8s_openapi::apimachinery::pkg::version::Info::default()));
        }
        let (root, ..) = KINDS.iter().find(|(root, ..)| path.starts_with(root)).ok_or(404_u16)?;
        let parts: Vec<_> = path[root.len()..].split('/').skip(1).collect();
        let stored = parts.get(1).map(|name| self.get(parts[0], name)).unwrap_or_default();
        let is_stale = |version: &Value| *version != stored["metadata"]["resourceVersion"];
        match (method, &parts[..]) {
            ("GET", []) => {
                let kinds = KINDS.iter().filter(|(it, ..)| it == root).map(|(_, kind, plural)| {
                    json!({"name": plural, "singularName": "", "kind": kind, "namespaced": *kind != "Node", "verbs": []})
                });
                let version = root.splitn(3, '/').nth(2);
                reply(json!({"groupVersion": version, "resources": kinds.collect::<Value>()}))
            }
            ("GET", [plural]) if query.contains("watch=true") => Ok(self.watch(plural, query)),
            ("GET", [plural]) => reply(
                json!({"metadata": {"resourceVersion": self.history.len().to_string()}, "items": self.list(plural)}),
            ),
            ("POST", [plural]) => {
                let name = match *plural {
                    "events" => format!("{:05}", self.history.len()),
                    _ => body["metadata"]["name"].as_str().unwrap().to_owned(),
                };
                if self.get(plural, &name).is_null() {
                    reply(self.put(plural, &name, body))
                } else {
                    Err(409)
                }
            }
            _ if stored.is_null() => Err(404),
            ("GET", _) => reply(stored),
            ("PATCH", _) if is_stale(&body["metadata"]["resourceVersion"]) => Err(409),
            ("PATCH", [plural, name, ..]) => {
                let mut result = stored;
                json_patch::merge(&mut result, body);
                let fits = self.size_limit.is_none_or(|limit| result.to_string().len() <= limit);
                if fits { reply(self.put(plural, name, body)) } else { Err(413) }
            }
            ("DELETE", _) if is_stale(&body["preconditions"]["resourceVersion"]) => Err(409),
            ("POST", _)
                if body["deleteOptions"]["preconditions"]["uid"] != stored["metadata"]["uid"] =>
            {
                Err(409)
            }
            (_, [plural, name, ..]) => {
                self.delete(plural, name);
                reply(stored)
            }
            _ => Err(405),
        }
    }
}

async fn answer(State(mock): State<Mock>, method: Method, uri: Uri, body: Bytes) -> Response {
    let request = format!("{method} {}", uri.path());
    mock.store().requests.push(request.clone());
    let refusal = loop {
        match mock.store().faults.iter().find(|(start, _)| request.starts_with(**start)) {
            Some((_, Fault::Refuse(code))) => break Some(*code),
            Some((_, Fault::Hang)) => {}
            None => break None,
        }
        tokio::time::sleep(std::time::Duration::from_millis(100)).await;
    };
    let body = serde_json::from_slice(&body).unwrap_or_default();
    refusal.map_or_else(|| mock.store().serve(method.as_str(), &uri, &body), Err).unwrap_or_else(|code| {
        let name = uri.path().rsplit('/').next();
        let status = json!({"status": "Failure", "code": code, "message": "refused", "details": {"name": name}});
        (StatusCode::from_u16(code).unwrap(), axum::Json(status)).into_response()
    })
}
