//! What is refused, and that the refusal says why.

use super::super::Comparator;
use super::super::decode::MAX_DEPTH;
use super::*;

#[track_caller]
fn assert_refused(filter: &Object, cause: &str) {
    let table = [cell(b"r", "f", "q", 1, "short")];
    let error =
        decode(filter, false).and_then(|it| run(it, false, 1, &table)).unwrap_err().to_string();
    assert!(error.contains(cause), "{error}");
}

#[test]
fn custom_classes_are_refused_by_name() {
    let custom = Object { class: "com.example.PageFilter".into(), body: Bytes::new() };
    let nested = list(Kind::MustPassOne, [custom.clone()]);
    assert_refused(&nested, "does not support the filter com.example.PageFilter");
    let error = Comparator::decode(custom.encode_to_vec().into()).unwrap_err().to_string();
    assert!(error.contains("does not support the comparator com.example.PageFilter"), "{error}");
}

#[test]
fn arguments_that_hbase_refuses_are_refused() {
    assert_refused(&limited("PageFilter", -1), "the limit -1 is negative");
    assert_refused(&ranges(&[]), "at least one range");
    assert_refused(&ranges(&["[a,a)"]), "an empty range, 'a' to 'a'");
    assert_refused(&fuzzy(b"ab", &[0]), "differ in length");
    let twice = pb::Keys { keys: vec![bytes("a"); 2] };
    assert_refused(&object("MultipleColumnPrefixFilter", twice), "a prefix is repeated");
    assert_refused(&wrapped("SkipFilter", ranges(&["[a,z)"])), "hides row keys");
}

#[test]
fn a_value_that_is_not_a_long_fails_the_read() {
    let filter = comparing("ValueFilter", Operator::Equal, operand("LongComparator", &[0; 8]));
    assert_refused(&filter, "needs 8 bytes, and met 5");
}

#[test]
fn nesting_is_bounded() {
    let nest = |inner| list(Kind::MustPassOne, [inner]);
    let deepest = (1..MAX_DEPTH).fold(keyed("PrefixFilter", "b"), |inner, _| nest(inner));
    let table = [cell(b"a", "f", "q", 1, ""), cell(b"b", "f", "q", 1, "")];
    assert_eq!(run(decode(&deepest, false).unwrap(), false, 1, &table).unwrap(), table[1..]);
    assert_refused(&nest(deepest), "nested more than 100 deep");
}
