//! The docs' examples are run, and their tables and links are checked.

use std::{collections::BTreeSet, path::Path};

use podwright::policies::Combined;
use podwright_tests::{
    docs::{blocks, pages},
    evaluate, modules, path, policies, read, stdout, yaml,
};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};

/// What stands between each `open` and the next `close`.
fn between<'t>(text: &'t str, open: &'t str, close: &'t str) -> impl Iterator<Item = &'t str> {
    text.split(open).skip(1).map(move |rest| rest.split(close).next().unwrap())
}

#[test]
fn each_console_example_shows_the_real_output() {
    let examples: Vec<_> = pages().iter().flat_map(|page| blocks(page, "console")).collect();
    assert!(examples.len() >= 2);
    for example in examples {
        let (command, output) = example.split_once('\n').unwrap();
        let arguments = command.split(' ').skip(2);
        assert_eq!(output, stdout(crate::cli::podwright().args(arguments), ""), "{command}");
    }
}

#[test]
fn each_modules_readme_has_its_settings_their_defaults_and_a_valid_example() {
    let (schema, defaults) = (json!(schemars::schema_for!(Combined)), json!(Combined::all()));
    for module in modules() {
        let page = format!("policies/{module}/README.md");
        let text = read(&page);
        let rows = text
            .lines()
            .skip_while(|line| !line.starts_with("| Setting"))
            .skip(2)
            .take_while(|line| line.starts_with('|'));
        let documented: Value = rows
            .map(|row| {
                let cells: Vec<_> =
                    row.split('|').map(|cell| cell.trim().trim_matches('`')).collect();
                (cells[1], if cells[2] == "unset" { Value::Null } else { yaml(cells[2]) })
            })
            .collect();

        let (properties, defaults) = match policies().find(|(name, _)| *name == module) {
            Some((_, key)) => {
                let reference = schema["properties"][key]["anyOf"][0]["$ref"].as_str().unwrap();
                (&schema.pointer(&reference[1..]).unwrap()["properties"], &defaults[key])
            }
            None => (&schema["properties"], &Value::Null),
        };
        let actual: Value = properties
            .as_object()
            .unwrap()
            .keys()
            .map(|key| (key, defaults[key].clone()))
            .collect();
        assert_eq!(documented, actual, "{page}");

        let [example] = blocks(&page, "yaml settings").try_into().unwrap();
        let reply =
            (evaluate::operations(module).validate_settings)(yaml(&example).to_string().as_bytes())
                .unwrap();
        assert_eq!(str::from_utf8(&reply).unwrap(), r#"{"valid":true,"message":null}"#, "{page}");
    }
}

#[test]
fn every_option_is_in_the_manual() {
    let name = |rest: &str| {
        rest.chars().take_while(|c| c.is_ascii_lowercase() || *c == '-').collect::<String>()
    };
    for (commands, pages) in [
        (&["podwright preview"][..], &["docs/preview.md"][..]),
        (
            &["podwright pins", "podwright pins move", "podwright pins restore"],
            &["docs/pinning.md"],
        ),
        (&["podwright-controller"], &["docs/controller.md", "docs/liveness.md"]),
    ] {
        let help = |command: &&str| {
            let mut words = command.split(' ');
            stdout(podwright_tests::program(words.next().unwrap()).args(words).arg("-h"), "")
        };
        let help: String = commands.iter().map(help).collect();
        let offered = help.split(" --").skip(1).map(name);
        let offered: BTreeSet<_> = offered.filter(|it| it != "help" && it != "version").collect();
        let text: String = pages.iter().map(|page| read(page)).collect();
        let table: String = text.lines().filter(|line| line.starts_with("| `-")).collect();
        assert_eq!(table.split("`--").skip(1).map(name).collect::<BTreeSet<_>>(), offered);
    }
}

#[test]
fn every_link_and_make_target_exists() {
    let makefile = read("Makefile");
    for page in pages() {
        let text = read(&page);
        for link in between(&text, "](", ")").filter(|link| !link.starts_with("https://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                page.clone().into()
            } else {
                Path::new(&page).with_file_name(file)
            };
            assert!(path("").join(&target).exists(), "{page}: {link}");
            let names_it = |line: &str| {
                line.starts_with('#')
                    && line
                        .trim_start_matches(['#', ' '])
                        .to_lowercase()
                        .replace('.', "")
                        .replace(' ', "-")
                        == anchor
            };
            assert!(
                anchor.is_empty() || read(target.to_str().unwrap()).lines().any(names_it),
                "{page}: {link}"
            );
        }
        for target in between(&text, "`make ", "`").chain(between(&text, "    make ", "\n")) {
            let name = target.split(' ').next().unwrap();
            let exists = match between(name, "dist/", ".wasm").next() {
                Some(module) => path("policies").join(module).exists(),
                None => makefile.contains(&format!("\n{name}:")),
            };
            assert!(exists, "{page}: make {target}");
        }
    }
}
