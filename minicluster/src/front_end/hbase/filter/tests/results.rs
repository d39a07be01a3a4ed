//! What filters pass. A cell is written `row/family:qualifier@timestamp=value`.

use super::*;

fn scan_with(filter: &Object, is_reversed: bool, versions: u32, table: &str) -> String {
    let parse = |text: &str| match text.split(['/', ':', '@', '=']).collect::<Vec<_>>()[..] {
        [row, family, qualifier, at, value] => {
            cell(row.as_bytes(), family, qualifier, at.parse().unwrap(), value)
        }
        _ => panic!("{text} is not a cell"),
    };
    let show = |cell: &Cell| {
        let [row, family, qualifier, value] =
            [&cell.row, &cell.family, &cell.qualifier, &cell.value].map(|part| part.escape_ascii());
        format!("{row}/{family}:{qualifier}@{}={value}", cell.timestamp)
    };
    let table: Vec<_> = table.split(' ').map(parse).collect();
    let kept = run(decode(filter, is_reversed).unwrap(), is_reversed, versions, &table).unwrap();
    kept.iter().map(show).collect::<Vec<_>>().join(" ")
}

fn scan(filter: &Object, table: &str) -> String {
    scan_with(filter, false, u32::MAX, table)
}

/// Which of `keys` pass, which must be the same in both directions.
fn passing<K: AsRef<[u8]>>(filter: &Object, keys: &[K]) -> Vec<Bytes> {
    let table: Vec<_> = keys.iter().map(|key| cell(key.as_ref(), "f", "q", 1, "")).collect();
    let [forward, mut reverse] = [false, true].map(|is_reversed| {
        run(decode(filter, is_reversed).unwrap(), is_reversed, 1, &table).unwrap()
    });
    reverse.reverse();
    assert_eq!(forward, reverse);
    forward.into_iter().map(|cell| cell.row).collect()
}

fn is_x(qualifier: &str, filter_if_missing: bool) -> pb::ColumnValue {
    pb::ColumnValue {
        family: bytes("g"),
        qualifier: bytes(qualifier),
        operator: Operator::Equal.into(),
        comparator: Some(binary("x")),
        filter_if_missing,
        latest_version_only: true,
    }
}

fn columns(limit: i32, offset: i32) -> Object {
    object("ColumnPaginationFilter", pb::ColumnPagination { limit, offset, first_qualifier: None })
}

#[test]
fn an_operator_has_the_stored_bytes_on_its_left() {
    let less = comparing("RowFilter", Operator::Less, binary("b"));
    assert_eq!(passing(&less, &["a", "b", "c"]), ["a"]);
}

#[test]
fn versions_are_counted_after_the_filter() {
    let filter = comparing("ValueFilter", Operator::Equal, binary("x"));
    let table = "r/f:a@3=y r/f:a@2=x r/f:a@1=x r/f:b@1=x";
    assert_eq!(scan_with(&filter, false, 1, table), "r/f:a@2=x r/f:b@1=x");
}

#[test]
fn leaving_a_row_leaves_only_one_family() {
    let filter = keyed("ColumnPrefixFilter", "b");
    assert_eq!(scan(&filter, "r/f:a@1= r/f:b@1= r/f:c@1= r/g:b@1="), "r/f:b@1= r/g:b@1=");
}

#[test]
fn a_counter_does_not_see_the_cells_that_a_seek_passes() {
    let filter = list(Kind::MustPassAll, [columns(2, 0), keyed("ColumnPrefixFilter", "c")]);
    let table = "r/f:a@1= r/f:b@1= r/f:c@1=";
    assert_eq!(scan(&filter, table), "r/f:c@1=");
    assert_eq!(scan_with(&filter, true, 1, table), "", "a reverse scan steps instead");
}

#[test]
fn a_filter_does_not_see_the_rows_that_a_seek_passes() {
    let until_b =
        wrapped("WhileMatchFilter", comparing("RowFilter", Operator::NotEqual, binary("b")));
    let filter = list(Kind::MustPassAll, [until_b, keyed("PrefixFilter", "c")]);
    assert_eq!(scan(&filter, "a/f:q@1= b/f:q@1= c/f:q@1="), "c/f:q@1=");
    assert_eq!(scan(&filter, "a/f:q@1= b/g:q@1= c/f:q@1="), "", "the store of g has not jumped");
}

#[test]
fn an_alternative_does_not_see_the_versions_that_it_stepped_over() {
    let filter = list(
        Kind::MustPassOne,
        [columns(2, 0), comparing("ValueFilter", Operator::Equal, binary("x"))],
    );
    let table = "r/f:a@3=y r/f:a@2=y r/f:a@1=x r/f:b@1=y r/f:c@1=y";
    assert_eq!(scan(&filter, table), "r/f:a@3=y r/f:a@1=x r/f:b@1=y");
}

#[test]
fn only_alternatives_that_keep_a_cell_transform_it() {
    let lengths = object("KeyOnlyFilter", pb::KeyOnly { length_as_value: true });
    let lengths_of_a = list(Kind::MustPassAll, [keyed("ColumnPrefixFilter", "a"), lengths]);
    let filter = list(Kind::MustPassOne, [lengths_of_a, keyed("ColumnPrefixFilter", "b")]);
    assert_eq!(scan(&filter, "r/f:a@1=xy r/f:b@1=xy"), r"r/f:a@1=\x00\x00\x00\x02 r/f:b@1=xy");
}

