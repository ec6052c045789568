//! Builds [`Node`]s from the parser's events.

use std::{borrow::Cow, collections::BTreeMap};

use granit_parser::{Event, Parser, ScalarStyle, StrInput, Tag};

use super::{Content, MAX_DEPTH, Node, YamlError, scalar};
use crate::names::printable;

/// How many bytes aliases may add to any text.
const ALIAS_ALLOWANCE: usize = 256 * 1024;
/// They may also add this many times the length of a file.
const ALIAS_FACTOR: usize = 16;
/// What a value counts for besides its text, in bytes.
const NODE_SIZE: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub enum RepeatedKeys {
    Refuse,
    /// As `kubectl` does.
    LastWins,
}

/// The documents of a YAML or JSON text that are not empty. It ends at the first error.
pub struct Documents<'a> {
    parser: Option<Parser<'a, StrInput<'a>>>,
    repeated_keys: RepeatedKeys,
    anchors: BTreeMap<usize, (Node<'a>, Extent)>,
    alias_budget: usize,
    lines_above: usize,
    /// Where the last event began.
    line: usize,
    column: usize,
}

/// The size and height of a value with its aliases written out.
#[derive(Clone, Copy)]
struct Extent {
    size: usize,
    height: usize,
}

impl<'a> Iterator for Documents<'a> {
    type Item = Result<Node<'a>, YamlError>;

    fn next(&mut self) -> Option<Self::Item> {
        let document = self.document();
        if document.is_err() {
            self.parser = None;
        }
        document.transpose()
    }
}

impl<'a> Documents<'a> {
    pub(super) fn new(text: &'a str, repeated_keys: RepeatedKeys) -> Self {
        Self {
            parser: Some(Parser::new_from_str(text)),
            repeated_keys,
            anchors: BTreeMap::new(),
            alias_budget: ALIAS_ALLOWANCE,
            lines_above: 0,
            line: 1,
            column: 0,
        }
    }

    /// A file, or the part of one below `lines_above` lines, as `kubectl` reads it.
    pub fn in_file(text: &'a str, lines_above: usize) -> Self {
        let alias_budget = text.len().saturating_mul(ALIAS_FACTOR).saturating_add(ALIAS_ALLOWANCE);
        Self { lines_above, alias_budget, ..Self::new(text, RepeatedKeys::LastWins) }
    }

