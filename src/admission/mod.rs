//! From a request to a verdict.

mod annotations;
mod denial;
pub mod probe;
mod request;
mod verdict;
pub mod wapc;

pub(crate) use annotations::{check_annotations_size, set_annotation};
pub use denial::Denial;
pub use request::{Operation, Request};
pub use verdict::{ALREADY_APPLIED, Step, Verdict};

use crate::{cluster::Cluster, log::Log, reach::Reach, settings::Settings};

/// One admission rule, with its settings.
pub trait Policy: Settings {
    /// The name of its module, and the key of its audit annotation.
    const NAME: &'static str;
    /// Which requests it must be sent, and what it reads.
    const REACH: Reach;

    /// Edits `request.object`, leaves it alone, or denies it.
    fn admit(&self, request: &mut Request, context: &mut Context) -> Result<Outcome, Denial>;
}

/// How a policy dealt with a request that it admitted.
#[derive(Debug)]
pub enum Outcome {
    /// The object is now as the policy wants it. Says what changed, in case anything did.
    Applied(String),
    /// Says why the object was left alone. Only previews show this, so it may quote the Pod.
    Skipped(String),
    /// The policy is not about this kind, operation or subresource.
    OutOfScope,
}

/// What one Wasm module runs: a single policy, or several in turn.
pub trait Module: Settings {
    /// Applies its policies, through [`Context::apply`].
    fn run(&self, request: &mut Request, context: &mut Context);

    /// Runs it on `request`, whose object it may edit.
    fn evaluate(&self, request: &mut Request, cluster: &dyn Cluster, log: &dyn Log) -> Verdict {
        let verdict = Verdict::default();
        let mut context = Context { cluster, log, verdict };
        self.run(request, &mut context);
        context.verdict
    }
}

impl<P: Policy> Module for P {
    fn run(&self, request: &mut Request, context: &mut Context) {
        context.apply(self, request);
    }
}

/// What a policy can reach besides its request.
pub struct Context<'h> {
    /// Where it reads other objects.
    pub cluster: &'h dyn Cluster,
    /// The host's log.
    pub log: &'h dyn Log,
    pub(crate) verdict: Verdict,
}

impl Context<'_> {
    /// Tells the user something without blocking them.
    pub fn warn(&mut self, warning: &str) {
        self.verdict.warn(warning);
    }

    /// Runs `policy` and adds its result to the verdict, unless the request is already denied.
    pub fn apply<P: Policy>(&mut self, policy: &P, request: &mut Request) {
        if self.verdict.denial.is_none() {
            let edits = request.object.edits();
            let result = policy.admit(request, self);
            self.verdict.record(P::NAME, result, request.object.edits() > edits);
        }
    }
}
