use crate::support::*;

fn refusal(path: &std::path::Path, options: EngineOptions) -> Error {
    Engine::open(path, options).err().unwrap()
}

#[test]
fn a_folder_in_use_is_refused_until_it_is_closed() {
    let folder = tempfile::tempdir().unwrap();
    let first = Engine::open(folder.path(), EngineOptions::default()).unwrap();
    assert_eq!(refusal(folder.path(), EngineOptions::default()).kind(), ErrorKind::Locked);
    first.close().unwrap();
    Engine::open(folder.path(), EngineOptions::default()).unwrap();
}

#[test]
fn a_folder_of_other_things_is_refused_and_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let notes = folder.path().join("notes.txt");
    std::fs::write(&notes, "mine").unwrap();
    assert!(refusal(folder.path(), EngineOptions::default()).message().contains("notes.txt"));
    assert!(refusal(&notes, EngineOptions::default()).message().contains("is a file"));
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_read_only_engine_creates_and_changes_nothing() {
    let read_only = EngineOptions { read_only: true, ..EngineOptions::default() };
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(
        refusal(&folder.path().join("absent"), read_only.clone()).kind(),
        ErrorKind::NotFound
    );
    assert_eq!(refusal(folder.path(), read_only.clone()).kind(), ErrorKind::NotFound);
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);

    let db = Db::open(folder.path(), inline(1 << 20)).with_table([family("f", &[])]);
    db.load(0..10, 10);
    let killed = copy_of(folder.path());
    let manifest = std::fs::read(killed.path().join("MANIFEST")).unwrap();
    let db = Db::open(killed.path(), read_only);
    assert_eq!(db.count(), 10);
    assert_eq!(
        db.write(b"k", |row| row.put(b"f:q", b"v", None)).unwrap_err().kind(),
        ErrorKind::ReadOnly
    );
    drop(db);
    assert_eq!(std::fs::read(killed.path().join("MANIFEST")).unwrap(), manifest);
    assert_eq!(files(killed.path(), "rows").len(), 0);
}

#[test]
fn a_new_folder_is_private_to_its_owner() {
    use std::os::unix::fs::PermissionsExt;
    let parent = tempfile::tempdir().unwrap();
    let folder = parent.path().join("a/b");
    Engine::open(&folder, EngineOptions::default()).unwrap();
    assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
fn a_newer_format_is_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    Engine::open(folder.path(), EngineOptions::default()).unwrap();
    let path = folder.path().join("MANIFEST");
    let mut bytes = std::fs::read(&path).unwrap();
    bytes[8] = 200;
    bytes.truncate(bytes.len() - 8);
    bytes.extend(xxhash_rust::xxh3::xxh3_64(&bytes).to_le_bytes());
    std::fs::write(&path, bytes).unwrap();
    let error = refusal(folder.path(), EngineOptions::default());
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert!(error.message().contains("MANIFEST has format version 200"), "{error}");
}

#[test]
fn a_missing_manifest_log_or_store_file_is_damage_that_names_it() {
    let folder = tempfile::tempdir().unwrap();
    let db = Db::open(folder.path(), inline(1 << 20)).with_table([family("f", &[])]);
    db.load(0..10, 10);
    db.flush();
    db.load(10..20, 10);
    for path in [files(folder.path(), "rows"), files(folder.path(), "log"), vec!["MANIFEST".into()]]
        .concat()
    {
        let (killed, name) = (copy_of(folder.path()), path.file_name().unwrap());
        std::fs::remove_file(killed.path().join(name)).unwrap();
        let problems = Engine::check(killed.path()).unwrap().problems;
        assert!(
            problems[0].contains(&format!("{} is damaged: it is missing", name.display())),
            "{problems:?}"
        );
    }
}
