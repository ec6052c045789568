//! Turns an elected Pod into a proxy for one of Admiralty's virtual nodes.

mod constraints;
mod finalizers;
#[rustfmt::skip]
mod known_fields;
mod newer_fields;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use self::{
    constraints::Constraints,
    finalizers::{CLUSTER_TARGETS, TARGETS},
};
use crate::{
    admiralty::{DEFAULT_PREFIX, MANIFEST, USE_CONSTRAINTS, manifest},
    admission::{Context, Denial, Outcome, Policy, Request, set_annotation},
    document::{Cursor, Document, Json},
    names::{Key, KeyPrefix, LabelValue, ObjectName},
    pod::{annotation, label},
    reach::{Call, Gate, Reach, Read},
    settings::{Settings, SettingsError},
};

const PROVIDER_KEY: &str = "virtual-kubelet.io/provider";

/// The settings of proxy-pod.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct ProxyPod {
    /// The prefix of Admiralty's labels, annotations and finalizers.
    pub key_prefix: KeyPrefix,
    /// The scheduler name by which Admiralty's controllers recognise a proxy.
    pub scheduler_name: ObjectName,
    /// The value of the `virtual-kubelet.io/provider` label and taint.
    provider: LabelValue,
    /// A fixed list of finalizers, in place of one for each Target. It needs no cluster reads.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finalizers: Option<Vec<Key>>,
    /// Also add a finalizer for each ClusterTarget.
    cluster_targets: bool,
    /// Leave fields that Kubernetes 1.30 lacks on the proxy, for an Admiralty later than v0.17.
    keep_newer_fields: bool,
}

impl Default for ProxyPod {
    fn default() -> Self {
        Self {
            key_prefix: DEFAULT_PREFIX,
            scheduler_name: ObjectName("admiralty-proxy".into()),
            provider: LabelValue("admiralty".into()),
            finalizers: None,
            cluster_targets: false,
            keep_newer_fields: false,
        }
    }
}

impl Settings for ProxyPod {
    fn check(&self) -> Result<(), SettingsError> {
        match self.finalizers.iter().flatten().find(|name| !name.contains('/')) {
            Some(name) => Err(SettingsError::new(
                "finalizers",
                format!("`{name}` needs a prefix, as in `example.com/{name}`"),
            )),
            None => Ok(()),
        }
    }
}

