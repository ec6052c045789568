//! Saves liveness probes in an annotation, so that a controller decides on restarts.

mod hold;

use std::{borrow::Cow, num::NonZeroU32};

use serde::{Deserialize, Serialize};

use crate::{
    admission::{Context, Denial, Outcome, Policy, Request, set_annotation},
    document::{Cursor, FieldError},
    names::{GroupPattern, Key},
    pod::{Owner, annotation, label},
    probe_backup::{self, Backup, HELD, LABEL, MAX_UNAVAILABLE, MaxUnavailable, PROBE},
    reach::Reach,
    settings::{Settings, SettingsError, choice},
};

// Evaluated by the compiler, so it cannot fail when it runs.
const TEN_MINUTES: NonZeroU32 = NonZeroU32::new(600).unwrap();

/// Saves liveness probes in an annotation, and removes or holds them.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct LivenessBackup {
    /// The opt-in annotation. Its value must be exactly `true`.
    enable_annotation: Key,
    /// The annotation in which the probes are saved.
    backup_annotation: Key,
    /// The API groups of the controlling owner. `*` is any Pod, owned or not.
    owner_api_groups: Vec<GroupPattern>,
    /// Also treat the probes of init containers with `restartPolicy: Always`.
    sidecars: bool,
    /// `Hold` puts off the kubelet's restart, for the guard. `Remove` takes the probes away.
    #[serde(deserialize_with = "choice")]
    probes: Probes,
    /// With `Hold`: how long, at least, the kubelet puts off its own restart.
    hold_seconds: NonZeroU32,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
enum Probes {
    Remove,
    Hold,
}

impl Default for LivenessBackup {
    fn default() -> Self {
        Self {
            enable_annotation: Key("apps.kruise.io/using-enhanced-liveness".into()),
            backup_annotation: Key(probe_backup::ANNOTATION.into()),
            owner_api_groups: vec![GroupPattern(crate::kruise::GROUP.into())],
            sidecars: false,
            probes: Probes::Remove,
            hold_seconds: TEN_MINUTES,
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
        let owner = Owner::of(&mut pod)?;
        if let Some(reason) = self.objection_to(owner.as_ref()) {
            context.warn("liveness probes stay as written: the Pod's controlling owner is not in ownerApiGroups");
            return Ok(Outcome::Skipped(reason));
        }

        let mut count = 0;
        let containers = self.each_probe(&mut pod, |_, _| {
            count += 1;
            Ok(())
        })?;
        if count == 0 {
            return Ok(Outcome::Skipped("no container has a liveness probe".to_owned()));
        }
        if self.probes == Probes::Hold
            && let Some(reason) = hold::objection(&mut pod, owner.is_some())?
        {
            context.warn(&["liveness probes are not held: ", &reason].concat());
            // A template that was copied from a held Pod must not bring the guard with it.
            return Ok(match pod.remove(&label(LABEL))? {
                Some(_) => Outcome::Applied(format!("removed label {LABEL}: {reason}")),
                None => Outcome::Skipped(reason),
            });
        }

        let existing = pod.string(&annotation(key))?;
        let mut backup = existing.as_deref().map_or(Some(Backup::default()), Backup::read).unwrap_or_else(|| {
            context.warn("the existing backup of the liveness probes does not parse, so liveness-backup replaces it");
            Backup::default()
        });
        self.each_probe(&mut pod, |name, container| {
            let probe = match self.probes {
                Probes::Remove => container.remove(&[PROBE])?.unwrap_or_default(),
                Probes::Hold => {
                    let probe = container.value(&[PROBE])?.cloned().unwrap_or_default();
                    if backup.probe(name).is_some_and(|saved| hold::is_held(probe.clone(), saved)) {
                        return Ok(());
                    }
                    hold::raise(&mut container.object(&[PROBE])?, self.hold_seconds, &request.uid)?;
                    probe
                }
            };
            Ok(backup.save(name.clone(), probe.compact()?)?)
        })?;
        set_annotation(&mut pod, key, backup.write(&containers))?;

        if self.probes == Probes::Remove {
            context.warn("liveness-backup moves liveness probes to an annotation, where the kubelet does not run them");
            return Ok(Outcome::Applied(format!(
                "moved {count} liveness probe(s) to annotation {key}"
            )));
        }
        pod.set(&label(LABEL), HELD)?;
        if let Some(Err(error)) =
            pod.peek(&annotation(MAX_UNAVAILABLE)).map(|it| it.parse::<MaxUnavailable>())
        {
            context.warn(&error.to_string());
        }
        Ok(Outcome::Applied(format!("held {count} liveness probe(s) for the guard")))
    }
}

impl LivenessBackup {
    fn objection_to(&self, owner: Option<&Owner>) -> Option<String> {
        let groups = self.owner_api_groups.iter().map(|group| &**group);
        if groups.clone().any(|group| group == "*" || Some(group) == owner.map(Owner::group)) {
            return None;
        }
        let groups = groups.collect::<Vec<_>>().join(", ");
        Some(format!("{}; ownerApiGroups is [{groups}]", Owner::describe(owner)))
    }

    /// Visits each container whose probe is ours to treat. Gives the names of all containers, and
    /// then of all init containers.
    fn each_probe<'a>(
        &self,
        pod: &mut Cursor<'_, 'a>,
        mut visit: impl FnMut(&Cow<'a, str>, &mut Cursor<'_, 'a>) -> Result<(), Denial>,
    ) -> Result<Vec<Cow<'a, str>>, Denial> {
        let mut spec = pod.object(&["spec"])?;
        if spec.value(&["containers"])?.is_none() {
            return Err(spec.must_be(&["containers"], "a list").into());
        }
        let mut names = Vec::new();
        for list in ["containers", "initContainers"] {
            for mut container in spec.items(&[list])? {
                let name = container.required_string(&["name"])?;
                let applies = list == "containers"
                    || self.sidecars
                        && container.string(&["restartPolicy"])?.as_deref() == Some("Always");
                if applies && has_probe(&mut container)? {
                    visit(&name, &mut container)?;
                }
                names.push(name);
            }
        }
        Ok(names)
    }
}

fn has_probe(container: &mut Cursor) -> Result<bool, FieldError> {
    match container.value(&[PROBE])? {
        Some(probe) if !probe.is_object() => Err(container.must_be(&[PROBE], "an object")),
        probe => Ok(probe.is_some()),
    }
}
