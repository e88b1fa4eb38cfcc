use widerow_core::limits::*;

use crate::support::*;

#[test]
fn each_limit_admits_its_edge_and_refuses_one_more() {
    let db = Db::memory(inline(1 << 20)).with_table([family("f", &[("compression", "none")])]);
    let put = |key: usize, qualifier: usize, value: usize| {
        let (qualifier, value) = (&vec![b'q'; qualifier][..], &vec![b'v'; value][..]);
        db.write(&vec![b'k'; key], |row| {
            row.op(Op::Put { family: b"f", qualifier, timestamp: None, value, ttl: None })
        })
    };
    for (sizes, limit) in [
        ((MAX_ROW_KEY + 1, 1, 1), MAX_ROW_KEY),
        ((1, MAX_QUALIFIER + 1, 1), MAX_QUALIFIER),
        ((1, 1, MAX_VALUE + 1), MAX_VALUE),
    ] {
        let error = put(sizes.0, sizes.1, sizes.2).unwrap_err();
        assert!(error.message().contains(&format!("limit of {limit}")), "{error}");
    }
    assert_eq!(put(0, 1, 1).unwrap_err().kind(), ErrorKind::InvalidArgument);
    assert_eq!(db.count(), 0);

    put(MAX_ROW_KEY, MAX_QUALIFIER, MAX_VALUE).unwrap();
    db.flush();
    let (key, qualifier) = (vec![b'k'; MAX_ROW_KEY], &vec![b'q'; MAX_QUALIFIER][..]);
    let grown = db
        .write(&key, |row| row.op(Op::Append { family: b"f", qualifier, value: b"x", ttl: None }));
    assert!(grown.unwrap_err().message().contains("after the append"));
    let rows = db.get(&key, &Query::default()).unwrap();
    let cell = rows.get(0).unwrap().cells().next().unwrap();
    assert_eq!((cell.qualifier().len(), cell.value().len()), (MAX_QUALIFIER, MAX_VALUE));
}

#[test]
fn bad_input_late_in_a_batch_writes_none_of_it() {
    let db = Db::memory(inline(1 << 20)).with_table([family("f", &[])]);
    let increment = Op::Increment { family: &b"f"[..], qualifier: b"q", amount: 1, ttl: None };
    let unknown = Op::DeleteFamily { family: &b"g"[..], up_to: None };
    for (bad, kind) in
        [(increment, ErrorKind::InvalidArgument), (unknown, ErrorKind::FamilyNotFound)]
    {
        let mut batch = Mutations::new();
        batch.row(b"a", |row| row.put(b"f:q", b"not a counter", None)).unwrap();
        batch.row(b"a", |row| row.op(bad)).unwrap();
        assert_eq!(db.engine.mutate(&db.call, &t(), &batch).unwrap_err().kind(), kind);
    }
    assert_eq!(db.count(), 0);
}
