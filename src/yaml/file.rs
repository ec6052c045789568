//! Cuts a file into documents, as `kubectl` does before it parses any of them.

use super::{
    Yaml, YamlError,
    compose::{Composer, Rules, TakeItem},
    json::{self, JsonParser},
    libyaml,
};

/// Files that were joined together each bring their own.
const BOM: char = '\u{feff}';

/// The documents of a YAML or JSON file that are not empty. After a document that cannot be read,
/// it goes on with the next.
pub struct Documents<'a> {
    rest: &'a str,
    lines_above: usize,
    /// JSON values may stand in a row at the top of a file, as `jq` prints them.
    may_be_json: bool,
    rules: Rules,
    /// What is wrong between the last document and the next.
    pending: Option<YamlError>,
}

impl<'a> Iterator for Documents<'a> {
    type Item = Result<Yaml<'a>, YamlError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_without_items(&mut |_| false)
    }
}

impl<'a> Documents<'a> {
    /// Those of a whole file.
    pub fn in_file(text: &'a str) -> Self {
        let (may_be_json, rules) =
            (text.trim_start().starts_with('{'), Rules::for_file(text.len()));
        Self { rest: text, lines_above: 0, may_be_json, rules, pending: None }
    }

    /// The next document, less those of its `items` for which `take_item` is true. Each item is
    /// offered as soon as it is read, so a large `List` is never held whole.
    pub fn next_without_items(
        &mut self,
        take_item: &mut dyn FnMut(&Yaml) -> bool,
    ) -> Option<Result<Yaml<'a>, YamlError>> {
        while self.pending.is_none() && !self.rest.is_empty() {
            match self.document(take_item) {
                Ok(Some(document)) if !document.is_null() => return Some(Ok(document)),
                Ok(_) => {}
                Err(error) => return Some(Err(error)),
            }
        }
        self.pending.take().map(Err)
    }

    fn document(&mut self, take_item: TakeItem) -> Result<Option<Yaml<'a>>, YamlError> {
        let lines_above = self.lines_above;
        if self.may_be_json
            && let Some(length) = json::length(self.rest)
        {
            let mut parser = JsonParser::new(self.take(length), lines_above);
            return Composer::new(&mut parser, &mut self.rules, take_item).document();
        }
        self.may_be_json = false;
        let text = self.take_until_separator();
        // Without the `---` above it, the parser would refuse the end of an empty document.
        if text.lines().map(str::trim).all(|it| matches!(it, "" | "...") || it.starts_with('#')) {
            return Ok(None);
        }
        let (document, rest) = libyaml::read(text, lines_above, &mut self.rules, take_item)?;
        let ignored = rest.map(|YamlError { line, .. }| YamlError {
            line,
            cause: "the document has ended, so kubectl would drop what follows; mend the \
                    indentation, or put `---` before it"
                .to_owned(),
        });
        self.pending = ignored.or(self.pending.take());
        Ok(Some(document))
    }

    /// The text above the next line that starts with `---`, even if that is inside quotes.
    fn take_until_separator(&mut self) -> &'a str {
        let mut length = 0;
        for line in self.rest.split_inclusive('\n') {
            if let Some(after) = line.trim_start_matches(BOM).strip_prefix("---") {
                let text = self.take(length);
                if !matches!(after.trim_start().chars().next(), None | Some('#')) {
                    let cause = "only a comment may follow `---` on its line".to_owned();
                    self.pending = Some(YamlError { line: self.lines_above + 1, cause });
                }
                self.take(line.len());
                return text;
            }
            length += line.len();
        }
        self.take(length)
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.lines_above += line_breaks(taken.as_bytes());
        self.rest = rest;
        taken
    }
}

/// How many lines end in `text`.
pub fn line_breaks(text: &[u8]) -> usize {
    text.iter().filter(|byte| **byte == b'\n').count()
}
