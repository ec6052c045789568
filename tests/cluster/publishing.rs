//! `make push` to a real registry on loopback, and `make package`.

use std::{collections::BTreeSet, fs, process::Command};

use podwright_tests::{
    COMBINED, merged, modules,
    plane::{Registry, chart},
    read, stdout, wasm, yaml, yaml_documents,
};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const IMAGE: &str = "podwright-controller";

fn digest(bytes: &[u8]) -> String {
    format!("sha256:{:x}", Sha256::digest(bytes))
}

fn result(registry: &Registry, file: &str) -> String {
    fs::read_to_string(registry.file(file)).unwrap()
}

fn lines(registry: &Registry, file: &str) -> BTreeSet<String> {
    result(registry, file).lines().map(str::to_owned).collect()
}

#[test]
fn the_values_pin_what_was_pushed_and_a_second_push_gives_the_same() {
    let registry = Registry::start("127.0.0.1");
    let values = registry.push();
    let tagged = |name| (name, digest(&registry.fetch(&format!("{name}/manifests/v{VERSION}"))));
    let pushed = Vec::from_iter(modules().chain([IMAGE]).map(tagged));
    let references =
        pushed.iter().map(|(name, digest)| format!("{}/{name}@{digest}", registry.name()));
    assert_eq!(lines(&registry, "pushed.txt"), references.collect());
    assert_eq!(values, json!({"registry": registry.name(), "digests": Value::from_iter(pushed)}));
    assert_eq!(registry.push(), values);

    registry.make(&["push", "ARCHITECTURES="]);
    let by_tag = merged(values, &json!({"digests": {IMAGE: ""}}));
    assert_eq!(yaml(&result(&registry, "values.yaml")), by_tag);
    let deployment = chart::of_kind(&chart::render(&by_tag, &[]), "Deployment").remove(0);
    assert_eq!(
        deployment["spec"]["template"]["spec"]["containers"][0]["image"],
        format!("{}/{IMAGE}:v{VERSION}", registry.name())
    );
}

#[test]
fn each_module_gets_a_package_for_artifact_hub_like_the_committed_one() {
    let registry = Registry::start("127.0.0.1");
    registry.push();
    let file = |module, name| result(&registry, &format!("artifacthub/{module}/{VERSION}/{name}"));
    let committed = |file: &str| read(file).replace(chart::REGISTRY, &registry.name());
    for module in modules() {
        let image = format!("{}/{module}:v{VERSION}", registry.name());
        let package = yaml(&file(module, "artifacthub-pkg.yml"));
        assert_eq!(package["containersImages"], json!([{"name": "policy", "image": image}]));

        let readme = file(module, "README.md");
        let manifest = readme.rsplit_once("```yaml\n").unwrap().1.trim_end_matches("```\n");
        assert_eq!(
            yaml_documents(manifest),
            yaml_documents(&committed(&format!("deploy/{module}.yaml")))
        );
    }
    assert_eq!(
        yaml(&file(COMBINED, "artifacthub-pkg.yml")),
        yaml(&committed("artifacthub-pkg.yml"))
    );
}

/// `make package` itself runs the unpacked CLI.
#[test]
fn a_package_has_its_checksums_and_a_chart_that_knows_its_registry() {
    let registry = Registry::start("127.0.0.1");
    registry.make(&["package", "OS=os", "ARCH=arch"]);
    let (archive, packed) =
        (format!("podwright-{VERSION}-os-arch.tar.gz"), format!("podwright-{VERSION}.tgz"));
    let files =
        [archive, packed.clone()].into_iter().chain(modules().map(|it| format!("{it}.wasm")));
    let line = |file: String| {
        format!("{:x}  {file}", Sha256::digest(fs::read(registry.file(&file)).unwrap()))
    };
    assert_eq!(lines(&registry, "checksums.txt"), files.map(line).collect());

    let mut helm = Command::new("helm");
    helm.args(["template", "podwright", "--namespace=podwright"]).arg(registry.file(&packed));
    assert_eq!(
        yaml_documents(&stdout(&mut helm, "")),
        chart::render(&json!({"registry": registry.name()}), &[])
    );
}

#[test]
fn pushed_modules_come_back_the_same() {
    let registry = Registry::start("127.0.0.1");
    let digests = registry.push()["digests"].take();
    let pin = |module: &str| digests[module].as_str().unwrap();
    for module in modules() {
        let text = registry.fetch(&format!("{module}/manifests/{}", pin(module)));
        let (manifest, built) =
            (serde_json::from_slice::<Value>(&text).unwrap(), fs::read(wasm(module)).unwrap());
        let layer = json!({
            "mediaType": "application/vnd.wasm.content.layer.v1+wasm", "digest": digest(&built), "size": built.len(),
            "annotations": {"org.opencontainers.image.title": format!("{module}.wasm")},
        });
        assert_eq!(manifest["layers"], json!([layer]));
        assert_eq!(
            manifest["config"],
            json!({"mediaType": "application/vnd.wasm.config.v1+json", "digest": digest(b"{}"), "size": 2})
        );
        assert!(registry.fetch(&format!("{module}/blobs/{}", digest(&built))) == built);
    }
}