#[test]
fn a_page_counts_rows_that_a_later_member_rejects() {
    let (page, test) =
        (limited("PageFilter", 1), object("SingleColumnValueFilter", is_x("q", true)));
    let table = "a/g:p@1=x b/g:q@1=x c/g:q@1=x";
    assert_eq!(scan(&list(Kind::MustPassAll, [test.clone(), page.clone()]), table), "b/g:q@1=x");
    assert_eq!(scan(&list(Kind::MustPassAll, [page, test]), table), "");
}

#[test]
fn a_wrapper_makes_a_page_count_each_row_twice() {
    let filter = wrapped("FilterWrapper", limited("PageFilter", 4));
    assert_eq!(scan(&filter, "a/f:q@1= b/f:q@1= c/f:q@1="), "a/f:q@1= b/f:q@1=");
}

#[test]
fn families_that_were_put_off_come_back_in_order() {
    let filter = object(
        "SingleColumnValueExcludeFilter",
        pb::SingleColumnValueExclude { test: is_x("q", true) },
    );
    let table = "a/f:q@1= a/g:q@1=x a/g:r@1= a/h:q@1= b/f:q@1= b/g:q@1=y c/f:q@1=";
    assert_eq!(scan(&filter, table), "a/f:q@1= a/g:r@1= a/h:q@1=");
}

#[test]
fn one_column_too_many_closes_the_store_but_not_the_scan() {
    let table = "a/f:p@1= a/f:q@1= b/f:p@1= b/g:p@1=";
    assert_eq!(scan(&limited("ColumnCountGetFilter", 1), table), "a/f:p@1= b/g:p@1=");
}

#[test]
fn a_prefix_finds_its_rows_next_to_any_neighbour() {
    assert_eq!(passing(&keyed("PrefixFilter", "b"), &["a", "b", "bz", "c", "d"]), ["b", "bz"]);
    let keys: [&[u8]; 5] = [b"a", b"a\xFF", b"a\xFF\xFF", b"b", b"c"];
    let filter = object("PrefixFilter", pb::Key { key: Some(keys[1].into()) });
    assert_eq!(passing(&filter, &keys), keys[1..3]);
}

#[test]
fn fuzzy_hints_pass_over_no_row_that_fits() {
    let digits = [0, 1, 0x7F, 0xFE, 0xFF];
    let keys: Vec<_> =
        (0..125).map(|n| [n / 25, n / 5 % 5, n % 5].map(|digit| digits[digit])).collect();
    for mask in (1..8).map(|bits| [bits >> 2, bits >> 1 & 1, bits & 1]) {
        for key in &keys {
            let fits = |row: &&[u8; 3]| (0..3).all(|at| mask[at] == 1 || row[at] == key[at]);
            let expected: Vec<_> = keys.iter().filter(fits).map(|row| &row[..]).collect();
            assert_eq!(passing(&fuzzy(key, &mask), &keys), expected, "{key:?} with {mask:?}");
        }
    }
}

#[test]
fn ranges_pass_their_union_in_whatever_order_they_come() {
    let keys = ["a", "b", "c", "d", "e", "f", "g", "h"];
    assert_eq!(
        passing(&ranges(&["(f,)", "(b,d)", "(d,e]", "[,a]"]), &keys),
        ["a", "c", "e", "g", "h"]
    );
    assert_eq!(passing(&ranges(&["(b,f)", "[c,d]", "[b,c)"]), &keys), ["b", "c", "d", "e"]);
    assert_eq!(passing(&ranges(&["[g,)", "[g,h)", "[a,b)", "[b,b]"]), &keys), ["a", "b", "g", "h"]);
}

#[test]
fn one_seed_draws_one_sample() {
    let table: Vec<_> = (0..200).map(|row| cell(&[row], "f", "q", 1, "")).collect();
    let message =
        Bytes::from(object("RandomRowFilter", pb::RandomRow { chance: 0.25 }).encode_to_vec());
    let sample = |seed| {
        run(Filter::decode(message.clone(), false, seed).unwrap(), false, 1, &table).unwrap()
    };
    assert_eq!(sample(1), sample(1));
    assert_ne!(sample(1), sample(2));
    assert!((30..70).contains(&sample(1).len()));
}

#[test]
fn a_filter_that_is_done_also_closes_a_store_whose_cells_the_read_does_not_see() {
    let filter = decode(&limited("ColumnCountGetFilter", 1), false).unwrap();
    let mut walk = Walk::new(Some(filter), 1, 0..usize::MAX, None);
    let found = |row, family, qualifier| Found::Cell(cell(row, family, qualifier, 1, ""));
    let first = [found(b"a", "f", "1"), found(b"a", "f", "2"), Found::Hidden(bytes("g"))];
    assert_eq!(walk_row(&mut walk, b"a", first).unwrap().1.len(), 1);
    assert_eq!(walk_row(&mut walk, b"b", [found(b"b", "g", "1")]).unwrap().0, Fate::Unread);
}