impl Policy for ProxyPod {
    const NAME: &'static str = "proxy-pod";
    const REACH: Reach = Reach {
        gate: Some(Gate { name: "proxy", label: "multicluster-scheduler", value: Some("enabled") }),
        pods: Some(r#"object.metadata.?annotations[?$keyPrefix + "elect"].hasValue()"#),
        reads: &[
            Read {
                resource: TARGETS,
                calls: &[Call::ListResourcesByNamespace],
                only_if: Some(("finalizers", "null")),
            },
            Read {
                resource: CLUSTER_TARGETS,
                calls: &[Call::ListResourcesAll],
                only_if: Some(("clusterTargets", "true")),
            },
        ],
        ..Reach::NONE
    };

    fn admit(&self, request: &mut Request, context: &mut Context) -> Result<Outcome, Denial> {
        if !request.creates_pod() {
            return Ok(Outcome::OutOfScope);
        }
        let elect = self.key_prefix.key("elect");
        match request.object.cursor().peek(&annotation(&elect)).as_deref() {
            None => return Ok(Outcome::Skipped(["no annotation ", &elect].concat())),
            Some("false") => context.warn(
                "the elect annotation opts in with any value, even \"false\"; remove it to opt out",
            ),
            Some(_) => {}
        }
        let namespace = request.namespace()?;
        let mut pod = request.object.cursor();
        if pod.object(&["spec"])?.string(&["nodeName"])?.is_some_and(|node| !node.is_empty()) {
            context.warn("spec.nodeName is set, so no scheduler runs and no delegate will be made");
        }

        let source = self.save_source(&mut pod, namespace.clone().into(), context)?;
        let mut extra = Document::new(self.extra_constraints(&mut pod, source, context)?);
        let mut spec = pod.object(&["spec"])?;
        if !self.keep_newer_fields {
            let mut removed = BTreeSet::new();
            newer_fields::remove(&mut spec, &mut removed)?;
            newer_fields::remove(&mut extra.cursor(), &mut removed)?;
            for path in removed {
                context.warn(&format!(
                    "the delegate will not get {path}: Admiralty knows only Kubernetes 1.30"
                ));
            }
        }
        self.constrain(&mut spec, Constraints::from_spec(&mut extra.cursor())?)?;
        spec.set(&["schedulerName"], self.scheduler_name.0.clone())?;
        // No kubelet would end the grace period, and the finalizers wait for the delegate.
        spec.set(&["terminationGracePeriodSeconds"], 0)?;

        let added = self.replace_finalizers(&mut pod, &namespace, context.cluster)?;
        pod.set(&label(&self.key_prefix.key("has-finalizer")), "true")?;
        let scheduler = &self.scheduler_name;
        Ok(Outcome::Applied(format!(
            "made the Pod a proxy for scheduler {scheduler}, with {added} finalizer(s)"
        )))
    }
}

impl ProxyPod {
    /// Makes sure that the manifest holds the source Pod, and returns that Pod.
    fn save_source<'a>(
        &self,
        pod: &mut Cursor<'_, 'a>,
        namespace: Json<'a>,
        context: &mut Context,
    ) -> Result<Document<'a>, Denial> {
        let key = self.key_prefix.key(MANIFEST);
        if let Some(saved) = pod.string(&annotation(&key))? {
            if pod.string(&["spec", "schedulerName"])?.as_deref() == Some(&self.scheduler_name) {
                return manifest::read(&key, &saved);
            }
            context.warn(
                "the Pod is not a proxy, so its source manifest is stale; proxy-pod replaces it",
            );
        }
        manifest::check_shape(pod)?;
        let mut source = Document::new(pod.value(&[])?.cloned().unwrap_or_default());
        let mut copy = source.cursor();
        copy.set(&["metadata", "namespace"], namespace)?;
        copy.remove(&["metadata", "managedFields"])?;
        copy.remove(&["status"])?;
        // A delegate is made only after the proxy's gates are lifted, and nothing would lift its own.
        copy.remove(&["spec", "schedulingGates"])?;
        copy.remove(&annotation(&key))?;
        set_annotation(pod, &key, manifest::write(source.json())?)?;
        Ok(source)
    }

    /// A PodSpec with the constraints that the user adds to the proxy, or `null`.
    fn extra_constraints<'a>(
        &self,
        pod: &mut Cursor,
        mut source: Document<'a>,
        context: &mut Context,
    ) -> Result<Json<'a>, Denial> {
        let from_spec = pod.string(&annotation(&self.key_prefix.key(USE_CONSTRAINTS)))?.is_some();
        let key = self.key_prefix.key("proxy-pod-scheduling-constraints");
        match pod.string(&annotation(&key))? {
            Some(yaml) => {
                if from_spec {
                    context.warn("both constraint annotations are set: the constraints in the spec apply to neither proxy nor delegate");
                }
                constraints::read(&key, &yaml)
            }
            None if from_spec => Ok(source.cursor().remove(&["spec"])?.unwrap_or_default()),
            None => Ok(Json::NULL),
        }
    }

    /// Replaces the Pod's constraints by those of a virtual node, and `extra`.
    fn constrain<'a>(
        &self,
        spec: &mut Cursor<'_, 'a>,
        mut extra: Constraints<'a>,
    ) -> Result<(), Denial> {
        let provider = &self.provider.0;
        extra.node_selector.insert(PROVIDER_KEY.into(), provider.clone());
        spec.set(&["nodeSelector"], Json::object(extra.node_selector))?;
        let tolerations = [
            [("key", PROVIDER_KEY.into()), ("value", provider.clone())],
            // Some route controllers put this taint on virtual nodes.
            [
                ("key", "node.kubernetes.io/network-unavailable".into()),
                ("operator", "Exists".into()),
            ],
        ];
        let tolerations = tolerations.into_iter().map(Json::object).chain(extra.tolerations);
        spec.set(&["tolerations"], Json::array(tolerations))?;
        spec.set_or_remove(&["affinity"], extra.affinity)?;
        spec.set_or_remove(&["topologySpreadConstraints"], extra.topology_spread)?;
        Ok(())
    }
}
