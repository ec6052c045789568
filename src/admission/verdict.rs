//! What the policies made of a request.

use super::{Denial, Outcome};

/// The API server asks for warnings under 120 characters.
const MAX_WARNING: usize = 119;

/// The result of all the policies that ran on a request.
#[derive(Debug, Default)]
pub struct Verdict {
    /// The policy that denied the request, and why.
    pub denial: Option<(&'static str, Denial)>,
    /// For the user who made the request.
    pub warnings: Vec<String>,
    /// One for each policy that the request concerned, in order.
    pub steps: Vec<Step>,
}

/// What one policy did.
#[derive(Debug)]
pub struct Step {
    /// The policy's name.
    pub policy: &'static str,
    /// Whether it edited the object.
    pub changed: bool,
    /// What changed, or else why nothing did.
    pub summary: String,
}

impl Verdict {
    /// A denial by the policy of this name.
    pub fn denied(by: &'static str, denial: Denial) -> Self {
        let denial = Some((by, denial));
        Self { denial, ..Self::default() }
    }

    /// The denial as the user reads it, after the policy's name.
    pub fn message(&self) -> Option<String> {
        let (policy, denial) = self.denial.as_ref()?;
        Some(format!("{policy}: {denial}"))
    }

    /// The steps that changed the object, which are the audit annotations.
    pub fn changes(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(|step| step.changed)
    }

    pub(super) fn warn(&mut self, warning: &str) {
        let end = warning.floor_char_boundary(MAX_WARNING);
        self.warnings.push(warning[..end].to_owned());
    }

    pub(super) fn record(
        &mut self,
        policy: &'static str,
        result: Result<Outcome, Denial>,
        edited: bool,
    ) {
        let (changed, summary) = match result {
            Ok(Outcome::Applied(change)) if edited => (true, change),
            Ok(Outcome::Applied(_)) => (false, ALREADY_APPLIED.to_owned()),
            Ok(Outcome::Skipped(reason)) => (false, reason),
            Ok(Outcome::OutOfScope) => return,
            // Nothing is stored, so what earlier policies did and said no longer holds.
            Err(denial) => return *self = Self::denied(policy, denial),
        };
        self.steps.push(Step { policy, changed, summary });
    }

    /// For when the policies' changes cancel each other out.
    pub(crate) fn forget_changes(&mut self) {
        for step in self.steps.iter_mut().filter(|step| step.changed) {
            (step.changed, step.summary) = (false, ALREADY_APPLIED.to_owned());
        }
    }
}

/// The summary of a policy whose edits left the object as it was.
pub const ALREADY_APPLIED: &str = "already as the policy wants it";
