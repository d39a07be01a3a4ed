use fastrand::Rng;

use super::MAX_DEPTH;
use crate::{Comparison, ErrorKind, Filter};

/// Parses a text in which `a`, `b` and `c` in braces stand for three filters.
fn parse(text: &str) -> crate::Result<Filter> {
    Filter::parse(text.replace('{', "ColumnPrefixFilter('").replace('}', "')"))
}

#[test]
fn and_binds_more_tightly_than_or_and_quotes_double() {
    let [a, b, c] = ["a", "b", "c"].map(|prefix| move || Filter::column_prefix(prefix));
    let cases = [
        ("{a} OR {b} AND {c}", Filter::any([a(), Filter::all([b(), c()])])),
        ("{a} AND {b} OR {c}", Filter::any([Filter::all([a(), b()]), c()])),
        ("({a} OR {b})AND({c})", Filter::all([Filter::any([a(), b()]), c()])),
        ("{a} AND {b} AND {c}", Filter::all([a(), b(), c()])),
        ("\t(( {a} )", a()),
        ("{it''s (AND) ''}", Filter::column_prefix("it's (AND) '")),
        ("{}", Filter::column_prefix("")),
        ("ValueFilter (>= ,, 'binary:a:b' )", Filter::value(Comparison::greater_or_equal("a:b"))),
        ("ColumnRangeFilter('', TRUE, 'm', false)", Filter::column_range(.."m")),
    ];
    for (text, expected) in cases {
        assert_eq!(parse(text).unwrap().encode(), expected.encode(), "{text}");
    }
    let [plain, explicit] = ["SKIP {a} AND WHILE {b}", "(SKIP {a}) AND (WHILE {b})"].map(parse);
    assert_eq!(plain.unwrap().encode(), explicit.unwrap().encode());
}

#[test]
fn a_mistake_is_named_with_its_position() {
    // The caret stands before the byte that the error has to point at.
    let cases = [
        ("^", "the name of a filter"),
        ("^PrefixFiltre('a')", "no filter PrefixFiltre; the language has ColumnCountGetFilter"),
        ("KeyOnlyFilter^", "arguments in parentheses"),
        ("PrefixFilter(^'a)", "never closed"),
        ("PrefixFilter('a'^", "a parenthesis"),
        ("PrefixFilter(^\"a\")", "single quotes"),
        ("PrefixFilter('a', ^'b')", "no further argument"),
        ("PageFilter(^-1)", "from 0 to"),
        ("ColumnPaginationFilter(1, ^2147483648)", "an offset from 0 to 2147483647"),
        ("MultipleColumnPrefixFilter('a', ^'a')", "repeated"),
        ("RowFilter(^==, 'binary:a')", "one of <"),
        ("RowFilter(=, ^'a')", "starts with binary:"),
        ("RowFilter(<, ^'substring:a')", "only with = and !="),
        ("SingleColumnValueFilter('f', 'q', =, 'binary:a', true^)", "true or false"),
        ("KeyOnlyFilter() ^and KeyOnlyFilter()", "in capitals"),
        ("KeyOnlyFilter() AND ^", "the name of a filter"),
        ("KeyOnlyFilter()^)", "closes nothing"),
        ("(PageFilter(1) OR PageFilter(2) AND PageFilter(3)^)", "two operators"),
        ("(PageFilter(1) AND SKIP PageFilter(2)^)", "two operators"),
    ];
    for (marked, words) in cases {
        let error = Filter::parse(marked.replace('^', "")).unwrap_err();
        let position = format!("position {}: ", marked.find('^').unwrap() + 1);
        let message = error.to_string();
        assert!(message.contains(&position) && message.contains(words), "{marked}: {message}");
    }
}

#[test]
fn nesting_has_a_limit() {
    for opening in ["(", "SKIP "] {
        assert!(parse(&(opening.repeat(MAX_DEPTH) + "{a}")).is_ok());
        let error = parse(&(opening.repeat(1_000_000) + "{a}")).unwrap_err();
        assert!(error.to_string().contains("nested more than 100 deep"), "{error}");
    }
}

/// `FUZZ_SEEDS=10000000 cargo test --release -p minicluster-hbase-client fuzz` runs it for longer.
#[test]
fn fuzzed_text_is_parsed_or_refused_at_one_of_its_positions() {
    const SOUND: &[u8] = b"(WHILE RowFilter(<=, 'binary:it''s') OR TimestampsFilter(1, 20)) AND \
        SKIP DependentColumnFilter('f', 'q', true, !=, 'regexstring:.*') AND KeyOnlyFilter()";
    let seeds = std::env::var("FUZZ_SEEDS").map_or(20_000, |count| count.parse().unwrap());
    let mut parsed = 0;
    for seed in 0..seeds {
        let (mut rng, mut text) = (Rng::with_seed(seed), SOUND.to_vec());
        for _ in 0..rng.u8(1..4) {
            let [at, from] = [rng.usize(..=text.len()), rng.usize(..SOUND.len())];
            let cut = at..text.len().min(at + rng.usize(..9));
            match rng.bool() {
                true => drop(text.splice(cut, [rng.u8(..)])),
                false => {
                    drop(text.splice(cut, SOUND[from..].iter().copied().take(rng.usize(..30))))
                }
            }
        }
        let Err(error) = Filter::parse(&text) else {
            parsed += 1;
            continue;
        };
        let position = error.to_string().split([' ', ':']).nth(4).unwrap().parse().unwrap();
        assert!((1..=text.len() + 1).contains(&position), "seed {seed}: {error}");
        assert_eq!(error.kind(), ErrorKind::InvalidInput);
    }
    assert!(parsed > seeds / 200, "only {parsed} texts were parsed");
}
