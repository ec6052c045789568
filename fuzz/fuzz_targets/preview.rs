#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, input).unwrap();
    let format = ["diff", "yaml", "response", "report"][input.len() % 4];
    let cluster = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/src/cluster.yaml");
    let words = [
        "podwright",
        "preview",
        "--explain",
        "--delegate",
        "-n",
        "shop",
        "--cluster",
        cluster,
        "-o",
        format,
    ];
    podwright_cli::run(words.map(Into::into).into_iter().chain([file.path().into()]));
});
