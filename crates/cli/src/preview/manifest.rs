//! A Kubernetes object as it stands in a file.

use podwright::{
    admission::Request,
    document::Document,
    pod::{MIRROR, annotation},
    yaml::{Yaml, YamlError},
};
use serde::Serialize;
use serde_json::{Value, json};

use super::subject::{Envelope, Origin, Subject};

#[derive(Clone, Copy)]
pub struct Manifest<'m> {
    pub yaml: &'m Yaml<'m>,
    pub api_version: &'m str,
    pub kind: &'m str,
    pub file: &'m str,
    pub default_namespace: &'m str,
}

impl<'m> Manifest<'m> {
    /// The items of a `list` such as a PodList may leave their type to it.
    pub fn new(
        yaml: &'m Yaml<'m>,
        list: Option<&Self>,
        file: &'m str,
        default_namespace: &'m str,
    ) -> Result<Self, YamlError> {
        yaml.members()
            .ok_or_else(|| yaml.error("this is no Kubernetes object: it is not a map"))?;
        let implied =
            list.and_then(|list| Some((list.api_version, list.kind.strip_suffix("List")?)));
        let (api_version, kind) = implied.filter(|(_, kind)| !kind.is_empty()).unzip();
        let missing =
            |field| yaml.error(format!("this is no Kubernetes object: it has no {field}"));
        let kind = string(yaml, &["kind"])?.or(kind).ok_or_else(|| missing("kind"))?;
        let api_version =
            string(yaml, &["apiVersion"])?.or(api_version).ok_or_else(|| missing("apiVersion"))?;
        Ok(Self { yaml, api_version, kind, file, default_namespace })
    }

    pub fn name(&self) -> Result<&'m str, YamlError> {
        let name = string(self.yaml, &["metadata", "name"])?;
        let name = name.or(string(self.yaml, &["metadata", "generateName"])?);
        name.ok_or_else(|| self.yaml.error(format!("this {} has no metadata.name", self.kind)))
    }

    pub fn namespace(&self) -> Result<&'m str, YamlError> {
        Ok(string(self.yaml, &["metadata", "namespace"])?.unwrap_or(self.default_namespace))
    }

    pub fn to_value(self) -> Value {
        let mut object = with_metadata(self.yaml);
        (object["apiVersion"], object["kind"]) = (self.api_version.into(), self.kind.into());
        object
    }

    /// The CREATE of `object`, which this manifest is or leads to.
    pub fn create(&self, mut object: Value, origin: Origin) -> Result<Subject, YamlError> {
        check_metadata(self.yaml)?;
        let (namespace, name) = (self.namespace()?, self.name()?);
        object["metadata"]["namespace"] = namespace.into();
        Ok(self.subject([self.kind, namespace, name], origin, Envelope::create(&object), &object))
    }

    /// The CREATE of this Pod. A cluster has thousands, and the API server has tidied each already.
    pub fn running_pod(&self) -> Result<Subject, YamlError> {
        let (yaml, namespace) = (self.yaml, self.namespace()?);
        if [&["apiVersion"][..], &["kind"], &["metadata", "namespace"]]
            .iter()
            .any(|it| yaml.get(it).is_none())
        {
            return self.create(self.to_value(), Origin::Running);
        }
        let metadata =
            json!({"namespace": namespace, "annotations": {MIRROR: yaml.get(&annotation(MIRROR))}});
        let request = Envelope::create(
            &json!({"apiVersion": self.api_version, "kind": self.kind, "metadata": metadata}),
        );
        Ok(self.subject([self.kind, namespace, self.name()?], Origin::Running, request, yaml))
    }

    /// The request of this AdmissionReview.
    pub fn review(&self) -> Result<Subject, YamlError> {
        let yaml = self.yaml;
        let request = Request::take(&mut Document::new(yaml.to_json()).cursor());
        let kind = request.map_err(|error| yaml.error(error.to_string()))?.kind;
        let namespace = string(yaml, &["request", "namespace"])?.unwrap_or(self.default_namespace);
        let name = ["name", "generateName"]
            .iter()
            .find_map(|key| yaml.get(&["request", "object", "metadata", key])?.as_str());
        let mut request = to_value(yaml)["request"].take();
        request["namespace"] = namespace.into();
        let object = request.as_object_mut().and_then(|it| it.remove("object")).unwrap_or_default();
        let names = [&kind, namespace, name.unwrap_or_default()];
        Ok(self.subject(names, Origin::Review, Envelope::of(&request), &object))
    }

    fn subject(
        &self,
        names: [&str; 3],
        origin: Origin,
        request: Envelope,
        object: &impl Serialize,
    ) -> Subject {
        let [kind, namespace, name] = names.map(str::to_owned);
        let mut object = serde_json::to_string(object).unwrap_or_default();
        object.shrink_to_fit();
        let (file, line) = (self.file.to_owned(), self.yaml.line);
        Subject { kind, namespace, name, file, line, origin, request, object }
    }
}

/// An object or a template. As in the API server, a label or annotation with no value is empty.
pub fn with_metadata(yaml: &Yaml) -> Value {
    let mut object = to_value(yaml);
    for map in ["labels", "annotations"] {
        let map = object.get_mut("metadata").and_then(|it| it.get_mut(map)?.as_object_mut());
        let values = map.into_iter().flatten();
        values.filter(|(_, value)| value.is_null()).for_each(|(_, value)| *value = "".into());
    }
    object
}

pub fn to_value(yaml: &Yaml) -> Value {
    // YAML that was read has only string keys and finite numbers, which is all that could fail.
    serde_json::to_value(yaml).unwrap_or_default()
}

/// The string at `path`, unless it is missing or empty.
pub fn string<'n>(yaml: &'n Yaml, path: &[&str]) -> Result<Option<&'n str>, YamlError> {
    let Some(value) = yaml.get(path) else { return Ok(None) };
    let text = value.as_str().ok_or_else(|| {
        value.error(format!("{} must be a string; put it in quotes", path.join(".")))
    })?;
    Ok(Some(text).filter(|text| !text.is_empty()))
}

/// The API server refuses `enabled: true` as an annotation, so it must not pass for an opt-out.
pub fn check_metadata(object: &Yaml) -> Result<(), YamlError> {
    for path in [&["metadata"][..], &["metadata", "labels"], &["metadata", "annotations"]] {
        let Some(map) = object.get(path) else { continue };
        let field = || path.join(".");
        let members =
            map.members().ok_or_else(|| map.error(format!("{} must be a map", field())))?;
        let is_wrong = |(_, value): &&(_, Yaml)| {
            path.len() > 1 && value.as_str().is_none() && !value.is_null()
        };
        if let Some((key, value)) = members.iter().find(is_wrong) {
            return Err(
                value.error(format!("{}.{key} must be a string; put it in quotes", field()))
            );
        }
    }
    Ok(())
}
