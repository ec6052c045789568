//! The parts of an [AdmissionRequest] that policies read.
//!
//! [AdmissionRequest]: https://kubernetes.io/docs/reference/config-api/apiserver-admission.v1/

use std::borrow::Cow;

use super::Denial;
use crate::{
    document::{Cursor, Document, FieldError, Json, Plan},
    pod::{MIRROR, annotation},
};

/// What a request does to its object.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operation {
    /// A CREATE of the object itself.
    Create,
    /// An UPDATE of the object itself.
    Update,
    /// A DELETE or CONNECT, or any operation on a subresource.
    Other,
}

/// One admission request. It borrows the text that it was read from.
#[derive(Debug)]
pub struct Request<'a> {
    /// Differs for each request.
    pub uid: Cow<'a, str>,
    /// The object's API group, which is empty for a Pod.
    pub group: Cow<'a, str>,
    /// The object's kind.
    pub kind: Cow<'a, str>,
    /// What is done to the object.
    pub operation: Operation,
    /// Whether a kubelet sent it.
    is_from_node: bool,
    is_dry_run: bool,
    namespace: Cow<'a, str>,
    /// The object as it would be stored. Policies edit it.
    pub object: Document<'a>,
    /// For an update, the object as it is stored now. Otherwise `null`.
    pub old_object: Document<'a>,
}

const LEVEL: Plan = Plan::Open(&[]);

impl<'a> Request<'a> {
    /// The levels that most requests need, so that their text is read once.
    pub const PLAN: Plan = Plan::Open(&[
        ("kind", LEVEL),
        (
            "object",
            Plan::Open(&[
                ("metadata", Plan::Open(&[("annotations", LEVEL)])),
                ("spec", Plan::Open(&[("containers", LEVEL)])),
            ]),
        ),
    ]);

    /// Takes the request out of a document whose `request` member is an AdmissionRequest.
    pub fn take(review: &mut Cursor<'_, 'a>) -> Result<Self, FieldError> {
        let mut request = review.object(&["request"])?;
        let subresource = request.string(&["subResource"])?.unwrap_or_default();
        let operation = match (&*request.required_string(&["operation"])?, &*subresource) {
            ("CREATE", "") => Operation::Create,
            ("UPDATE", "") => Operation::Update,
            _ => Operation::Other,
        };
        Ok(Self {
            uid: request.string(&["uid"])?.unwrap_or_default(),
            group: request.string(&["kind", "group"])?.unwrap_or_default(),
            kind: request.required_string(&["kind", "kind"])?,
            operation,
            is_dry_run: request.value(&["dryRun"])?.and_then(Json::as_bool) == Some(true),
            is_from_node: request
                .peek(&["userInfo", "username"])
                .is_some_and(|user| user.starts_with("system:node:")),
            namespace: request.string(&["namespace"])?.unwrap_or_default(),
            object: Document::new(request.remove(&["object"])?.unwrap_or_default()),
            old_object: Document::new(request.remove(&["oldObject"])?.unwrap_or_default()),
        })
    }

    /// Whether the object is of this kind.
    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.group == group && self.kind == kind
    }

    /// Whether it creates a Pod that policies may change. They leave a mirror Pod alone, since
    /// its kubelet runs the file on disk whatever the API server holds.
    pub fn creates_pod(&mut self) -> bool {
        let is_mirror =
            self.is_from_node && self.object.cursor().peek(&annotation(MIRROR)).is_some();
        self.operation == Operation::Create && self.is("", "Pod") && !is_mirror
    }

    /// Whether it is a [`probe`](super::probe).
    pub fn is_probe(&mut self) -> bool {
        self.is_dry_run
            && self.object.cursor().peek(&annotation(super::probe::ANNOTATION)).is_some()
    }

    /// The request's namespace. The object's own may be missing.
    pub fn namespace(&self) -> Result<Cow<'a, str>, Denial> {
        match &*self.namespace {
            "" => Err(Denial::Request("request.namespace is missing".to_owned())),
            _ => Ok(self.namespace.clone()),
        }
    }
}
