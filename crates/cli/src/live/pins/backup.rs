//! `save` and `restore`.

use std::{collections::BTreeSet, path::Path, process::ExitCode};

use anyhow::{Context, Result, ensure};
use futures::{StreamExt, stream};
use k8s_openapi::api::core::v1::Namespace;
use kube::{
    Api,
    api::{DynamicObject, ObjectMeta},
};
use podwright::{
    kruise::{self, Status},
    yaml::{Documents, Yaml},
};
use podwright_controller::{
    placement::{
        model::{PersistentPodState, Pod, WirePod, WireState},
        store,
    },
    runtime::{Error, ObjectKey, in_time},
};
use serde_json::{Value, json};

use super::{CONCURRENT_WRITES, DryRun, change::mark_released};
use crate::{
    live::{NO_CRD, Session, print_json, remark, resource, say},
    preview::{Remark, Source, to_value},
    terminal,
};

/// The controller may write the same object meanwhile.
const ATTEMPTS: usize = 10;

/// Without what belongs to one cluster. A stale owner would have the garbage collector delete it.
fn portable(object: DynamicObject) -> DynamicObject {
    let ObjectMeta { name, namespace, mut labels, annotations, .. } = object.metadata;
    labels.iter_mut().for_each(|labels| drop(labels.remove(kruise::LARGE)));
    let metadata = ObjectMeta { name, namespace, labels, annotations, ..ObjectMeta::default() };
    DynamicObject { metadata, ..DynamicObject::new("", &store::resource()).data(object.data) }
}

pub async fn save(session: &Session, namespace: Option<&str>) -> Result<ExitCode> {
    let api = session.api.of(&store::resource(), namespace.unwrap_or_default());
    let items =
        session.list(api, Default::default(), |it| Some(portable(it))).await?.context(NO_CRD)?;
    let records = items.iter().filter_map(|it| it.data["status"]["podStates"].as_object());
    let records: usize = records.map(|it| it.len()).sum();
    print_json(&json!({"apiVersion": "v1", "kind": "List", "items": items}))?;
    remark(&format!("Saved {records} record(s) in {} PersistentPodState(s).", items.len()));
    Ok(ExitCode::SUCCESS)
}

pub struct Saved {
    object: DynamicObject,
    key: ObjectKey,
    status: Status,
}

/// Reads the whole file first, so that a fault in it restores nothing.
pub fn read(path: &Path, namespace: Option<&str>) -> Result<Vec<Saved>> {
    let one = |object: Value| -> Result<Saved> {
        ensure!(object["kind"] == kruise::KIND, "it is no PersistentPodState");
        let records = object.pointer("/status/podStates").cloned().unwrap_or(json!({}));
        let pod_states = kruise::read_part("status.podStates", &records.to_string())?;
        let object = portable(serde_json::from_value(object)?);
        let key = ObjectKey::of(&object.metadata);
        ensure!(
            !key.name.is_empty() && !key.namespace.is_empty(),
            "it needs a name and a namespace"
        );
        Ok(Saved { object, key, status: Status { pod_states, ..Status::default() } })
    };
    let source = Source::named(path);
    let (file, text, mut all) = (source.name(), source.text()?, Vec::new());
    let documents = Documents::in_file(&text).collect::<Result<Vec<_>, _>>();
    let documents = documents.map_err(|error| Remark::at(&file, error))?;
    // What a `save` that failed leaves behind must not pass for a cluster without records.
    ensure!(!documents.is_empty(), "{file}: it is empty");
    for document in &documents {
        let items = document.get(&["items"]).and_then(Yaml::items);
        for item in items.unwrap_or(std::slice::from_ref(document)) {
            let place = || format!("{file}:{}: cannot restore this object", item.line);
            all.push(one(to_value(item)).with_context(place)?);
        }
    }
    all.retain(|it| namespace.is_none_or(|namespace| it.key.namespace == namespace));
    Ok(all)
}