    fn document(&mut self) -> Result<Option<Node<'a>>, YamlError> {
        while let Some(event) = self.event()? {
            if matches!(event, Event::DocumentStart { .. }) {
                self.anchors.clear();
                if let Some((root, _)) = self.node(0)?.filter(|(root, _)| !root.is_null()) {
                    return Ok(Some(root));
                }
            }
        }
        Ok(None)
    }

    fn event(&mut self) -> Result<Option<Event<'a>>, YamlError> {
        match self.parser.as_mut().and_then(Iterator::next) {
            Some(Ok((event, span))) => {
                self.line = self.lines_above + span.start.line();
                self.column = span.start.col();
                Ok(Some(event))
            }
            Some(Err(error)) => {
                self.line = self.lines_above + error.marker().line();
                Err(self.error(error.info()))
            }
            None => Ok(None),
        }
    }

    /// The next value, or `None` at the end of the enclosing list or map.
    fn node(&mut self, depth: usize) -> Result<Option<(Node<'a>, Extent)>, YamlError> {
        let event = self.event()?;
        let line = self.line;
        let mut extent = Extent { size: NODE_SIZE, height: 0 };
        let (content, anchor) = match event {
            Some(Event::Alias { anchor_id, .. }) => return self.alias(anchor_id, depth).map(Some),
            Some(Event::Scalar { value, style, anchor_id, tag, .. }) => {
                extent.size += value.len();
                (self.scalar(value, style, tag.as_deref())?, anchor_id)
            }
            Some(Event::SequenceStart { anchor_id, .. }) => {
                (Content::List(self.children(depth, &mut extent)?.into()), anchor_id)
            }
            Some(Event::MappingStart { anchor_id, .. }) => {
                let children = self.children(depth, &mut extent)?;
                (self.mapping(children)?, anchor_id)
            }
            _ => return Ok(None),
        };
        let node = Node { line, content };
        if anchor != 0 {
            self.anchors.insert(anchor, (node.clone(), extent));
        }
        Ok(Some((node, extent)))
    }

    fn children(&mut self, depth: usize, extent: &mut Extent) -> Result<Vec<Node<'a>>, YamlError> {
        self.check_depth(depth + 1)?;
        extent.height = 1;
        let mut children = Vec::new();
        while let Some((child, Extent { size, height })) = self.node(depth + 1)? {
            extent.size = extent.size.saturating_add(size);
            extent.height = extent.height.max(height + 1);
            children.push(child);
        }
        Ok(children)
    }

    fn alias(&mut self, anchor: usize, depth: usize) -> Result<(Node<'a>, Extent), YamlError> {
        let found = self.anchors.get(&anchor).cloned();
        let (node, extent) =
            found.ok_or_else(|| self.error("an alias is inside its own anchor"))?;
        self.check_depth(depth + extent.height)?;
        let left = self.alias_budget.checked_sub(extent.size);
        self.alias_budget = left.ok_or_else(|| self.error("its aliases expand too far"))?;
        Ok((node, extent))
    }

    fn scalar(
        &self,
        text: Cow<'a, str>,
        style: ScalarStyle,
        tag: Option<&Tag>,
    ) -> Result<Content<'a>, YamlError> {
        let text = scalar::unindented(text, style, self.column).ok_or_else(|| {
            self.error(
                "a line ends in U+0085, U+2028 or U+2029; write it as an escape in double quotes",
            )
        })?;
        Ok(match tag.map(Tag::core_suffix) {
            None if matches!(style, ScalarStyle::Plain { .. }) => Content::Bare(text),
            Some(Some("null" | "bool" | "int" | "float")) => Content::Bare(text),
            _ if tag.is_some_and(|tag| tag.suffix() == "binary") => {
                return Err(self.error("!!binary is not supported; write a string"));
            }
            _ => Content::Text(text),
        })
    }

    /// Pairs keys with values. As in `kubectl`, a merge key overrides the keys above it.
    fn mapping(&self, children: Vec<Node<'a>>) -> Result<Content<'a>, YamlError> {
        let mut members: Vec<(Cow<str>, Node)> = Vec::with_capacity(children.len() / 2);
        // Where each key is, and whether this map spells it out.
        let mut places = BTreeMap::<Cow<str>, (usize, bool)>::new();
        let mut insert = |key: Cow<'a, str>, value, is_own| {
            let (index, was_own) = places.entry(key.clone()).or_insert((members.len(), false));
            match members.get_mut(*index) {
                Some(member) => member.1 = value,
                None => members.push((key, value)),
            }
            std::mem::replace(was_own, *was_own || is_own) && is_own
        };
        let (mut children, mut has_merged) = (children.into_iter(), false);
        while let (Some(key), Some(value)) = (children.next(), children.next()) {
            match &key.content {
                Content::Bare(name) if name == "<<" => {
                    if std::mem::replace(&mut has_merged, true)
                        && self.repeated_keys == RepeatedKeys::Refuse
                    {
                        return Err(key.error("key `<<` is repeated"));
                    }
                    for source in value.items().unwrap_or(std::slice::from_ref(&value)).iter().rev()
                    {
                        let merged =
                            source.members().ok_or_else(|| key.error("`<<` needs maps"))?;
                        for (name, value) in merged {
                            insert(name.clone(), value.clone(), false);
                        }
                    }
                }
                Content::Bare(name) | Content::Text(name) => {
                    if insert(name.clone(), value, true)
                        && self.repeated_keys == RepeatedKeys::Refuse
                    {
                        return Err(key.error(format!("key `{}` is repeated", printable(name))));
                    }
                }
                _ => {
                    return Err(
                        key.error("a key must be a string; is this an unrendered template?")
                    );
                }
            }
        }
        Ok(Content::Map(members.into()))
    }

    fn check_depth(&self, depth: usize) -> Result<(), YamlError> {
        match depth {
            ..=MAX_DEPTH => Ok(()),
            _ => Err(self.error(format!("nested past {MAX_DEPTH} levels"))),
        }
    }

    fn error(&self, cause: impl Into<String>) -> YamlError {
        let (line, cause) = (self.line, cause.into());
        YamlError { line, cause }
    }
}
