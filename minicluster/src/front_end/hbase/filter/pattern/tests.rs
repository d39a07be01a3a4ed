use super::reader::{CANON_EQ, CASE_INSENSITIVE, LITERAL};
use super::*;

fn find(pattern: &str, flags: u32, text: &str) -> Result<bool> {
    Pattern::new(pattern, flags, &mut Allowance::new())?.is_in(text)
}

#[test]
fn patterns_mean_what_they_mean_to_java() {
    for (pattern, matching, other) in [
        (r"^\w\d\s$", "a1 ", "é1 "),
        (r"(?U)^\w$", "é", "-"),
        ("a.b", "a-b", "a\rb"),
        ("a$", "a\r\n", "a\n\n"),
        (r"\r$", "\r", "\r\n"),
        ("(?m)^b$", "a\rb\r\n", "ab\n"),
        ("(?i)k[é-ë]", "Ké", "kÉ"),
        ("(?iu)é", "É", "e"),
        ("((?i)a)b", "Ab", "AB"),
        (r"^\Qa.\E+$", "a..", "a.a."),
        (r"\<a\>", "<a>", "a"),
        ("[[:alpha:]]", ":", "b"),
        ("[]a-b&&[^b]]", "]", "b"),
        (r"\p{Punct}\P{Alpha}", "-1", "-a"),
        (r"\0101\x42\u0043\cJ\uD83D\uDE00", "ABC\n😀", "ABC\n"),
        ("(?x) a b {2} # c", "abb", "a b"),
    ] {
        assert!(find(pattern, 0, matching).unwrap(), "{pattern} in {matching:?}");
        assert!(!find(pattern, 0, other).unwrap(), "{pattern} in {other:?}");
    }
    assert!(find(r"a(\E", LITERAL | CASE_INSENSITIVE, r"A(\e").unwrap());
}

#[test]
fn what_would_differ_from_java_is_refused_by_name() {
    for (pattern, flags, text, name) in [
        ("a(?!b)", 0, "", "look-ahead"),
        (r"(a)\1", 0, "", "back reference"),
        ("a*+", 0, "", "possessive"),
        ("(?>a)", 0, "", "atomic"),
        (r"\p{InGreek}", 0, "", "InGreek"),
        ("a", CANON_EQ, "", "CANON_EQ"),
        ("(a$)\n", 0, "a\n", "after `$`"),
        ("(?m)^$", 0, "a\n", "MULTILINE `^`"),
        ("(?m)a$", 0, "a\u{85}b", "U+0085"),
        ("((a{999}){999}){999}", 0, "", "so much repetition"),
        (&"(".repeat(9_999), 0, "", "nested"),
        (&"[".repeat(9_999), 0, "", "nested"),
        (&r"(?iu)[a-\x{10FFFF}]".repeat(33), 0, "", "Unicode classes"),
        (&r"\pL".repeat(33), 0, "", "Unicode classes"),
    ] {
        let error = find(pattern, flags, text).unwrap_err().to_string();
        assert!(error.contains("does not support") && error.contains(name), "{pattern}: {error}");
    }
}

#[test]
fn a_filter_may_have_many_small_patterns_and_few_large_ones() {
    let mut allowance = Allowance { large_patterns: 1 };
    assert!(Pattern::new("a{9999}", 0, &mut allowance).is_ok());
    assert!(Pattern::new("a{9999}", 0, &mut allowance).is_err());
    assert!(Pattern::new(r"^user-\d{4}-.*$", 0, &mut allowance).is_ok());
}

#[test]
fn a_whole_match_takes_all_of_the_name() {
    let matches = whole_match("a|ns:b.*").unwrap();
    assert_eq!(["a", "ab", "ns:bc", "xns:b"].map(matches), [true, false, true, false]);
    assert!(whole_match("a)(b").is_err());
}

#[test]
fn any_pattern_is_refused_or_becomes_one_that_the_crate_takes() {
    let pieces =
        r"a é ( ) (? (?x) (?i) [ ] [^ - && \ \Q \E \x \u \p \b \w { } {2} 0 , * ? | ^ $ . # : <";
    let pieces: Vec<_> = pieces.split(' ').chain([" ", "\n"]).collect();
    let mut random = fastrand::Rng::with_seed(1);
    let mut translated = 0;
    for _ in 0..5_000 {
        let pattern: String =
            (0..random.u8(..7)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        if let Ok((source, _)) = translate(&pattern, random.u32(..128) & !LITERAL) {
            assert!(Regex::new(&source).is_ok(), "{pattern} became {source}");
            translated += 1;
        }
    }
    assert!(translated > 1_000, "{translated}");
}
