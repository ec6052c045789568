//! Makes a delegate's references to its own labels follow their renaming.

use std::{borrow::Cow, collections::BTreeMap};

use super::{CONTAINER_LISTS, labels::renamed};
use crate::{
    document::{Cursor, FieldError, Json, StringMap},
    names::KeyPrefix,
};

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";
const LABEL_KEY_LISTS: [&str; 2] = ["matchLabelKeys", "mismatchLabelKeys"];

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

    /// An affinity term or a spread constraint.
    fn follow_in_term(&self, term: &mut Cursor) -> Result<()> {
        let own_label =
            |key: &str| Some(&**self.labels.get(self.new_key(key).as_deref().unwrap_or(key))?);
        let fit = fit(term, "labelSelector", &own_label)?;
        // The API server adds the label keys to the selector, so they stay with one that is
        // aimed at other Pods.
        if fit == Fit::Others
            || !self.covers_namespace(term)?
            || self.would_merge_label_keys(term)?
        {
            return Ok(());
        }
        for list in LABEL_KEY_LISTS {
            for mut key in term.items(&[list])? {
                self.follow_in_key(&mut key, &[])?;
            }
        }
        if fit == Fit::Match { self.follow_in_selector(term) } else { Ok(()) }
    }

    /// The API server refuses a label key that is also in the selector, or in the other list.
    fn would_merge_label_keys(&self, term: &mut Cursor) -> Result<bool> {
        let mut keys =
            Vec::from_iter(term.string_map(&["labelSelector", "matchLabels"])?.into_keys());
        for mut expression in term.items(&["labelSelector", "matchExpressions"])? {
            keys.push(expression.required_string(&["key"])?);
        }
        let name = |key: &Cow<str>| self.new_key(key).unwrap_or_else(|| key.to_string());
        // Each new name, with the old one that took it.
        let mut taken = BTreeMap::new();
        for list in LABEL_KEY_LISTS {
            taken.extend(keys.into_iter().map(|key| (name(&key), key)));
            keys = term.strings(&[list])?;
            if keys.iter().any(|key| taken.get(&name(key)).is_some_and(|other| other != key)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn follow_in_selector(&self, term: &mut Cursor) -> Result<()> {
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
        let label = |key: &str| (key == "kubernetes.io/metadata.name").then_some(self.namespace);
        Ok(fit(term, "namespaceSelector", &label)? == Fit::Match)
    }
}

/// How a selector bears on a set of labels, from worst to best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    /// It asks for a label or a value that they lack.
    Others,
    /// It does not, but it uses `NotIn` or `DoesNotExist`, whose meaning a renaming can change.
    Unclear,
    Match,
}

fn fit<'l>(
    term: &mut Cursor,
    selector: &str,
    label: &dyn Fn(&str) -> Option<&'l str>,
) -> Result<Fit> {
    let holds = |it| if it { Fit::Match } else { Fit::Others };
    let wanted = term.string_map(&[selector, "matchLabels"])?;
    let mut fit = holds(wanted.iter().all(|(key, value)| label(key) == Some(value)));
    for mut expression in term.items(&[selector, "matchExpressions"])? {
        let value = label(&expression.required_string(&["key"])?);
        fit = fit.min(match &*expression.required_string(&["operator"])? {
            "Exists" => holds(value.is_some()),
            "In" => holds(expression.strings(&["values"])?.iter().any(|it| Some(&**it) == value)),
            _ => Fit::Unclear,
        });
    }
    Ok(fit)
}
