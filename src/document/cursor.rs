//! Reads and edits by key path, with errors that name the field and never its value.

use std::{borrow::Cow, cell::Cell, collections::BTreeMap, fmt::Write};

use super::{Json, Plan, json::Raw};

/// Labels, annotations or a node selector.
pub type StringMap<'a> = BTreeMap<Cow<'a, str>, Cow<'a, str>>;

type Members<'a> = Vec<(Cow<'a, str>, Json<'a>)>;
type Result<T> = std::result::Result<T, FieldError>;

const OBJECT: &str = "an object";
const LIST: &str = "a list";
const STRING: &str = "a string";

/// A field is missing or has the wrong type.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{path} must be {expected}")]
pub struct FieldError {
    path: String,
    expected: &'static str,
}

/// A place in a [`Document`](super::Document). Each method takes the keys that lead from here
/// to a field. A field that is `null`, or lies below one, reads as missing.
pub struct Cursor<'c, 'a> {
    node: &'c mut Json<'a>,
    path: Path<'c>,
    edits: &'c Cell<usize>,
}

impl<'c, 'a> Cursor<'c, 'a> {
    pub(super) fn new(node: &'c mut Json<'a>, edits: &'c Cell<usize>) -> Self {
        let path = Path::default();
        Self { node, path, edits }
    }

    /// The object at `keys`, which must be there.
    pub fn object<'n>(&'n mut self, keys: &'n [&str]) -> Result<Cursor<'n, 'a>> {
        let (path, edits) = (self.path.join(keys), self.edits);
        match find(self.node, &self.path, keys)? {
            Some(node) if node.is_object() => Ok(Cursor { node, path, edits }),
            _ => Err(path.must_be(OBJECT)),
        }
    }

    /// The items of the list at `keys`. A missing list has none.
    pub fn items<'n>(
        &'n mut self,
        keys: &'n [&str],
    ) -> Result<impl Iterator<Item = Cursor<'n, 'a>> + use<'n, 'c, 'a>> {
        let (path, edits) = (self.path.join(keys), self.edits);
        let items = match find(self.node, &self.path, keys)? {
            Some(node) => list(node).ok_or_else(|| path.must_be(LIST))?.as_mut_slice(),
            None => &mut [],
        };
        Ok(items.iter_mut().enumerate().map(move |(index, node)| {
            let index = Some(index);
            let path = Path { index, ..path };
            Cursor { node, path, edits }
        }))
    }

    /// The value at `keys`, of any type.
    pub fn value(&mut self, keys: &[&str]) -> Result<Option<&Json<'a>>> {
        Ok(find(self.node, &self.path, keys)?.map(|node| &*node))
    }

    /// The string at `keys`. A value of another type is an error.
    pub fn string(&mut self, keys: &[&str]) -> Result<Option<Cow<'a, str>>> {
        match self.value(keys)?.map(Json::as_str) {
            Some(None) => Err(self.must_be(keys, STRING)),
            text => Ok(text.flatten()),
        }
    }

    /// The string at `keys`, which must be there.
    pub fn required_string(&mut self, keys: &[&str]) -> Result<Cow<'a, str>> {
        self.string(keys)?.ok_or_else(|| self.must_be(keys, STRING))
    }

    /// The string at `keys`, if that is what is there. Opt-ins are read this way: an object too
    /// malformed to have opted in is not ours to deny.
    pub fn peek(&mut self, keys: &[&str]) -> Option<Cow<'a, str>> {
        self.value(keys).ok()??.as_str()
    }

    /// The list of strings at `keys`. A missing list has none.
    pub fn strings(&mut self, keys: &[&str]) -> Result<Vec<Cow<'a, str>>> {
        let items = self.items(keys)?;
        items.map(|mut item| item.required_string(&[])).collect()
    }

    /// The members of the object at `keys`. A missing object has none.
    pub fn members(&mut self, keys: &[&str]) -> Result<&[(Cow<'a, str>, Json<'a>)]> {
        match find(self.node, &self.path, keys)?.map(object) {
            Some(Some(members)) => Ok(members),
            Some(None) => Err(self.path.join(keys).must_be(OBJECT)),
            None => Ok(&[]),
        }
    }

    /// The map of strings at `keys`. As in the API server, a `null` in it is an empty string.
    pub fn string_map(&mut self, keys: &[&str]) -> Result<StringMap<'a>> {
        let mut map = StringMap::new();
        for (key, value) in self.members(keys)? {
            let Some(text) = value.as_str().or(value.is_null().then_some("".into())) else {
                let key = key.clone();
                return Err(self.path.join(keys).join(&[&key]).must_be(STRING));
            };
            map.insert(key.clone(), text);
        }
        Ok(map)
    }

    /// Writes `value` at `keys`, and creates the objects on the way that are missing.
    pub fn set(&mut self, keys: &[&str], value: impl Into<Json<'a>>) -> Result<()> {
        let value = value.into();
        let (slot, is_new) = find_or_create(self.node, &self.path, keys)?;
        if is_new || *slot != value {
            *slot = value;
            self.count_edit();
        }
        Ok(())
    }

    /// Takes the field at `keys` out. A `null` stays, since it already means "missing".
    pub fn remove(&mut self, keys: &[&str]) -> Result<Option<Json<'a>>> {
        let removed = find(self.node, &self.path, keys)?.map(std::mem::take);
        if let (Some(_), Some((key, parents))) = (&removed, keys.split_last()) {
            if let Some(members) = find(self.node, &self.path, parents)?.and_then(object) {
                members.retain(|(name, _)| name != key);
            }
            self.count_edit();
        }
        Ok(removed)
    }

    /// Writes `value` at `keys`, or with `None` takes the field out.
    pub fn set_or_remove(&mut self, keys: &[&str], value: Option<Json<'a>>) -> Result<()> {
        match value {
            Some(value) => self.set(keys, value),
            None => self.remove(keys).map(drop),
        }
    }

    /// Appends to the list at `keys`, and creates it if it is missing.
    pub fn push(&mut self, keys: &[&str], item: Json<'a>) -> Result<()> {
        match find(self.node, &self.path, keys)?.map(list) {
            Some(Some(items)) => items.push(item),
            Some(None) => return Err(self.must_be(keys, LIST)),
            None => return self.set(keys, Json::array([item])),
        }
        self.count_edit();
        Ok(())
    }

    /// Drops the items of the list at `keys` for which `keep` is false.
    pub fn retain(
        &mut self,
        keys: &[&str],
        keep: impl FnMut(Cursor<'_, 'a>) -> Result<bool>,
    ) -> Result<()> {
        let kept = self.items(keys)?.map(keep).collect::<Result<Vec<_>>>()?;
        if kept.contains(&false) {
            if let Some(items) = find(self.node, &self.path, keys)?.and_then(list) {
                let mut kept = kept.into_iter();
                items.retain(|_| kept.next().unwrap_or(true));
            }
            self.count_edit();
        }
        Ok(())
    }

    /// The error for a field at `keys` that is not what it should be.
    pub fn must_be(&self, keys: &[&str], expected: &'static str) -> FieldError {
        self.path.join(keys).must_be(expected)
    }

    fn count_edit(&self) {
        self.edits.set(self.edits.get() + 1);
    }
}

