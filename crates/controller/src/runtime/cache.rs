//! The watched objects of one kind, by name and by group.
//!
//! kube's `reflector` has no second index, and does not give the version that a change replaces.
//! Without the first each task would scan every Pod, and without the second each change would
//! be a task.

use std::{
    cell::RefCell,
    collections::{BTreeSet, HashMap},
    hash::Hash,
    rc::Rc,
};

use kube::api::ApiResource;

use super::ObjectKey;

pub trait Cached {
    type Group: Clone + Eq + Hash;

    /// The group under which [`Cache::of`] finds this object.
    fn group(&self) -> Option<&Self::Group> {
        None
    }
}

/// How far the watch of a kind has come.
#[derive(Clone, Default, PartialEq)]
pub enum Progress {
    #[default]
    Starting,
    /// The API server does not serve the kind, or does not let us list it.
    Refused,
    /// A whole list has been read from here.
    Synced(ApiResource),
}

/// No borrow outlives a method here, so the `RefCell` cannot panic.
pub struct Cache<T: Cached>(RefCell<Content<T>>);

struct Content<T: Cached> {
    progress: Progress,
    objects: HashMap<ObjectKey, Rc<T>>,
    groups: HashMap<T::Group, BTreeSet<ObjectKey>>,
}

impl<T: Cached> Default for Cache<T> {
    fn default() -> Self {
        let (progress, objects, groups) = Default::default();
        Self(RefCell::new(Content { progress, objects, groups }))
    }
}

impl<T: Cached> Cache<T> {
    /// Where the objects are served. `None` until the cache has synced.
    pub fn synced(&self) -> Option<ApiResource> {
        match &self.0.borrow().progress {
            Progress::Synced(resource) => Some(resource.clone()),
            _ => None,
        }
    }

    pub fn is_refused(&self) -> bool {
        self.0.borrow().progress == Progress::Refused
    }

    pub fn get(&self, key: &ObjectKey) -> Option<Rc<T>> {
        self.0.borrow().objects.get(key).cloned()
    }

    pub fn all(&self) -> Vec<(ObjectKey, Rc<T>)> {
        self.0.borrow().objects.iter().map(|(key, it)| (key.clone(), Rc::clone(it))).collect()
    }

    /// In the order of their names.
    pub fn of(&self, group: &T::Group) -> Vec<(ObjectKey, Rc<T>)> {
        let Content { objects, groups, .. } = &*self.0.borrow();
        let keys = groups.get(group).into_iter().flatten();
        keys.filter_map(|key| Some((key.clone(), Rc::clone(objects.get(key)?)))).collect()
    }

    /// Says whether this is news.
    pub(super) fn advance(&self, progress: Progress) -> bool {
        std::mem::replace(&mut self.0.borrow_mut().progress, progress.clone()) != progress
    }

    /// Stores or removes an object, and returns the one that was there.
    pub(super) fn put(&self, key: &ObjectKey, object: Option<Rc<T>>) -> Option<Rc<T>> {
        let Content { objects, groups, .. } = &mut *self.0.borrow_mut();
        let old = objects.remove(key);
        if let Some(group) = old.as_deref().and_then(T::group)
            && let Some(keys) = groups.get_mut(group)
        {
            keys.remove(key);
            if keys.is_empty() {
                groups.remove(group);
            }
        }
        if let Some(object) = object {
            if let Some(group) = object.group() {
                groups.entry(group.clone()).or_default().insert(key.clone());
            }
            objects.insert(key.clone(), object);
        }
        old
    }
}
