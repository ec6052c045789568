//! Several policies in one call, on one parse.

use serde::{Deserialize, Serialize};

use crate::{
    admission::{Context, Module, Policy, Request, wapc::Operations},
    reach::Reach,
    settings::{Settings, SettingsError, optional_map},
};

/// What tools need to know of a policy, whatever its type.
#[derive(Clone, Copy)]
pub struct Listing {
    /// The name of its own module.
    pub name: &'static str,
    /// Its key in the combined module's settings.
    pub key: &'static str,
    /// Which requests reach it.
    pub reach: Reach,
    /// Its own module, built natively.
    pub operations: Operations,
}

macro_rules! in_this_order {
    ($($key:literal => $field:ident: $policy:ty,)*) => {
        /// Every policy, in the order in which the combined module runs them.
        pub const ALL: &[Listing] = &[$(Listing {
            name: <$policy>::NAME,
            key: $key,
            reach: <$policy>::REACH,
            operations: Operations::of::<$policy>(),
        },)*];

        /// A key that holds a map, even an empty one, turns that policy on with those settings.
        #[derive(Clone, Debug, Default, Deserialize, Serialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(default, deny_unknown_fields)]
        pub struct Combined {$(
            #[doc = concat!("The settings of `", $key, "`.")]
            #[serde(rename = $key, deserialize_with = "optional_map")]
            #[serde(skip_serializing_if = "Option::is_none")]
            pub $field: Option<$policy>,
        )*}

        impl Combined {
            /// The name of the combined module.
            pub const NAME: &str = "podwright";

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
    "namespacePriority" => namespace_priority: super::NamespacePriority,
    "livenessBackup" => liveness_backup: super::LivenessBackup,
    "proxyPod" => proxy_pod: super::ProxyPod,
    "persistentPodState" => persistent_pod_state: super::StickyPlacement,
    "delegatePod" => delegate_pod: super::DelegatePod,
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
