//! The modules that are published, with the schemas of their settings.

use std::path::PathBuf;

use podwright::policies::{ALL, Combined, Listing};
use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::Value;

pub struct Published {
    pub name: &'static str,
    /// The policies that it runs.
    pub policies: &'static [Listing],
    pub settings: Value,
}

pub fn all() -> Vec<Published> {
    let combined = schema::<Combined>();
    let single = |policy: &'static Listing| Published {
        name: policy.name,
        policies: std::slice::from_ref(policy),
        settings: combined["properties"][policy.key].clone(),
    };
    let mut all: Vec<_> = ALL.iter().map(single).collect();
    all.push(Published { name: Combined::NAME, policies: ALL, settings: combined });
    all
}

pub fn schema<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07().with(|it| {
        it.inline_subschemas = true;
        it.meta_schema = None;
    });
    settings.into_generator().into_root_schema_for::<T>().into()
}

impl Published {
    /// The combined module's files are at the top, where Kubewarden's tools look for them.
    pub fn file(&self, name: &str) -> PathBuf {
        match self.name {
            Combined::NAME => name.into(),
            module => ["policies", module, name].iter().collect(),
        }
    }

    pub fn readme(&self) -> PathBuf {
        ["policies", self.name, "README.md"].iter().collect()
    }
}
