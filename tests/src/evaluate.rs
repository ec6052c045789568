//! Runs a module's logic natively, through the same host calls as the Wasm build.

use std::{cell::RefCell, collections::BTreeMap, fs, sync::Arc};

use podwright::{
    admission::wapc::Operations,
    cluster::{Cluster, Query, ReadError, Snapshot},
    document::Json,
    policies::{ALL, Combined},
};
use podwright_host::{AdmissionResponse, Capabilities, Grant, LoadedModule, payload};
use serde_json::Value;

use crate::{COMBINED, pods, read, wasm, yaml};

pub fn operations(module: &str) -> Operations {
    match ALL.iter().find(|policy| policy.name == module) {
        Some(policy) => policy.operations,
        None if module == COMBINED => Operations::of::<Combined>(),
        None => panic!("no module is called {module}"),
    }
}

pub fn load(module: &str) -> LoadedModule {
    LoadedModule::load(&fs::read(wasm(module)).unwrap()).unwrap()
}

/// A module's metadata.yml.
pub fn metadata(module: &str) -> Value {
    let file = if module == COMBINED {
        "metadata.yml".to_owned()
    } else {
        format!("policies/{module}/metadata.yml")
    };
    yaml(&read(&file))
}

pub fn grants(module: &str) -> Vec<Grant> {
    serde_json::from_value(metadata(module)["contextAwareResources"].take()).unwrap()
}

/// Plain objects, and the kinds whose reads fail, with the error's text.
struct Fixture(Snapshot, BTreeMap<String, String>);

impl Cluster for Fixture {
    fn read(&self, query: &Query) -> Result<Vec<u8>, ReadError> {
        self.1
            .get(query.kind)
            .map_or_else(|| self.0.read(query), |text| Err(ReadError::Failed(text.clone())))
    }
}

pub fn capabilities(
    module: &str,
    objects: &[Value],
    unreadable: BTreeMap<String, String>,
) -> Arc<Capabilities> {
    let mut snapshot = Snapshot::default();
    for object in objects {
        snapshot.insert(Json::from_typed(object).unwrap(), pods::NAMESPACE).unwrap();
    }
    Arc::new(Capabilities {
        grants: grants(module),
        cluster: Arc::new(Fixture(snapshot, unreadable)),
    })
}

/// Every read, in [`pods::cluster`].
pub fn usual_capabilities() -> Arc<Capabilities> {
    capabilities(COMBINED, &pods::cluster(), BTreeMap::new())
}

pub struct Call {
    pub operation: String,
    pub payload: Value,
    pub result: Result<Vec<u8>, String>,
}

/// The response, and the host calls that led to it.
pub fn natively(
    module: &str,
    request: &Value,
    settings: &Value,
    host: &Capabilities,
) -> (AdmissionResponse, Vec<Call>) {
    let calls = RefCell::new(Vec::new());
    let reply = (operations(module).validate)(
        &payload(request, settings),
        &|namespace, operation, payload| {
            let result = host.call(namespace, operation, payload);
            let (operation, payload) =
                (operation.to_owned(), serde_json::from_slice(payload).unwrap());
            calls.borrow_mut().push(Call { operation, payload, result: result.clone() });
            result
        },
    );
    (AdmissionResponse::from_reply(request, Ok(reply)), calls.into_inner())
}
