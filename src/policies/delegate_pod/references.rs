//! Makes a delegate's references to its own labels follow their renaming.

use super::{CONTAINER_LISTS, labels::renamed};
use crate::{
    document::{Cursor, FieldError, Json, StringMap},
    names::KeyPrefix,
};

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

type Result<T> = std::result::Result<T, FieldError>;

pub(super) struct Renaming<'r> {
    pub prefix: &'r KeyPrefix,
    /// The chaperon's labels, which are already renamed.
    pub labels: &'r StringMap<'r>,
    pub namespace: &'r str,
}

impl Renaming<'_> {
    pub fn follow(&self, spec: &mut Cursor) -> Result<()> {
        for affinity in ["podAffinity", "podAntiAffinity"] {
            for mut term in spec.items(&["affinity", affinity, REQUIRED])? {
                self.follow_in_term(&mut term)?;
            }
            for mut weighted in spec.items(&["affinity", affinity, PREFERRED])? {
                self.follow_in_term(&mut weighted.object(&["podAffinityTerm"])?)?;
            }
        }
        for mut constraint in spec.items(&["topologySpreadConstraints"])? {
            self.follow_in_term(&mut constraint)?;
        }
        for list in CONTAINER_LISTS {
            for mut container in spec.items(&[list])? {
                self.follow_in_fields(
                    &mut container,
                    &["env"],
                    &["valueFrom", "fieldRef", "fieldPath"],
                )?;
            }
        }
        let (files, field) = (&["downwardAPI", "items"], &["fieldRef", "fieldPath"]);
        for mut volume in spec.items(&["volumes"])? {
            self.follow_in_fields(&mut volume, files, field)?;
            for mut source in volume.items(&["projected", "sources"])? {
                self.follow_in_fields(&mut source, files, field)?;
            }
        }
        Ok(())
    }

    /// The new name of `key`, if the chaperon lacks the old one and has that.
    fn new_key(&self, key: &str) -> Option<String> {
        let new_key = renamed(self.prefix, key);
        (!self.labels.contains_key(key) && self.labels.contains_key(&*new_key)).then_some(new_key)
    }

    /// An affinity term or a spread constraint. The API server adds its label keys to its
    /// selector, so they are rewritten together or not at all.
    fn follow_in_term(&self, term: &mut Cursor) -> Result<()> {
        let own_label =
            |key: &str| Some(&**self.labels.get(self.new_key(key).as_deref().unwrap_or(key))?);
        if !self.covers_namespace(term)? || !selects(term, "labelSelector", &own_label)? {
            return Ok(());
        }
        let path = &["labelSelector", "matchLabels"];
        let old = term.string_map(path)?;
        if old.keys().any(|key| self.new_key(key).is_some()) {
            let new = old
                .into_iter()
                .map(|(key, value)| (self.new_key(&key).map_or(key, Into::into), value));
            term.set(path, Json::object(new.collect::<StringMap>()))?;
        }
        for mut expression in term.items(&["labelSelector", "matchExpressions"])? {
            self.follow_in_key(&mut expression, &["key"])?;
        }
        for list in ["matchLabelKeys", "mismatchLabelKeys"] {
            for mut key in term.items(&[list])? {
                self.follow_in_key(&mut key, &[])?;
            }
        }
        Ok(())
    }

    fn follow_in_key(&self, holder: &mut Cursor, path: &[&str]) -> Result<()> {
        match self.new_key(&holder.required_string(path)?) {
            Some(new_key) => holder.set(path, new_key),
            None => Ok(()),
        }
    }

    /// The downward API paths in the items of `list`.
    fn follow_in_fields(&self, holder: &mut Cursor, list: &[&str], field: &[&str]) -> Result<()> {
        for mut item in holder.items(list)? {
            let path = item.string(field)?.unwrap_or_default();
            let key =
                path.strip_prefix("metadata.labels['").and_then(|rest| rest.strip_suffix("']"));
            if let Some(new_key) = key.and_then(|key| self.new_key(key)) {
                item.set(field, format!("metadata.labels['{new_key}']"))?;
            }
        }
        Ok(())
    }

    /// Of the Namespace's labels, only the one that holds its name is known without a read.
    fn covers_namespace(&self, term: &mut Cursor) -> Result<bool> {
        let listed = term.strings(&["namespaces"])?;
        if listed.iter().any(|name| name == self.namespace) {
            return Ok(true);
        }
        if term.value(&["namespaceSelector"])?.is_none() {
            return Ok(listed.is_empty());
        }
        selects(term, "namespaceSelector", &|key| {
            (key == "kubernetes.io/metadata.name").then_some(self.namespace)
        })
    }
}

/// Whether a selector uses just `matchLabels`, `In` and `Exists`, and matches the labels.
fn selects<'l>(
    term: &mut Cursor,
    selector: &str,
    label: &dyn Fn(&str) -> Option<&'l str>,
) -> Result<bool> {
    let wanted = term.string_map(&[selector, "matchLabels"])?;
    let mut matches = wanted.iter().all(|(key, value)| label(key) == Some(value));
    for mut expression in term.items(&[selector, "matchExpressions"])? {
        let value = label(&expression.required_string(&["key"])?);
        matches &= match (&*expression.required_string(&["operator"])?, value) {
            ("Exists", Some(_)) => true,
            ("In", Some(value)) => expression.strings(&["values"])?.iter().any(|v| v == value),
            _ => false,
        };
    }
    Ok(matches)
}
