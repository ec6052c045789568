//! Moves liveness probes into an annotation, so that a controller decides on restarts.

use std::{borrow::Cow, collections::BTreeMap};

use serde::{Deserialize, Serialize};

use crate::{
    admission::{Context, Denial, Outcome, Policy, Request},
    document::{Cursor, Document, FieldError, Json},
    names::{GroupPattern, Key},
    pod::{Owner, annotation, set_annotation},
    reach::Reach,
    settings::{Settings, SettingsError},
};

const PROBE: &[&str] = &["livenessProbe"];

#[derive(Clone, Debug, Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct LivenessBackup {
    /// The opt-in annotation. Its value must be exactly `true`.
    enable_annotation: Key,
    /// The annotation that the probes move to.
    backup_annotation: Key,
    /// The API groups of the controlling owner. `*` is any Pod, owned or not.
    owner_api_groups: Vec<GroupPattern>,
    /// Also move the probes of init containers with `restartPolicy: Always`.
    sidecars: bool,
}

impl Default for LivenessBackup {
    fn default() -> Self {
        Self {
            enable_annotation: Key("apps.kruise.io/using-enhanced-liveness".into()),
            backup_annotation: Key("apps.kruise.io/container-probe-context".into()),
            owner_api_groups: vec![GroupPattern(crate::kruise::GROUP.into())],
            sidecars: false,
        }
    }
}

impl Settings for LivenessBackup {
    fn check(&self) -> Result<(), SettingsError> {
        if self.backup_annotation == self.enable_annotation {
            return Err(SettingsError::new(
                "backupAnnotation",
                "must differ from enableAnnotation",
            ));
        }
        Ok(())
    }
}

impl Policy for LivenessBackup {
    const NAME: &'static str = "liveness-backup";
    const REACH: Reach = Reach {
        pods: Some(r#"object.metadata.?annotations[?$enableAnnotation].orValue("") == "true""#),
        ..Reach::NONE
    };

    fn admit(&self, request: &mut Request, context: &mut Context) -> Result<Outcome, Denial> {
        if !request.creates_pod() {
            return Ok(Outcome::OutOfScope);
        }
        let (enable, key) = (&*self.enable_annotation, &*self.backup_annotation);
        let mut pod = request.object.cursor();
        if pod.peek(&annotation(enable)).as_deref() != Some("true") {
            return Ok(Outcome::Skipped(["annotation ", enable, " is not \"true\""].concat()));
        }
        if let Some(reason) = self.objection_to(Owner::of(&mut pod)?.as_ref()) {
            context.warn("liveness probes were not moved: the Pod's controlling owner is not in ownerApiGroups");
            return Ok(Outcome::Skipped(reason));
        }

        let containers = self.take_probes(&mut pod.object(&["spec"])?)?;
        let moved = containers.iter().filter(|c| c.probe.is_some()).count();
        if moved == 0 {
            return Ok(Outcome::Skipped("no container has a liveness probe".to_owned()));
        }
        let existing = pod.string(&annotation(key))?;
        let saved = existing.as_deref().map_or(Some(Saved::new()), read_backup);
        if saved.is_none() {
            context
                .warn("the existing backup of the liveness probes did not parse, and was replaced");
        }
        set_annotation(&mut pod, key, merge(containers, saved.unwrap_or_default())?)?;

        context.warn("the kubelet no longer runs this Pod's liveness probes: they were moved to an annotation");
        Ok(Outcome::Applied(format!("moved {moved} liveness probe(s) to annotation {key}")))
    }
}

struct Container<'a> {
    name: Cow<'a, str>,
    probe: Option<Json<'a>>,
}

/// The entries of an existing backup, by container name.
type Saved<'a> = BTreeMap<Cow<'a, str>, Json<'a>>;

impl LivenessBackup {
    fn objection_to(&self, owner: Option<&Owner>) -> Option<String> {
        let groups = self.owner_api_groups.iter().map(|group| &**group);
        if groups.clone().any(|group| group == "*" || Some(group) == owner.map(Owner::group)) {
            return None;
        }
        let groups = groups.collect::<Vec<_>>().join(", ");
        Some(format!("{}; ownerApiGroups is [{groups}]", Owner::describe(owner)))
    }

    /// Every container, and then every init container, with the probe that was taken from it.
    fn take_probes<'a>(&self, spec: &mut Cursor<'_, 'a>) -> Result<Vec<Container<'a>>, FieldError> {
        if spec.value(&["containers"])?.is_none() {
            return Err(spec.must_be(&["containers"], "a list"));
        }
        let mut containers = Vec::new();
        for list in ["containers", "initContainers"] {
            for mut container in spec.items(&[list])? {
                let name = container.required_string(&["name"])?;
                let applies = list == "containers"
                    || self.sidecars
                        && container.string(&["restartPolicy"])?.as_deref() == Some("Always");
                let probe = if applies { container.remove(PROBE)? } else { None };
                if probe.as_ref().is_some_and(|probe| !probe.is_object()) {
                    return Err(container.must_be(PROBE, "an object"));
                }
                containers.push(Container { name, probe });
            }
        }
        Ok(containers)
    }
}

fn read_backup(text: &str) -> Option<Saved<'_>> {
    let mut backup = Document::new(Json::parse_whole(text).ok()?);
    let mut saved = Saved::new();
    for mut entry in backup.cursor().items(&[]).ok()? {
        saved.insert(entry.peek(&["name"])?, entry.value(&[]).ok()??.clone());
    }
    Some(saved)
}

/// The new backup. A live probe wins, and the entries of containers that are gone are dropped.
fn merge<'a>(containers: Vec<Container<'a>>, mut saved: Saved<'a>) -> Result<String, Denial> {
    let mut entries = Vec::new();
    for Container { name, probe } in containers {
        match (saved.remove(&name), probe) {
            (entry, Some(probe)) => {
                let mut entry =
                    Document::new(entry.unwrap_or_else(|| Json::object([("name", name)])));
                entry.cursor().set(PROBE, probe.compact()?)?;
                entries.push(entry.into_json());
            }
            (entry, None) => entries.extend(entry),
        }
    }
    Ok(Json::Array(entries).to_text())
}
