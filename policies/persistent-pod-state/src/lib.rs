#![cfg(target_family = "wasm")]

podwright::export!(podwright::policies::StickyPlacement);
