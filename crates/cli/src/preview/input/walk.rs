//! Finds the files below a folder, and says which parts must be rendered first.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use glob::{MatchOptions, Pattern};
use walkdir::WalkDir;

use super::{Source, source::STDIN};
use crate::preview::remark::{Remark, Remarks};

/// A tool whose files alone give a wrong answer.
struct Renderer {
    markers: &'static [&'static str],
    what: &'static str,
    command: &'static str,
}

const RENDERERS: [Renderer; 2] = [
    Renderer { markers: &["Chart.yaml"], what: "a Helm chart", command: "helm template" },
    Renderer {
        markers: &["kustomization.yaml", "kustomization.yml", "Kustomization"],
        what: "a kustomization",
        command: "kubectl kustomize",
    },
];

/// A shell's `overlay/*` names a kustomization's own files too, and those must not be read alone.
pub fn without_raw_files<'p>(paths: &'p [impl AsRef<Path>], exclude: &[Pattern]) -> Vec<&'p Path> {
    let paths = paths.iter().map(AsRef::as_ref);
    let markers = paths.clone().filter(|it| marked_by(it).is_some() && !is_excluded(it, exclude));
    let rendered = BTreeSet::from_iter(markers.map(Path::parent));
    let is_raw = |it: &Path| {
        rendered.contains(&it.parent()) && marked_by(it).is_none() && it != Path::new(STDIN)
    };
    paths.filter(|it| !is_raw(it)).collect()
}

/// Whether `path` stands for a folder that is to be read.
pub fn names_a_folder(path: &Path, exclude: &[Pattern]) -> bool {
    (path.is_dir() || marked_by(path).is_some()) && !is_excluded(path, exclude)
}

fn marked_by(file: &Path) -> Option<&'static Renderer> {
    RENDERERS.iter().find(|it| it.markers.iter().any(|name| file.ends_with(name)) && file.is_file())
}

/// `path` itself, or the YAML and JSON files below it that are not hidden.
pub fn sources(path: &Path, exclude: &[Pattern], remarks: &mut Remarks) -> Vec<Source> {
    if is_excluded(path, exclude) {
        return Vec::new();
    }
    if !path.is_dir() {
        let Some(renderer) = marked_by(path) else {
            return vec![Source::named(path)];
        };
        let folder = path.parent().filter(|it| !it.as_os_str().is_empty());
        remarks.skipped.push(renderer.remark(folder.unwrap_or(Path::new("."))));
        return Vec::new();
    }

    let mut sources = Vec::new();
    let mut entries = WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(|entry| {
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        entry.depth() == 0 || !is_hidden && !is_excluded(entry.path(), exclude)
    });
    while let Some(entry) = entries.next() {
        let (is_link, found) = match entry {
            Ok(entry) => (entry.depth() > 0 && entry.path_is_symlink(), entry.into_path()),
            Err(error) => {
                let cause = error.io_error().map_or(error.to_string(), ToString::to_string);
                remarks.unreadable.push(Remark::on(error.path().unwrap_or(path).display(), cause));
                continue;
            }
        };
        let is_here = |marker: PathBuf| marker.is_file() && !is_excluded(&marker, exclude);
        let renders = |it: &&Renderer| it.markers.iter().any(|name| is_here(found.join(name)));
        if !found.is_dir() {
            let extension = found.extension().unwrap_or_default();
            if ["yaml", "yml", "json"].iter().any(|it| extension.eq_ignore_ascii_case(it)) {
                sources.push(Source { path: found, was_found: true });
            }
        } else if is_link {
            let cause = "it is a link to a folder; name it to have it read";
            remarks.skipped.push(Remark::on(found.display(), cause));
        } else if let Some(renderer) = RENDERERS.iter().find(renders) {
            remarks.skipped.push(renderer.remark(&found));
            entries.skip_current_dir();
        }
    }
    sources
}

impl Renderer {
    fn remark(&self, folder: &Path) -> Remark {
        let (Self { what, command, .. }, name) = (self, folder.to_string_lossy());
        // A path has no NUL, which is all that cannot be quoted.
        let quoted = shlex::try_quote(&name).unwrap_or_default();
        Remark::on(&name, format!("it is {what}; preview the output of: {command} {quoted}"))
    }
}

/// Whether a pattern matches the path, or its last parts.
fn is_excluded(path: &Path, patterns: &[Pattern]) -> bool {
    let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
    patterns.iter().any(|pattern| {
        let endings = path.ancestors().skip(1).filter_map(|above| path.strip_prefix(above).ok());
        endings.chain([path]).any(|ending| pattern.matches_path_with(ending, options))
    })
}
