use widerow_core::filter::{Comparator, Comparison, Decimal, Pattern};
use widerow_core::{CompareOp, ErrorKind, Filter};

fn passes(op: &str, comparator: impl AsRef<[u8]>, stored: impl AsRef<[u8]>) -> bool {
    let text = [b"ValueFilter(", op.as_bytes(), b", '", comparator.as_ref(), b"')"].concat();
    let Filter::Value(comparison) = Filter::parse(text).unwrap() else { unreachable!() };
    comparison.matches(stored.as_ref())
}

#[test]
fn bytes_compare_unsigned_and_not_as_numbers() {
    assert!(passes(">", "binary:10", "9"));
    assert!(passes(">", "binary:z", b"\x80"));
    assert!(passes("=", "binary:a:b", "a:b"));
    assert!(passes("=", "binaryprefix:ab", "abc"));
    assert!(passes("<", "binaryprefix:ab", "a"));
    assert!(passes("=", "binaryprefix:", "anything"));
    assert!(passes("=", "binarycomponent:1:bc", "abcd"));
    assert!(!passes("!=", "binarycomponent:3:bc", "abcd"));
}

#[test]
fn substrings_ignore_case() {
    assert!(passes("=", "substring:LOVE", "Ada Lovelace"));
    assert!(passes("=", "substring:οδος", "ΟΔΟΣ"));
    assert!(passes("=", "substring:b", b"\xFFB"));
    assert!(passes("=", "substring:", ""));
    assert!(!passes("=", "substring:ab", b"a\xFFb"));
}

#[test]
fn bits_and_null() {
    assert!(passes("=", b"bitand:\x01\x02", b"\x00\x03"));
    assert!(passes("!=", b"bitand:\x01\x02", b"\x02\x01"));
    assert!(passes("!=", b"bitor:\x01", b"\x01\x01"));
    assert!(passes("=", b"bitor:\x00", b"\x01"));
    assert!(passes("!=", b"bitxor:\x05", b"\x05"));
    assert!(!passes("=", "null:", "") && passes("!=", "null:", "") && passes("!=", "null:", "x"));
}

#[test]
fn numbers_compare_by_value() {
    assert!(passes("<", "long:1", (-5i64).to_be_bytes()));
    assert!(!passes("!=", "long:1", "short"));

    let stored = |n: i128, scale: i32| [&scale.to_be_bytes()[..], &n.to_be_bytes()].concat();
    let numbers = [i128::MIN / 100, -1_000_000_000, -256, -255, -1, 0, 1, 10, 128, 1 << 90];
    for (left, right) in numbers.iter().flat_map(|&a| numbers.map(|b| (a, b))) {
        let operand = format!("bigdecimal:{right}e-1");
        assert_eq!(passes("<", &operand, stored(left * 10, 2)), left < right, "{left} {right}");
        assert_eq!(passes("=", &operand, stored(left, 1)), left == right, "{left} {right}");
    }
    assert_eq!(Decimal::from_bytes(&stored(-1250, 2)), "-012.5".parse());
    assert!(!passes("!=", "bigdecimal:1", "abcd"));
}

#[test]
fn regular_expressions_mean_what_they_do_in_java() {
    // A pattern, something it finds, and something it does not.
    for (pattern, found, missed) in [
        ("b.d", "ab\nde", "bd"),
        ("(?-s)b.d", "bcd", "b\rd"),
        (r"^\d+$", "123\n", "١٢٣"),
        (r"(?U)^\d+\z", "١٢٣", "123\n"),
        (r"^\w\W\s\S$", "_é\x0Bx", "éé x"),
        ("(?i)straße", "STRAßE", "ſtraße"),
        ("(?i)é[^a-c]", "éd", "éB"),
        ("(?i)é", "é", "É"),
        ("(?iu)é", "É", "e"),
        ("(?i:a)b|(c(?i))d", "Ab", "AB cD"),
        ("(?m)^b$", "a\r\nb\r\nc", "ab"),
        (r"\Qa.*\E+", "a.**", "ab"),
        (r"[]a-][a-z&&[^aeiou]]", "]b", "-e"),
        (r"[+--~~]", ",", "a"),
        (r"\p{Alpha}\p{IsAlphabetic}\P{Lu}\pL", "aéé字", "éaaa"),
        (r"\x41\u00e9\0101\x{1F600}\uD83D\uDE00\cA\<", "AéA😀😀\x01<", "A"),
        ("(?x) a b # comment\n c", "abc", "a b c"),
        (r"\bcat\b", "a cat.", "cats"),
        ("^(?<word>a{2,3}?)}$", "aaa}", "a}"),
    ] {
        let comparator = format!("regexstring:{pattern}");
        assert!(passes("=", &comparator, found), "{pattern} in {found}");
        assert!(passes("!=", &comparator, missed), "{pattern} in {missed}");
    }
    assert!(passes("=", "regexstringnocase:abc", "xABC"));
    assert!(passes("=", "regexstring:^a.b$", b"a\xFFb"));
    assert!(passes("=", r"regexbytes:^\xC3.\xFF$", b"\xC3\xA9\xFF"));
}

#[test]
fn java_flags_are_applied_or_refused() {
    let finds = |pattern, flags, stored: &str| {
        let regex = Comparator::Regex(Pattern::new(pattern, flags, "UTF-8").unwrap());
        Comparison::new(CompareOp::Equal, regex).matches(stored.as_bytes())
    };
    assert!(!finds("a.b", 0, "a\nb"));
    assert!(finds(r"a.\E(", 16 | Pattern::CASE_INSENSITIVE, r"A.\e("));
    assert_eq!(Pattern::new("a", 128, "UTF-8").unwrap_err().kind(), ErrorKind::Unsupported);
    assert_eq!(Pattern::new("a", 0, "UTF-16").unwrap_err().kind(), ErrorKind::Unsupported);
}

#[test]
fn syntax_that_needs_backtracking_is_refused_by_name() {
    for (pattern, cause) in [
        ("a(?=b)", "lookahead"),
        ("(?<!a)b", "lookbehind"),
        (r"(a)\1", "backreference"),
        ("(?>a)", "atomic group"),
        ("a*+", "possessive"),
        ("(a", "unclosed group"),
        ("[a", "closing ]"),
        (r"\p{InGreek}", "InGreek"),
        ("((a{1000}){1000}){1000}", "limit of 4 MiB"),
    ] {
        let error = Comparator::regex(pattern).unwrap_err();
        assert!(error.message().contains(cause), "{pattern}: {error}");
    }
}

#[test]
fn a_pattern_that_is_exponential_in_java_finishes() {
    assert!(passes("!=", "regexstring:^(a+)+$", "a".repeat(10_000) + "b"));
}
