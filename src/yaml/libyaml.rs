//! Drives `libyaml-safer`, and keeps from it the few texts that it cannot take.

use std::io::{BufReader, Chain, Read};

use base64::{Engine, prelude::BASE64_STANDARD};
use libyaml_safer::{Encoding, EventData, ScalarStyle};

use super::{
    Content, Yaml, YamlError,
    compose::{Composer, Event, Parser, Rules, TakeItem},
    file::line_breaks,
};

/// The parser widens all that it is given to four bytes a character, so it gets little at a time.
const CHUNK: usize = 1024;

/// The first document of `text`, and an error if anything follows it.
pub(super) fn read(
    text: &str,
    lines_above: usize,
    rules: &mut Rules,
    take_item: TakeItem,
) -> Result<(Yaml<'static>, Option<YamlError>), YamlError> {
    let text = text.trim_start_matches('\u{feff}');
    // Thousands of these take quadratic time, and Kubernetes has no use for one.
    let is_line_start = |at: usize| !text[..at].ends_with(|c| matches!(c, '\t' | ' '..='~'));
    if let Some((at, _)) = text.match_indices("%TAG").find(|(at, _)| is_line_start(*at)) {
        return Err(error_at(text, at, lines_above, "%TAG is not supported"));
    }
    let Some(rehearsal) = without_tags_before_commas(text) else {
        return first_and_rest(text, lines_above, rules, take_item);
    };
    let (_, rest) = first_and_rest(&rehearsal, lines_above, &mut rules.clone(), &mut |_| true)?;
    let mut parser = Libyaml::new(text, lines_above);
    Ok((first(&mut Composer::new(&mut parser, rules, take_item))?, rest))
}

/// The parser panics at a tag that a comma follows, as in `[!a, b]`. In this copy, each `!` that
/// could start such a tag is `@`, which is an error there and only text anywhere else. So if the
/// copy can be read, the text is safe to read.
fn without_tags_before_commas(text: &str) -> Option<String> {
    let (mut copy, mut end) = (None, 0);
    for (at, _) in text.match_indices('!') {
        if at >= end {
            let word = text[at..].split(|c: char| c.is_ascii_whitespace()).next()?;
            end = at + word.len();
            if let Some((tag, _)) = word.rsplit_once(',') {
                let copy = copy.get_or_insert_with(|| text.to_owned());
                copy.replace_range(at..at + tag.len(), &tag.replace('!', "@"));
            }
        }
    }
    copy
}

fn first_and_rest(
    text: &str,
    lines_above: usize,
    rules: &mut Rules,
    take_item: TakeItem,
) -> Result<(Yaml<'static>, Option<YamlError>), YamlError> {
    let mut parser = Libyaml::new(text, lines_above);
    let mut composer = Composer::new(&mut parser, rules, take_item);
    let document = first(&mut composer)?;
    let rest = match next_with_content(&mut composer) {
        Ok(second) => second.map(|it| it.error("expected one document, found a second")),
        Err(error) => Some(error),
    };
    Ok((document, rest))
}

fn first(composer: &mut Composer<'_, 'static>) -> Result<Yaml<'static>, YamlError> {
    Ok(next_with_content(composer)?.unwrap_or(Yaml { line: 1, content: Content::Bare("".into()) }))
}

fn next_with_content<'a>(composer: &mut Composer<'_, 'a>) -> Result<Option<Yaml<'a>>, YamlError> {
    loop {
        match composer.document()? {
            Some(document) if document.is_null() => {}
            other => return Ok(other),
        }
    }
}

struct Libyaml<'t> {
    parser: libyaml_safer::Parser<BufReader<Chain<&'t [u8], &'static [u8]>>>,
    text: &'t str,
    lines_above: usize,
}

impl<'t> Libyaml<'t> {
    fn new(text: &'t str, lines_above: usize) -> Self {
        // `kubectl` ends the last line too. Without that the parser can panic.
        let ending: &[u8] = if text.ends_with('\n') { b"" } else { b"\n" };
        let mut parser = libyaml_safer::Parser::new();
        parser.set_encoding(Encoding::Utf8);
        parser.set_input(BufReader::with_capacity(CHUNK, text.as_bytes().chain(ending)));
        Self { parser, text, lines_above }
    }

    fn error(&self, error: &libyaml_safer::Error) -> YamlError {
        let Some(mark) = error.problem_mark() else {
            let is_refused = |c: char| {
                c.is_control() && !"\t\n\r\u{85}".contains(c) || "\u{fffe}\u{ffff}".contains(c)
            };
            let at = self.text.find(is_refused).unwrap_or_default();
            return error_at(self.text, at, self.lines_above, error.problem());
        };
        let cause = match (error.context(), error.context_mark()) {
            (Some(context), Some(start)) if start.line < mark.line => {
                format!("{} {context} from line {}", error.problem(), self.line(start))
            }
            _ if error.problem().ends_with("any token") => {
                format!("{}, such as a tab or an unquoted @", error.problem())
            }
            _ => error.problem().to_owned(),
        };
        YamlError { line: self.line(mark), cause }
    }

    fn line(&self, mark: libyaml_safer::Mark) -> usize {
        self.lines_above + mark.line as usize + 1
    }
}

impl Parser<'static> for Libyaml<'_> {
    fn event(&mut self) -> Result<(Event<'static>, usize, Option<String>), YamlError> {
        loop {
            let event = self.parser.parse().map_err(|error| self.error(&error))?;
            let line = self.line(event.start_mark);
            let (event, anchor) = match event.data {
                EventData::Scalar { value, style, tag, anchor, .. } => {
                    let cause = || "a !!binary value is not base64".to_owned();
                    let content = scalar(value, style, tag.as_deref());
                    (
                        Event::Scalar(content.ok_or_else(|| YamlError { line, cause: cause() })?),
                        anchor,
                    )
                }
                EventData::Alias { anchor } => (Event::Alias(anchor), None),
                EventData::SequenceStart { anchor, .. } => (Event::List, anchor),
                EventData::MappingStart { anchor, .. } => (Event::Map, anchor),
                EventData::SequenceEnd | EventData::MappingEnd | EventData::StreamEnd => {
                    (Event::End, None)
                }
                _ => continue,
            };
            return Ok((event, line, anchor));
        }
    }
}

fn scalar(text: String, style: ScalarStyle, tag: Option<&str>) -> Option<Content<'static>> {
    Some(match tag.map(|tag| tag.strip_prefix("tag:yaml.org,2002:")) {
        None if style == ScalarStyle::Plain => Content::Bare(text.into()),
        Some(Some("null" | "bool" | "int" | "float")) => Content::Bare(text.into()),
        Some(Some("merge")) if text == "<<" => Content::Bare(text.into()),
        Some(Some("binary")) => {
            let bytes = BASE64_STANDARD.decode(text.replace(['\r', '\n'], "")).ok()?;
            Content::Text(String::from_utf8_lossy(&bytes).into_owned().into())
        }
        _ => Content::Text(text.into()),
    })
}

fn error_at(text: &str, at: usize, lines_above: usize, cause: &str) -> YamlError {
    let line = lines_above + line_breaks(&text.as_bytes()[..at]) + 1;
    YamlError { line, cause: cause.to_owned() }
}
