//! The watched objects of one kind, by name and by workload.

use std::{
    cell::RefCell,
    collections::{BTreeSet, HashMap},
    rc::Rc,
};

use kube::api::ApiResource;

use crate::model::{Name, Node, Pod, State, Workload, WorkloadKey};

pub trait Cached {
    /// The workload under which [`Cache::of`] finds this object.
    fn workload(&self) -> Option<&WorkloadKey> {
        None
    }
}

impl Cached for Node {}
impl Cached for Workload {}

impl Cached for Pod {
    fn workload(&self) -> Option<&WorkloadKey> {
        self.owner.as_ref().map(|(key, _)| key)
    }
}

impl Cached for State {
    fn workload(&self) -> Option<&WorkloadKey> {
        Some(&self.target)
    }
}

/// No borrow outlives a method here, so the `RefCell` cannot panic.
pub struct Cache<T>(RefCell<Content<T>>);

struct Content<T> {
    /// Set once a whole list has been read.
    resource: Option<ApiResource>,
    /// The API server has refused the kind since the last list.
    is_refused: bool,
    objects: HashMap<Name, Rc<T>>,
    by_workload: HashMap<WorkloadKey, BTreeSet<String>>,
}

impl<T> Default for Cache<T> {
    fn default() -> Self {
        Self(RefCell::new(Content {
            resource: None,
            is_refused: false,
            objects: HashMap::new(),
            by_workload: HashMap::new(),
        }))
    }
}

impl<T: Cached> Cache<T> {
    /// Where the objects are served. `None` until the cache has synced.
    pub fn synced(&self) -> Option<ApiResource> {
        self.0.borrow().resource.clone()
    }

    pub fn is_refused(&self) -> bool {
        self.0.borrow().is_refused
    }

    /// Says whether this is news.
    pub fn mark_refused(&self) -> bool {
        !std::mem::replace(&mut self.0.borrow_mut().is_refused, true)
    }

    pub fn get(&self, name: &Name) -> Option<Rc<T>> {
        self.0.borrow().objects.get(name).cloned()
    }

    pub fn all(&self) -> Vec<(Name, Rc<T>)> {
        self.0.borrow().objects.iter().map(|(name, it)| (name.clone(), Rc::clone(it))).collect()
    }

    pub fn names_of(&self, workload: &WorkloadKey) -> BTreeSet<String> {
        self.0.borrow().by_workload.get(workload).cloned().unwrap_or_default()
    }

    pub fn of(&self, workload: &WorkloadKey) -> Vec<Rc<T>> {
        self.names_of(workload)
            .iter()
            .filter_map(|name| self.get(&workload.name.sibling(name)))
            .collect()
    }

    /// Stores or removes an object, and returns the one that was there.
    pub fn put(&self, name: &Name, object: Option<Rc<T>>) -> Option<Rc<T>> {
        let Content { objects, by_workload, .. } = &mut *self.0.borrow_mut();
        let old = objects.remove(name);
        if let Some(workload) = old.as_deref().and_then(T::workload)
            && let Some(names) = by_workload.get_mut(workload)
        {
            names.remove(&name.name);
            if names.is_empty() {
                by_workload.remove(workload);
            }
        }
        if let Some(object) = object {
            if let Some(workload) = object.workload() {
                by_workload.entry(workload.clone()).or_default().insert(name.name.clone());
            }
            objects.insert(name.clone(), object);
        }
        old
    }

    /// Swaps in a whole list.
    pub fn replace(&self, listed: Self, resource: Option<ApiResource>) {
        self.0.replace(Content { resource, ..listed.0.into_inner() });
    }
}
