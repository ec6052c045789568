//! The Markdown pages, and the examples in them.

use std::fs;

use crate::{modules, path, read};

pub fn pages() -> Vec<String> {
    let manual = fs::read_dir(path("docs")).unwrap();
    let manual = manual.map(|it| format!("docs/{}", it.unwrap().file_name().display()));
    let top = ["README", "CONTRIBUTING", "SECURITY", "CHANGELOG"].map(|name| format!("{name}.md"));
    manual.chain(top).chain(modules().map(|name| format!("policies/{name}/README.md"))).collect()
}

/// The fenced blocks of a page that open with `info`.
pub fn blocks(page: &str, info: &str) -> Vec<String> {
    let (text, opening) = (read(page), format!("```{info}\n"));
    text.split(&opening).skip(1).map(|rest| rest.split("```").next().unwrap().to_owned()).collect()
}
