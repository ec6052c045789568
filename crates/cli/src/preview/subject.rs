//! An object from the input, and the admission request that it leads to.

use podwright::{
    admission::Request,
    document::Document,
    yaml::{Node, YamlError},
};
use serde_json::{Value, json};

/// A Kubernetes object as it stands in a file.
#[derive(Clone, Copy)]
pub struct Manifest<'m> {
    pub node: &'m Node<'m>,
    pub api_version: &'m str,
    pub kind: &'m str,
    pub file: &'m str,
    pub default_namespace: &'m str,
}

impl<'m> Manifest<'m> {
    /// The items of a `list` such as a PodList may leave their type to it.
    pub fn new(
        node: &'m Node<'m>,
        list: Option<&Self>,
        file: &'m str,
        default_namespace: &'m str,
    ) -> Result<Self, YamlError> {
        let implied =
            list.and_then(|list| Some((list.api_version, list.kind.strip_suffix("List")?)));
        let (api_version, kind) = implied.filter(|(_, kind)| !kind.is_empty()).unzip();
        let missing =
            |field| node.error(format!("this is no Kubernetes object: it has no {field}"));
        let kind = string(node, &["kind"])?.or(kind).ok_or_else(|| missing("kind"))?;
        let api_version = match string(node, &["apiVersion"])?.or(api_version) {
            // kustomize lets its own file go without.
            None if kind == "Kustomization" => "",
            found => found.ok_or_else(|| missing("apiVersion"))?,
        };
        Ok(Self { node, api_version, kind, file, default_namespace })
    }

    pub fn name(&self) -> Result<&'m str, YamlError> {
        let name = string(self.node, &["metadata", "name"])?;
        let name = name.or(string(self.node, &["metadata", "generateName"])?);
        name.ok_or_else(|| self.node.error(format!("this {} has no metadata.name", self.kind)))
    }

    pub fn to_value(self) -> Value {
        let mut object = with_metadata(self.node);
        (object["apiVersion"], object["kind"]) = (self.api_version.into(), self.kind.into());
        object
    }

    pub fn namespace(&self, path: &[&str]) -> Result<String, YamlError> {
        Ok(string(self.node, path)?.unwrap_or(self.default_namespace).to_owned())
    }

    fn title(&self, kind: &str, namespace: &str, name: &str) -> String {
        format!("{kind} {namespace}/{name} ({}:{})", self.file, self.node.line)
    }
}

/// One thing to admit.
pub struct Subject {
    pub title: String,
    pub namespace: String,
    /// Whether the API server has yet to fill in its defaults.
    pub lacks_defaults: bool,
    /// The AdmissionRequest as JSON text, which takes far less memory than a `Value`.
    pub request: String,
}

impl Subject {
    /// The CREATE of `object`, which `manifest` is or leads to.
    pub fn create(manifest: &Manifest, mut object: Value) -> Result<Self, YamlError> {
        check_metadata(manifest.node)?;
        let namespace = manifest.namespace(&["metadata", "namespace"])?;
        let title = manifest.title(manifest.kind, &namespace, manifest.name()?);
        object["metadata"]["namespace"] = namespace.as_str().into();
        let request = create_request(object).to_string();
        Ok(Self { title, namespace, lacks_defaults: true, request })
    }

    pub fn from_review(review: &Manifest) -> Result<Self, YamlError> {
        let node = review.node;
        let request = Request::take(&mut Document::new(node.to_json()).cursor());
        let kind = request.map_err(|error| node.error(error.to_string()))?.kind;
        let namespace = review.namespace(&["request", "namespace"])?;
        let name = ["name", "generateName"]
            .iter()
            .find_map(|key| node.get(&["request", "object", "metadata", key])?.as_str());
        let title = review.title(&kind, &namespace, name.unwrap_or_default());
        let mut request = to_value(node)["request"].take();
        request["namespace"] = namespace.as_str().into();
        Ok(Self { title, namespace, lacks_defaults: false, request: request.to_string() })
    }
}

/// The AdmissionRequest for the CREATE of an object that has a type and a namespace.
pub fn create_request(object: Value) -> Value {
    let api_version = object["apiVersion"].as_str().unwrap_or_default();
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    let mut request = json!({
        "uid": "preview",
        "operation": "CREATE",
        "kind": {"group": group, "version": version, "kind": object["kind"]},
        "namespace": object["metadata"]["namespace"],
    });
    request["object"] = object;
    request
}

/// An object or a template. As in the API server, a label or annotation with no value is empty.
pub fn with_metadata(node: &Node) -> Value {
    let mut object = to_value(node);
    for map in ["/metadata/labels", "/metadata/annotations"] {
        let values = object.pointer_mut(map).and_then(Value::as_object_mut).into_iter().flatten();
        values.filter(|(_, value)| value.is_null()).for_each(|(_, value)| *value = "".into());
    }
    object
}

pub fn to_value(node: &Node) -> Value {
    // YAML that was read has only string keys and finite numbers, which is all that could fail.
    serde_json::to_value(node.to_json()).unwrap_or_default()
}

/// The string at `path`, unless it is missing or empty.
pub fn string<'n>(node: &'n Node, path: &[&str]) -> Result<Option<&'n str>, YamlError> {
    let Some(value) = node.get(path) else { return Ok(None) };
    let text = value.as_str().ok_or_else(|| {
        value.error(format!("{} must be a string; put it in quotes", path.join(".")))
    })?;
    Ok(Some(text).filter(|text| !text.is_empty()))
}

/// The API server refuses `enabled: true` as an annotation, so it must not pass for an opt-out.
pub fn check_metadata(object: &Node) -> Result<(), YamlError> {
    for path in [&["metadata"][..], &["metadata", "labels"], &["metadata", "annotations"]] {
        let Some(map) = object.get(path) else { continue };
        let field = || path.join(".");
        let members =
            map.members().ok_or_else(|| map.error(format!("{} must be a map", field())))?;
        let is_wrong = |(_, value): &&(_, Node)| {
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
