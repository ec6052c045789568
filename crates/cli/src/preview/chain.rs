//! Sends a request through the webhooks in turn, as the API server does.

use std::sync::Arc;

use anyhow::Result;
use podwright::policies::ALL;

use super::{
    admission::{Admission, Effect, Step},
    engine::Engine,
    given::{Given, Records, View},
    object::Object,
    running,
    subject::{Origin, Subject},
    webhook::{Basis, Webhook, Webhooks, concerns},
};

pub struct Chain {
    pub webhooks: Webhooks,
    pub engine: Engine,
    pub given: Arc<Given>,
}

impl Chain {
    /// Admits `object`, which is the subject's own or that of another ordinal.
    pub fn admit(&self, subject: &Subject, object: &Object) -> Result<Admission> {
        let name = match subject.origin {
            Origin::Template(_) => {
                object.document()?.cursor().peek(&["metadata", "name"]).unwrap_or_default()
            }
            _ => subject.name.as_str().into(),
        };
        let records = self.given.records_of(&subject.namespace, &name);
        let records = records.map(|records| (name.into_owned(), records.clone()));
        let mut admission = match subject.origin {
            Origin::Running => {
                let call_each = |object: &Object, records| self.call_each(subject, object, records);
                running::admit(object, records, &self.given, &self.webhooks.policies, call_each)?
            }
            _ => self.call_each(subject, object, records)?,
        };
        // One policy may put back what another took away.
        if let Some(after) = &admission.mutated
            && (matches!(subject.origin, Origin::Running)
                || admission.steps_with(Effect::Changed).count() > 1)
            && after == object.value()?
        {
            admission.mutated = None;
            admission.undo(|_| true);
        }
        // Changes go by name, since with `--module` nothing tells their order.
        admission.steps.sort_by(|a, b| match (a.effect, b.effect) {
            (Effect::Changed, Effect::Changed) => a.policy.cmp(&b.policy),
            (a, b) => a.cmp(&b),
        });
        Ok(admission)
    }

    fn call_each(
        &self,
        subject: &Subject,
        object: &Object,
        records: Option<(String, Records)>,
    ) -> Result<Admission> {
        let mut admission = Admission::default();
        let (request, mut objections) = (&subject.request, Vec::new());
        for webhook in &self.webhooks.list {
            let is_concerned = webhook.listings.iter().any(|it| concerns(it, request));
            if !is_concerned && !webhook.listings.is_empty() {
                continue;
            }
            objections.push((webhook, self.objections(webhook, subject, object, &admission)?));
            if objections.last().is_some_and(|(_, all)| !all.is_empty()) {
                continue;
            }
            let cluster = View {
                given: self.given.clone(),
                grants: webhook.grants.clone(),
                namespace: subject.namespace.clone(),
                records: records.clone(),
            };
            let mutated = admission.mutated.as_ref().map(serde_json::to_string).transpose()?;
            let whole = request.around(mutated.as_deref().unwrap_or(&object.text));
            let reply = self.engine.call(webhook, &whole, cluster)?;
            let reply = as_kubewarden_passes_it_on(reply, webhook, subject);
            if reply.denial.is_some() {
                return Ok(reply);
            }
            admission.steps.extend(reply.steps);
            admission.warnings.extend(reply.warnings);
            admission.mutated = reply.mutated.or(admission.mutated);
        }
        if !self.webhooks.is_single_module() {
            admission.steps.extend(self.not_reached(subject, &objections));
        }
        Ok(admission)
    }

    /// Why the API server does not call `webhook`.
    fn objections(
        &self,
        webhook: &Webhook,
        subject: &Subject,
        object: &Object,
        so_far: &Admission,
    ) -> Result<Vec<String>> {
        let namespace = &subject.namespace;
        let mut objections =
            webhook.namespace_objections(namespace, self.given.labels_of(namespace));
        for requirement in &webhook.objects {
            let object = so_far.mutated.as_ref().map_or_else(|| object.value(), Ok)?;
            let value = object["metadata"]["labels"][&requirement.key].as_str();
            objections.extend(requirement.objection("object", value));
        }
        if webhook
            .rules
            .as_ref()
            .is_some_and(|all| !all.iter().any(|it| it.covers(&subject.request)))
        {
            objections.push(format!("no rule of {} covers this request", webhook.name));
        }
        Ok(objections)
    }

    /// A step for each policy that was not called, with the reason of the webhook that came nearest.
    fn not_reached(&self, subject: &Subject, objections: &[(&Webhook, Vec<String>)]) -> Vec<Step> {
        let off = match self.webhooks.basis {
            Basis::Deployed => "no ClusterAdmissionPolicy runs it",
            _ => "the settings have no map for it",
        };
        let policies = ALL.iter().filter(|policy| concerns(policy, &subject.request));
        let steps = policies.filter_map(|policy| {
            let running_it = objections.iter().filter(|(webhook, _)| webhook.runs(policy.name));
            let reason = match running_it.map(|(_, all)| all).min_by_key(|all| all.len()) {
                Some(nearest) => nearest.first()?,
                None => off,
            };
            Some(Step::new(policy.name, Effect::NotReached, reason))
        });
        steps.collect()
    }
}

fn as_kubewarden_passes_it_on(
    mut reply: Admission,
    webhook: &Webhook,
    subject: &Subject,
) -> Admission {
    let name = &webhook.name;
    let has_acted = reply.denial.is_some() || reply.mutated.is_some() || !reply.warnings.is_empty();
    if webhook.is_monitoring {
        reply.mutated = None;
        for step in reply.steps.iter_mut().filter(|step| step.effect == Effect::Changed) {
            step.effect = Effect::Monitored;
        }
        if let Some(message) = reply.denial.take().and_then(|denial| denial.message) {
            let (policy, cause) = message.split_once(": ").unwrap_or((name, &message));
            reply.steps.push(Step::new(policy, Effect::Monitored, format!("denied it: {cause}")));
        }
    } else if webhook.may_not_mutate && reply.mutated.is_some() {
        let message = format!("{name}: it would change the object, but lacks `mutating: true`");
        reply = Admission::denied(message, None);
    }
    for condition in &webhook.conditions {
        if has_acted && !condition.is_understood(&subject.request) {
            reply.warnings.push(format!(
                "matchCondition {} of {name} was not evaluated; this result holds only if it is true",
                condition.name
            ));
        }
    }
    reply
}