pub async fn restore(
    session: &Session,
    all: &[Saved],
    overwrite: bool,
    dry_run: &DryRun,
) -> Result<ExitCode> {
    ensure!(session.serves(kruise::API_VERSION, kruise::KIND).await?, NO_CRD);
    if all.is_empty() {
        remark("The file has nothing to restore.");
    }
    let mut released = BTreeSet::new();
    for namespace in BTreeSet::from_iter(all.iter().map(|it| &it.key.namespace)) {
        create_namespace(session, namespace, dry_run).await?;
        released.extend(released_pods(session, namespace).await?);
    }
    let restore = async |saved| {
        let mut result = Err(Error::Behind.into());
        for _ in 0..ATTEMPTS {
            result = restore_one(session, saved, &released, overwrite, dry_run).await;
            if !result.as_ref().is_err_and(|it| it.downcast_ref().is_some_and(Error::is_conflict)) {
                break;
            }
        }
        (saved, result)
    };
    let (mut code, mut results) =
        (ExitCode::SUCCESS, stream::iter(all).map(&restore).buffered(CONCURRENT_WRITES));
    while let Some((saved, result)) = results.next().await {
        match result
            .map_err(|error| error.downcast().map_or_else(|other| other, |it| session.explain(it)))
        {
            Ok(summary) => say(&format!("{}: {summary}{}", saved.key, dry_run.suffix()))?,
            // One object that is refused must not cost the others their records.
            Err(error) => {
                terminal::fail(&error.context(saved.key.to_string()));
                code = ExitCode::FAILURE;
            }
        }
    }
    Ok(code)
}

async fn released_pods(session: &Session, namespace: &str) -> Result<Vec<ObjectKey>> {
    let pods = session.api.of(&resource("v1", "Pod", "pods"), namespace);
    let released = session.list(pods, Default::default(), |it: WirePod| {
        Pod::from(&it).is_released.then(|| ObjectKey::of(&it.metadata))
    });
    Ok(released.await?.unwrap_or_default())
}

/// Records come before their workloads, and so may come before their namespace too.
async fn create_namespace(session: &Session, name: &str, dry_run: &DryRun) -> Result<()> {
    let api = Api::<Namespace>::all(session.api.client.clone());
    if session.ask(api.get_metadata_opt(name)).await?.is_none() {
        say(&format!("create namespace {name}{}", dry_run.suffix()))?;
        if !dry_run.is_on() {
            let metadata = ObjectMeta { name: Some(name.to_owned()), ..ObjectMeta::default() };
            session
                .ask(
                    api.create(
                        &Default::default(),
                        &Namespace { metadata, ..Namespace::default() },
                    ),
                )
                .await?;
        }
    }
    Ok(())
}

async fn restore_one(
    session: &Session,
    saved: &Saved,
    released: &BTreeSet<ObjectKey>,
    overwrite: bool,
    dry_run: &DryRun,
) -> Result<String> {
    let Saved { key, object, status } = saved;
    let mut live: Option<WireState> = session.api.get(&store::resource(), key).await?;
    let is_new = live.is_none();
    if is_new && !dry_run.is_on() {
        let api = session.api.of::<DynamicObject>(&store::resource(), &key.namespace);
        in_time(api.create(&Default::default(), object)).await?;
        live = session.api.get(&store::resource(), key).await?;
    }
    let live = live.as_ref().map(PersistentPodState::from).unwrap_or_default();
    live.unreadable.clone().map_or(Ok(()), Err)?;

    let (mut new, mut restored, mut differing) = (live.status.clone(), 0, Vec::new());
    for (name, record) in &status.pod_states {
        let (pod, current) = (key.sibling(name), live.status.pod_states.get(name));
        if current == Some(record) {
            continue;
        }
        // A release leaves no record, and is newer than the file too.
        let has_newer = current.is_some() || released.contains(&pod);
        differing.extend(has_newer.then_some(pod));
        if overwrite || !has_newer {
            new.pod_states.insert(name.clone(), record.clone());
            restored += 1;
        }
    }
    if restored > 0 && !dry_run.is_on() {
        let replaced = differing.iter().filter(|_| overwrite).map(|pod| (key, pod));
        mark_released(session, &Vec::from_iter(replaced)).await?;
        store::write(&session.api, &live, &new, true).await?;
    }
    let created = if is_new { "created, " } else { "" };
    Ok(match differing.len() {
        kept if kept > 0 && !overwrite => {
            format!("{restored} record(s) restored, {kept} newer kept; --overwrite replaces those")
        }
        _ => format!("{created}{restored} record(s) restored"),
    })
}
