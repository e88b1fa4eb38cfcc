//! The committed header is what cbindgen makes of the source.

use std::fs;
use std::path::Path;

#[test]
fn the_header_is_current() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(root.join("cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new().with_config(config).with_src(root.join("src/lib.rs"));
    let mut generated = Vec::new();
    builder.generate().unwrap().write(&mut generated);

    let header = root.join("include/widerow.h");
    if std::env::var_os("WIDEROW_REWRITE").is_some() {
        fs::write(&header, &generated).unwrap();
    }
    assert!(fs::read(&header).unwrap() == generated, "widerow.h is stale; run `make format-c`");
}

#[test]
fn every_call_states_its_ownership_and_thread_safety() {
    let header = include_str!("../include/widerow.h");
    let (_, calls) = header.split_once("extern \"C\" {").unwrap();
    let calls: Vec<_> = calls.split("\n\n").filter(|call| call.ends_with(");")).collect();
    assert!(calls.len() > 50);
    for call in calls {
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| call.contains(phrase));
        assert!(says(&["Borrows.", "Caller frees.", "Lent by", "Takes"]), "{call}");
        assert!(says(&["Thread-safe.", "Exclusive on"]), "{call}");
    }
}
