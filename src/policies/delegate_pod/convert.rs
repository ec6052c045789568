//! From a source manifest to the Pod that really runs.

use super::{DelegatePod, KIND, labels, token};
use crate::{
    admiralty::{API_VERSION, MANIFEST, USE_CONSTRAINTS, manifest},
    admission::{Denial, check_annotations_size},
    document::{Cursor, Document, FieldError, Json, StringMap},
    pod::{ANNOTATIONS, LABELS, annotation, label},
};

const PARENT_LABELS: [&str; 2] = ["parent-uid", "parent-cluster-name"];
const PARENT_ANNOTATIONS: [&str; 2] = ["parent-namespace", "parent-name"];

/// A PodChaperon, and what its user should know about it.
#[derive(Debug)]
pub struct Chaperon<'a> {
    /// The PodChaperon.
    pub object: Json<'a>,
    /// One for each label value that the renaming loses.
    pub warnings: Vec<String>,
}

impl DelegatePod {
    /// The PodChaperon that Admiralty's scheduler in cluster `cluster_name` would post for
    /// `proxy`, a stored Pod with a name, namespace, uid and source manifest.
    ///
    /// This is the conversion alone. The policy repairs the chaperon when it is posted.
    ///
    /// ```
    /// use podwright::{document::Json, policies::DelegatePod};
    ///
    /// let proxy = Json::parse_whole(r#"{"metadata": {
    ///     "name": "web", "namespace": "shop", "uid": "1",
    ///     "annotations": {"multicluster.admiralty.io/sourcepod-manifest": "spec: {priority: 5}"}
    /// }}"#)?;
    /// let chaperon = DelegatePod::default().chaperon_for(proxy, "source")?;
    /// assert_eq!(chaperon.object, Json::parse_whole(r#"{
    ///     "apiVersion": "multicluster.admiralty.io/v1alpha1", "kind": "PodChaperon",
    ///     "metadata": {
    ///         "generateName": "web-", "namespace": "shop",
    ///         "labels": {
    ///             "multicluster.admiralty.io/parent-uid": "1",
    ///             "multicluster.admiralty.io/parent-cluster-name": "source"
    ///         },
    ///         "annotations": {
    ///             "multicluster.admiralty.io/parent-namespace": "shop",
    ///             "multicluster.admiralty.io/parent-name": "web"
    ///         }
    ///     },
    ///     "spec": {"schedulerName": "admiralty-candidate"}
    /// }"#)?);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn chaperon_for<'a>(
        &self,
        proxy: Json<'a>,
        cluster_name: &'a str,
    ) -> Result<Chaperon<'a>, Denial> {
        let mut proxy = Document::new(proxy);
        let mut proxy = proxy.cursor();
        let name = proxy.required_string(&["metadata", "name"])?;
        let namespace = proxy.required_string(&["metadata", "namespace"])?;
        let uid = proxy.required_string(&["metadata", "uid"])?;
        let manifest = self.key_prefix.key(MANIFEST);

        let mut document =
            Document::new(Json::object([("apiVersion", API_VERSION), ("kind", KIND)]));
        let mut chaperon = document.cursor();
        chaperon.set(&["metadata", "generateName"], format!("{name}-"))?;
        chaperon.set(&["metadata", "namespace"], namespace.clone())?;
        for (key, value) in PARENT_LABELS.iter().zip([uid, cluster_name.into()]) {
            chaperon.set(&label(&self.key_prefix.key(key)), value)?;
        }
        for (key, value) in PARENT_ANNOTATIONS.iter().zip([namespace, name]) {
            chaperon.set(&annotation(&self.key_prefix.key(key)), value)?;
        }
        chaperon.set(&annotation(&manifest), proxy.required_string(&annotation(&manifest))?)?;
        let warnings = self.convert(&mut chaperon)?;
        let object = document.into_json();
        Ok(Chaperon { object, warnings })
    }

    /// Fills in a chaperon from its source manifest, if it has one, and returns the warnings.
    pub(super) fn convert(&self, chaperon: &mut Cursor) -> Result<Vec<String>, Denial> {
        let prefix = &self.key_prefix;
        let key = prefix.key(MANIFEST);
        let Some(text) = chaperon.string(&annotation(&key))? else {
            return Ok(Vec::new());
        };
        let mut source = manifest::read(&key, &text)?;
        let mut source = source.cursor();
        let mut annotations = source.string_map(ANNOTATIONS)?;
        let labels = source.string_map(LABELS)?;

        self.convert_spec(&mut source, &annotations)
            .map_err(|error| Denial::annotation(&key, error))?;
        chaperon.set_or_remove(&["spec"], source.remove(&["spec"])?)?;

        let (labels, warnings) = labels::rename(labels, prefix, &annotations)?;
        self.replace_keeping(chaperon, LABELS, labels, PARENT_LABELS)?;
        annotations.retain(|key, _| !key.starts_with(&**prefix));
        self.replace_keeping(chaperon, ANNOTATIONS, annotations, PARENT_ANNOTATIONS)?;
        check_annotations_size(chaperon, &key)?;
        Ok(warnings)
    }

    fn convert_spec(&self, source: &mut Cursor, annotations: &StringMap) -> Result<(), FieldError> {
        let has = |name| annotations.contains_key(self.key_prefix.key(name).as_str());
        let mut spec = source.object(&["spec"])?;
        spec.remove(&["priority"])?;
        if has(USE_CONSTRAINTS) {
            for constraint in
                ["nodeSelector", "tolerations", "affinity", "topologySpreadConstraints"]
            {
                spec.remove(&[constraint])?;
            }
        }
        if !has("no-reservation") {
            spec.set(&["schedulerName"], self.scheduler_name.0.clone())?;
        }
        token::remove(&mut spec)
    }

    /// Replaces the map at `path`, except for the keys by which Admiralty finds the proxy.
    fn replace_keeping<'a>(
        &self,
        chaperon: &mut Cursor<'_, 'a>,
        path: &[&str],
        mut map: StringMap<'a>,
        kept: [&str; 2],
    ) -> Result<(), FieldError> {
        let mut old = chaperon.string_map(path)?;
        map.extend(
            kept.iter().filter_map(|name| old.remove_entry(self.key_prefix.key(name).as_str())),
        );
        chaperon.set_or_remove(path, (!map.is_empty()).then(|| Json::object(map)))
    }
}
