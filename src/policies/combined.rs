//! Several policies in one call, on one parse.

use serde::{Deserialize, Serialize};

use super::{DelegatePod, LivenessBackup, NamespacePriority, PersistentPodState, ProxyPod};
use crate::{
    admission::{Context, Module, Request},
    settings::{Settings, SettingsError, optional_map},
};

macro_rules! in_this_order {
    ($($key:literal => $field:ident: $policy:ty,)*) => {
        /// A key that holds a map, even an empty one, turns that policy on with those settings.
        #[derive(Clone, Debug, Default, Deserialize, Serialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(default, deny_unknown_fields)]
        pub struct Combined {$(
            #[serde(rename = $key, deserialize_with = "optional_map")]
            #[serde(skip_serializing_if = "Option::is_none")]
            pub $field: Option<$policy>,
        )*}

        impl Combined {
            /// Every policy, with its default settings.
            pub fn all() -> Self {
                Self { $($field: Some(<$policy>::default()),)* }
            }

            fn run_in_order(&self, request: &mut Request, context: &mut Context) {
                $(if let Some(policy) = &self.$field {
                    context.apply(policy, request);
                })*
            }
        }

        impl Settings for Combined {
            fn check(&self) -> Result<(), SettingsError> {
                if $(self.$field.is_none())&&* {
                    let keys = [$($key),*].join(", ");
                    let cause = format!("no policy is turned on; give a map for any of {keys}");
                    return Err(SettingsError::new("", cause));
                }
                $(if let Some(policy) = &self.$field {
                    policy.check().map_err(|error| error.under($key))?;
                })*
                Ok(())
            }
        }
    };
}

// The manifest carries the priority and the probe backup to the delegate, while recorded
// placement stays on the proxy.
in_this_order! {
    "namespacePriority" => namespace_priority: NamespacePriority,
    "livenessBackup" => liveness_backup: LivenessBackup,
    "proxyPod" => proxy_pod: ProxyPod,
    "persistentPodState" => persistent_pod_state: PersistentPodState,
    "delegatePod" => delegate_pod: DelegatePod,
}

impl Module for Combined {
    fn run(&self, request: &mut Request, context: &mut Context) {
        // On a second pass proxy-pod takes away the placement that persistent-pod-state puts
        // back. No other pair can cancel out, so no other pays for the copy.
        let may_cancel = self.proxy_pod.is_some() && self.persistent_pod_state.is_some();
        let before = may_cancel.then(|| request.object.json().clone());
        self.run_in_order(request, context);
        if context.verdict.changes().count() > 1 && before.as_ref() == Some(request.object.json()) {
            context.verdict.forget_changes();
        }
    }
}