fn find<'n, 'a>(
    mut node: &'n mut Json<'a>,
    path: &Path,
    keys: &[&str],
) -> Result<Option<&'n mut Json<'a>>> {
    for (depth, key) in keys.iter().enumerate() {
        if node.is_null() {
            return Ok(None);
        }
        let members = object(node).ok_or_else(|| path.join(&keys[..depth]).must_be(OBJECT))?;
        match members.iter_mut().rfind(|(name, _)| name == key) {
            Some((_, value)) => node = value,
            None => return Ok(None),
        }
    }
    Ok((!node.is_null()).then_some(node))
}

/// The field at `keys`, and whether it had to be created.
fn find_or_create<'n, 'a>(
    mut node: &'n mut Json<'a>,
    path: &Path,
    keys: &[&str],
) -> Result<(&'n mut Json<'a>, bool)> {
    let mut is_new = false;
    for (depth, key) in keys.iter().enumerate() {
        if node.is_null() {
            *node = Json::Object(Vec::new());
        }
        let members = object(node).ok_or_else(|| path.join(&keys[..depth]).must_be(OBJECT))?;
        let index = members.iter().rposition(|(name, _)| name == key);
        is_new = index.is_none();
        let index = index.unwrap_or_else(|| {
            members.push((String::from(*key).into(), Json::NULL));
            members.len() - 1
        });
        node = &mut members[index].1;
    }
    Ok((node, is_new))
}

fn object<'n, 'a>(node: &'n mut Json<'a>) -> Option<&'n mut Members<'a>> {
    match open(node, '{')? {
        Json::Object(members) => Some(members),
        _ => None,
    }
}

fn list<'n, 'a>(node: &'n mut Json<'a>) -> Option<&'n mut Vec<Json<'a>>> {
    match open(node, '[')? {
        Json::Array(items) => Some(items),
        _ => None,
    }
}

fn open<'n, 'a>(node: &'n mut Json<'a>, bracket: char) -> Option<&'n mut Json<'a>> {
    if let Json::Raw(Raw(text)) = *node
        && text.starts_with(bracket)
    {
        *node = Json::parse(text, Plan::Open(&[])).ok()?;
    }
    Some(node)
}

/// The way to a cursor, as a chain on the stack. It becomes text only in an error.
#[derive(Clone, Copy, Default)]
struct Path<'p> {
    parent: Option<&'p Path<'p>>,
    keys: &'p [&'p str],
    index: Option<usize>,
}

impl<'p> Path<'p> {
    fn join(&'p self, keys: &'p [&'p str]) -> Self {
        let (parent, index) = (Some(self), None);
        Self { parent, keys, index }
    }

    #[cold]
    fn must_be(&self, expected: &'static str) -> FieldError {
        let path = match self.text().strip_prefix('.') {
            Some(path) => path.to_owned(),
            None => "the top level".to_owned(),
        };
        FieldError { path, expected }
    }

    fn text(&self) -> String {
        let mut text = self.parent.map(Self::text).unwrap_or_default();
        // Writing to a `String` cannot fail.
        for key in self.keys {
            let _ = write!(text, ".{}", crate::names::printable(key));
        }
        if let Some(index) = self.index {
            let _ = write!(text, "[{index}]");
        }
        text
    }
}
