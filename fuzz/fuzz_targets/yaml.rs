#![no_main]

use podwright::yaml::{Documents, RepeatedKeys, Yaml};

// The parser runs on annotations inside the modules, where a panic denies the Pod.
libfuzzer_sys::fuzz_target!(|text: &str| {
    for repeated_keys in [RepeatedKeys::Refuse, RepeatedKeys::LastWins] {
        let _ = Yaml::parse(text, repeated_keys);
    }
    for document in Documents::in_file(text).flatten() {
        assert_eq!(serde_json::json!(document), serde_json::json!(document.to_json()));
    }
});
