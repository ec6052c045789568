//! Builds a [`Yaml`] from a parser's events.

use std::{
    borrow::Cow,
    collections::{BTreeMap, BTreeSet},
};

use super::{Content, MAX_DEPTH, Yaml, YamlError, scalar};
use crate::names::printable;

/// How many bytes aliases may add to any text.
const ALIAS_ALLOWANCE: usize = 256 * 1024;
/// They may also add this many times the length of a file.
const ALIAS_FACTOR: usize = 16;
/// What a value counts for besides its text, in bytes.
const VALUE_SIZE: usize = 16;

/// What to make of a key that one map has twice.
#[derive(Clone, Copy, PartialEq)]
pub enum RepeatedKeys {
    /// It is an error. In this strict reading a bare key also keeps its spelling.
    Refuse,
    /// As `kubectl` does.
    LastWins,
}

#[derive(Clone, Copy)]
pub(super) struct Rules {
    pub repeated_keys: RepeatedKeys,
    pub alias_budget: usize,
}

impl Rules {
    pub fn for_annotation(repeated_keys: RepeatedKeys) -> Self {
        Self { repeated_keys, alias_budget: ALIAS_ALLOWANCE }
    }

    pub fn for_file(length: usize) -> Self {
        let alias_budget = length.saturating_mul(ALIAS_FACTOR).saturating_add(ALIAS_ALLOWANCE);
        Self { repeated_keys: RepeatedKeys::LastWins, alias_budget }
    }
}

pub(super) enum Event<'a> {
    Scalar(Content<'a>),
    Alias(String),
    List,
    Map,
    /// Of a list, a map or the text.
    End,
}

pub(super) trait Parser<'a> {
    /// The next event, its line and its anchor.
    fn event(&mut self) -> Result<(Event<'a>, usize, Option<String>), YamlError>;
}

/// Is shown each of a document's `items`, and says whether it has dealt with that item.
pub(super) type TakeItem<'t> = &'t mut dyn FnMut(&Yaml) -> bool;

pub(super) struct Composer<'c, 'a> {
    parser: &'c mut dyn Parser<'a>,
    rules: &'c mut Rules,
    take_item: TakeItem<'c>,
    anchors: BTreeMap<String, (Yaml<'a>, Extent)>,
}

/// The size and height of a value with its aliases written out.
#[derive(Clone, Copy)]
struct Extent {
    size: usize,
    height: usize,
}

impl<'c, 'a> Composer<'c, 'a> {
    pub fn new(
        parser: &'c mut dyn Parser<'a>,
        rules: &'c mut Rules,
        take_item: TakeItem<'c>,
    ) -> Self {
        Self { parser, rules, take_item, anchors: BTreeMap::new() }
    }

    /// The next document, or `None` at the end of the text.
    pub fn document(&mut self) -> Result<Option<Yaml<'a>>, YamlError> {
        self.anchors.clear();
        Ok(self.value(0, false)?.map(|(root, _)| root))
    }

    /// The next value, or `None` at the end of the enclosing list or map.
    fn value(
        &mut self,
        depth: usize,
        is_items: bool,
    ) -> Result<Option<(Yaml<'a>, Extent)>, YamlError> {
        let (event, line, anchor) = self.parser.event()?;
        let mut extent = Extent { size: VALUE_SIZE, height: 0 };
        let content = match event {
            Event::End => return Ok(None),
            Event::Alias(name) => {
                let found = self.alias(&name, depth);
                return found.map(Some).map_err(|cause| YamlError { line, cause });
            }
            Event::Scalar(content) => {
                if let Content::Bare(text) | Content::Text(text) = &content {
                    extent.size += text.len();
                }
                content
            }
            Event::List | Event::Map => {
                check_depth(depth + 1).map_err(|cause| YamlError { line, cause })?;
                extent.height = 1;
                let (is_map, mut children) = (matches!(event, Event::Map), Vec::<Yaml>::new());
                let is_at_items = |before: &[Yaml]| {
                    let key = before.last().filter(|_| depth == 0 && before.len() % 2 == 1);
                    is_map && key.and_then(Yaml::as_str) == Some("items")
                };
                while let Some((child, Extent { size, height })) =
                    self.value(depth + 1, is_at_items(&children))?
                {
                    extent.size = extent.size.saturating_add(size);
                    extent.height = extent.height.max(height + 1);
                    if !(is_items && !is_map && (self.take_item)(&child)) {
                        children.push(child);
                    }
                }
                if is_map { self.map(children)? } else { Content::List(children.into()) }
            }
        };
        let value = Yaml { line, content };
        if let Some(name) = anchor {
            self.anchors.insert(name, (value.clone(), extent));
        }
        Ok(Some((value, extent)))
    }

    fn alias(&mut self, name: &str, depth: usize) -> Result<(Yaml<'a>, Extent), String> {
        let (value, extent) = self.anchors.get(name).ok_or("an alias has no anchor above it")?;
        check_depth(depth + extent.height)?;
        let left = self.rules.alias_budget.checked_sub(extent.size);
        self.rules.alias_budget = left.ok_or("its aliases expand too far")?;
        Ok((value.clone(), *extent))
    }

    /// Pairs keys with values. As in `kubectl`, a merge key overrides the keys above it.
    fn map(&self, children: Vec<Yaml<'a>>) -> Result<Content<'a>, YamlError> {
        let is_strict = self.rules.repeated_keys == RepeatedKeys::Refuse;
        let mut members: Vec<(Cow<str>, Yaml)> = Vec::with_capacity(children.len() / 2);
        let (mut children, mut seen) = (children.into_iter(), BTreeSet::new());
        while let (Some(Yaml { line, content }), Some(value)) = (children.next(), children.next()) {
            let error = |cause: &str| YamlError { line, cause: cause.to_owned() };
            let (key, is_bare) = match content {
                Content::Bare(key) if !scalar::is_null(&key) => (key, true),
                Content::Text(key) => (key, false),
                _ => return Err(error("a key must be a string; is this an unrendered template?")),
            };
            if is_strict && !seen.insert(key.clone()) {
                return Err(error(&format!("key `{}` is repeated", printable(&key))));
            }
            if is_bare && key == "<<" {
                for source in value.items().unwrap_or(std::slice::from_ref(&value)).iter().rev() {
                    let merged = source.members().ok_or_else(|| error("`<<` needs maps"))?;
                    members.extend_from_slice(merged);
                }
            } else {
                let resolved = if is_bare && !is_strict { scalar::key(&key) } else { None };
                members.push((resolved.map_or(key, Cow::Owned), value));
            }
        }
        keep_last_of_each_key(&mut members);
        Ok(Content::Map(members.into()))
    }
}

fn keep_last_of_each_key(members: &mut Vec<(Cow<str>, Yaml)>) {
    // Most maps are small, and then comparing all keys costs less than a set.
    let is_repeated = |at: usize| members[..at].iter().any(|(key, _)| *key == members[at].0);
    if members.len() > 32 || (1..members.len()).any(is_repeated) {
        let mut seen = BTreeSet::new();
        let mut is_last: Vec<_> =
            members.iter().rev().map(|(key, _)| seen.insert(&**key)).collect();
        members.retain(|_| is_last.pop().unwrap_or(true));
    }
}

fn check_depth(depth: usize) -> Result<(), String> {
    match depth {
        ..=MAX_DEPTH => Ok(()),
        _ => Err(format!("nested past {MAX_DEPTH} levels")),
    }
}
