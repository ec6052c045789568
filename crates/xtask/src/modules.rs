//! The modules that are published, with the schemas of their settings.

use std::path::PathBuf;

use podwright::{admission::Policy, policies::*};
use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::Value;

const COMBINED: &str = "podwright";

pub struct Module {
    pub name: &'static str,
    pub settings: Value,
}

pub fn all() -> [Module; 6] {
    fn single<P: Policy + JsonSchema>() -> Module {
        Module { name: P::NAME, settings: schema::<P>() }
    }
    [
        single::<NamespacePriority>(),
        single::<LivenessBackup>(),
        single::<ProxyPod>(),
        single::<PersistentPodState>(),
        single::<DelegatePod>(),
        Module { name: COMBINED, settings: schema::<Combined>() },
    ]
}

pub fn schema<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07().with(|it| {
        it.inline_subschemas = true;
        it.meta_schema = None;
    });
    settings.into_generator().into_root_schema_for::<T>().into()
}

impl Module {
    /// The combined module's files are at the top, where Kubewarden's tools look for them.
    pub fn file(&self, name: &str) -> PathBuf {
        match self.name {
            COMBINED => name.into(),
            module => ["policies", module, name].iter().collect(),
        }
    }

    pub fn readme(&self) -> PathBuf {
        ["policies", self.name, "README.md"].iter().collect()
    }
}
