use fastrand::Rng;
use widerow_core::limits::{MAX_FILTER, MAX_FILTER_DEPTH};
use widerow_core::{ErrorKind, Filter};

use crate::workload::random_filter;

fn reprinted(text: &str) -> String {
    String::from_utf8(Filter::parse(text).unwrap().to_text().unwrap()).unwrap()
}

fn refusal(text: impl AsRef<[u8]>) -> String {
    let error = Filter::parse(text).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidArgument);
    error.to_string()
}

#[test]
fn operators_bind_as_in_hbase() {
    let [a, b, c] = [1, 2, 3].map(Filter::Page);
    let parsed = Filter::parse("PageFilter(1) OR SKIP PageFilter(2) AND WHILE(PageFilter(3))");
    let right = Filter::And(vec![Filter::Skip(b.into()), Filter::While(c.into())]);
    assert_eq!(parsed, Ok(Filter::Or(vec![a, right])));
}

#[test]
fn separators_are_loose_and_strings_are_raw() {
    assert_eq!(reprinted(" ColumnPaginationFilter (3 1,)\n"), "ColumnPaginationFilter(3, 1)");
    assert_eq!(reprinted("((KeyOnlyFilter(TRUE)))"), "KeyOnlyFilter(true)");
    assert_eq!(
        Filter::parse(b"PrefixFilter('o''h\\x00, ) AND \xFF\0''')"),
        Ok(Filter::Prefix(b"o'h\\x00, ) AND \xFF\0'".to_vec()))
    );
}

#[test]
fn errors_name_the_cause_and_the_place() {
    for (text, expected) in [
        ("", "at byte 0 (its end): expected a filter"),
        (
            "KeyOnlyFilter() AND NoFilter()",
            "byte 20 (\"NoFilter()\"): Filter Name NoFilter not supported",
        ),
        ("TimeStampsFilter(1)", "write it TimestampsFilter"),
        ("KeyOnlyFilter() and KeyOnlyFilter()", "byte 16"),
        ("KeyOnlyFilter())", "Mismatched parenthesis"),
        ("(KeyOnlyFilter()", "closing parenthesis"),
        ("KeyOnlyFilter", "followed by parentheses"),
        ("PrefixFilter('a)", "byte 13 (\"'a)\"): this quote is never closed"),
        ("PrefixFilter(a)", "argument 1 must be a string in single quotes"),
        ("PageFilter('1')", "argument 1 must be a whole number"),
        ("PageFilter(-1)", "from 0"),
        ("PageFilter(1, 2)", "argument 2 is one too many"),
        ("ColumnCountGetFilter(2147483648)", "to 2147483647"),
        ("ValueFilter(==, 'binary:a')", "one of <, <=, =, !=, >= and >"),
        ("ValueFilter(=, 'a')", "needs a type"),
        ("ValueFilter(=, 'Binary:a')", "unknown type"),
        ("ValueFilter(<, 'substring:a')", "takes only = and !="),
        (
            "SingleColumnValueFilter('f', 'q', =, 'binary:a', true)",
            "argument 6 must be true or false",
        ),
        ("MultipleColumnPrefixFilter('a', 'a')", "distinct"),
        ("TimeRangeFilter(2, 1)", "min <= max"),
        ("FuzzyRowFilter('ab', '0')", "for each byte"),
        ("MultiRowRangeFilter('b', true, 'a', false)", "past its stop"),
    ] {
        assert!(refusal(text).contains(expected), "{text}: {}", refusal(text));
    }
}

#[test]
fn limits_hold_for_text_for_values_and_on_the_wire() {
    let skips = |count| "SKIP ".repeat(count) + "KeyOnlyFilter()";
    let deepest = Filter::parse(skips(MAX_FILTER_DEPTH - 1)).unwrap();
    assert_eq!(Filter::parse(deepest.to_text().unwrap()).as_ref(), Ok(&deepest));
    assert!(Filter::Skip(deepest.into()).validate().is_err());
    for text in [skips(MAX_FILTER_DEPTH), skips(100_000), "(".repeat(100_000)] {
        assert!(refusal(&text).contains("limit of 64 levels"));
        let wire = rmp_serde::to_vec(serde_bytes::Bytes::new(text.as_bytes())).unwrap();
        assert!(
            rmp_serde::from_slice::<Filter>(&wire).unwrap_err().to_string().contains("64 levels")
        );
    }
    assert!(refusal(format!("PrefixFilter('{}')", "a".repeat(MAX_FILTER))).contains("1048576"));
    assert!(Filter::Prefix(vec![0; MAX_FILTER + 1]).validate().is_err());
}

#[test]
fn hbase_text_refuses_our_additions_by_name() {
    for (text, name) in [
        ("KeyOnlyFilter() AND TimeRangeFilter(1, 2)", "TimeRangeFilter"),
        ("SKIP ValueFilter(=, 'long:1')", "long"),
        ("ColumnPaginationFilter(1, 'a')", "starts at a qualifier"),
    ] {
        let error = Filter::parse(text).unwrap().to_hbase_text().unwrap_err();
        assert!(
            error.kind() == ErrorKind::Unsupported && error.message().contains(name),
            "{error}"
        );
    }
    let nocase = Filter::parse("RowFilter(=, 'regexstringnocase:a')").unwrap();
    assert_eq!(nocase.to_hbase_text().unwrap(), b"RowFilter(=, 'regexstring:(?i)a')");
}

#[test]
fn printed_filters_read_back_and_mangled_ones_never_panic() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..2000 {
        let filter = random_filter(&mut rng, 1000, 3);
        let mut text = filter.to_text().unwrap();
        assert_eq!(Filter::parse(&text).as_ref(), Ok(&filter));

        let at = rng.usize(..text.len());
        text[at] = rng.choice(*b"'(), \\[{0\xFF").unwrap();
        if let Ok(mangled) = Filter::parse(&text) {
            assert_eq!(Filter::parse(mangled.to_text().unwrap()), Ok(mangled));
        }
    }
}
