//! What became of a request.

use podwright::admission::ALREADY_APPLIED;
use podwright_host::Status;
use serde::Serialize;
use serde_json::Value;

use super::{object::Object, subject::Subject};

/// One result to show.
pub struct Case<'s> {
    pub subject: &'s Subject,
    /// What was admitted.
    pub object: Object<'s>,
    pub admission: Admission,
    /// Which of a StatefulSet's Pods have this result, unless all do.
    pub pods: Option<Pods>,
    /// What the controller makes of a workload's opt-in to pinning.
    pub pinning: Option<String>,
    pub is_delegate: bool,
}

#[derive(Default, Serialize)]
pub struct Pods {
    pub names: Vec<String>,
    /// How many other Pods, none of which has a record.
    pub more: u64,
}

impl<'s> Case<'s> {
    pub fn new(subject: &'s Subject, object: Object<'s>, admission: Admission) -> Self {
        Self { subject, object, admission, pods: None, pinning: None, is_delegate: false }
    }

    /// The object after its admission.
    pub fn after(&self) -> serde_json::Result<&Value> {
        self.admission.mutated.as_ref().map_or_else(|| self.object.value(), Ok)
    }
}

#[derive(Default)]
pub struct Admission {
    pub denial: Option<Status>,
    /// The object, if it changed.
    pub mutated: Option<Value>,
    pub steps: Vec<Step>,
    pub warnings: Vec<String>,
}

/// What one policy did, or why it did nothing.
#[derive(Serialize)]
pub struct Step {
    pub policy: String,
    #[serde(rename = "result")]
    pub effect: Effect,
    pub detail: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    Changed,
    /// It would have changed or denied the object, but is in monitor mode.
    Monitored,
    LeftAlone,
    NotReached,
}

impl Step {
    pub fn new(policy: &str, effect: Effect, detail: impl Into<String>) -> Self {
        Self { policy: policy.to_owned(), effect, detail: detail.into() }
    }
}

impl Admission {
    pub fn denied(message: String, code: Option<u16>) -> Self {
        Self { denial: Some(Status { message: Some(message), code }), ..Self::default() }
    }

    pub fn denial_message(&self) -> Option<&str> {
        Some(self.denial.as_ref()?.message.as_deref().unwrap_or_default())
    }

    pub fn result(&self) -> &'static str {
        match self {
            Self { denial: Some(_), .. } => "denied",
            Self { mutated: Some(_), .. } => "changed",
            _ => "unchanged",
        }
    }

    pub fn steps_with(&self, effect: Effect) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(move |step| step.effect == effect)
    }

    pub fn why_not_reached(&self, policy: &str) -> Option<String> {
        let step = self.steps_with(Effect::NotReached).find(|step| step.policy == policy)?;
        Some(format!("{policy} does not see this Pod, because {}", step.detail))
    }

    /// Takes back the changes of the policies for which `is_undone` holds.
    pub fn undo(&mut self, is_undone: impl Fn(&str) -> bool) {
        for step in &mut self.steps {
            if step.effect == Effect::Changed && is_undone(&step.policy) {
                *step = Step::new(&step.policy, Effect::LeftAlone, ALREADY_APPLIED);
            }
        }
    }
}

/// The warning for an opt-in that has no effect.
pub fn ignored(key: &str, cause: &str) -> String {
    format!("{key} is ignored: {cause}")
}
