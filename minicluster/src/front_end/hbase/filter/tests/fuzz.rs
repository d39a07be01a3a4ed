//! Random trees, some with damaged bytes, over random tables.

use fastrand::Rng;

use super::*;

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

fn key(random: &mut Rng) -> Bytes {
    let length = pick(random, &[0, 1, 1, 1, 2, 2, 8]);
    (0..length).map(|_| pick(random, b"\0\x01fg\xFF")).collect()
}

fn comparator(random: &mut Rng) -> Object {
    let key = key(random);
    match random.u8(..6) {
        0 => object(
            "BitComparator",
            pb::Bit { operand: pb::Key { key: Some(key) }, operation: random.i32(1..4) },
        ),
        1 => object(
            "BinaryComponentComparator",
            pb::BinaryComponent { operand: key, offset: pick(random, &[1, u32::MAX]) },
        ),
        2 => object("SubstringComparator", pb::Substring { substring: "F".into() }),
        3 => object(
            "RegexStringComparator",
            pb::RegexString {
                pattern: "^f.$".into(),
                flags: random.u32(..128),
                ..Default::default()
            },
        ),
        _ => {
            let kind = pick(random, &["Binary", "BinaryPrefix", "Long", "BigDecimal", "Null"]);
            operand(&format!("{kind}Comparator"), &key)
        }
    }
}

fn tree(random: &mut Rng, depth: u32) -> Object {
    let (first, second, flag, other_flag) =
        (key(random), key(random), random.bool(), random.bool());
    let number = pick(random, &[0, 1, 2, 3, i32::MAX]);
    let comparison =
        pb::Comparison { operator: random.i32(0..7), comparator: Some(comparator(random)) };
    let test = pb::ColumnValue {
        family: bytes("f"),
        qualifier: first.clone(),
        operator: comparison.operator,
        comparator: comparison.comparator.clone(),
        filter_if_missing: flag,
        latest_version_only: other_flag,
    };
    let mut named = |kinds: &[&str]| format!("{}Filter", pick(&mut random.fork(), kinds));
    let comparing = named(&["Row", "Family", "Qualifier", "Value", "DependentColumn"]);
    let with_keys = named(&[
        "Prefix",
        "InclusiveStop",
        "ColumnPrefix",
        "MultipleColumnPrefix",
        "FirstKeyValueMatchingQualifiers",
    ]);
    let with_number = named(&[
        "Page",
        "ColumnCountGet",
        "ColumnPagination",
        "KeyOnly",
        "FirstKeyOnly",
        "FilterAll",
    ]);
    let testing = named(&["SingleColumnValue", "ColumnValue"]);
    match random.u8(..if depth == 0 { 10 } else { 20 }) {
        0 => object(&comparing, pb::Comparing { comparison }),
        1 => object(&with_keys, pb::Keys { keys: vec![first, second] }),
        2 => limited(&with_number, number.into()),
        3 => object(&testing, test),
        4 => object("SingleColumnValueExcludeFilter", pb::SingleColumnValueExclude { test }),
        5 => fuzzy(&first, &first.iter().map(|_| random.u8(..2)).collect::<Vec<_>>()),
        6 => ranges(&["(f,g]", "[g,)", "(,f)"][random.usize(..3)..]),
        7 => object(
            "ColumnRangeFilter",
            pb::ColumnRange {
                min: Some(first),
                includes_min: flag,
                max: Some(second),
                includes_max: other_flag,
            },
        ),
        8 => object(
            "TimestampsFilter",
            pb::Timestamps { timestamps: vec![number.into()], can_hint: flag },
        ),
        9 => object("RandomRowFilter", pb::RandomRow { chance: random.f32() }),
        10..13 => wrapped(
            pick(random, &["SkipFilter", "WhileMatchFilter", "FilterWrapper"]),
            tree(random, depth - 1),
        ),
        _ => {
            let members: Vec<_> = (0..random.u8(..4)).map(|_| tree(random, depth - 1)).collect();
            list(if flag { Kind::MustPassAll } else { Kind::MustPassOne }, members)
        }
    }
}

/// A cell's place in a forward scan.
fn place(cell: &Cell) -> (Bytes, Bytes, Bytes, u64) {
    (cell.row.clone(), cell.family.clone(), cell.qualifier.clone(), !cell.timestamp)
}

fn table(random: &mut Rng) -> Vec<Cell> {
    let mut cells: Vec<_> = (0..60)
        .map(|_| Cell {
            qualifier: key(random),
            value: key(random),
            ..cell(&key(random), pick(random, &["f", "g"]), "", random.u64(..4), "")
        })
        .collect();
    cells.sort_by_key(place);
    cells.dedup_by_key(|cell| place(cell));
    cells
}

#[test]
fn any_filter_is_refused_or_passes_cells_of_the_table_in_order() {
    let (mut refused, mut selective) = (0, 0);
    for seed in 0..3_000 {
        let random = &mut Rng::with_seed(seed);
        let mut message = tree(random, 3).encode_to_vec();
        if seed % 3 == 0 {
            // Most bytes spell a class. The last ones are arguments.
            let at = message.len() - 1 - random.usize(..12);
            message[at] = random.u8(..);
        }
        let (table, is_reversed, versions) = (table(random), random.bool(), random.u32(..3));
        let filter = Filter::decode(message.into(), is_reversed, seed);
        let Ok(mut kept) = filter.and_then(|filter| run(filter, is_reversed, versions, &table))
        else {
            refused += 1;
            continue;
        };
        kept.sort_by_key(|cell| cell.row.clone());
        let mut stored = table.iter().map(place);
        assert!(kept.iter().all(|cell| stored.any(|it| it == place(cell))), "seed {seed}");
        let mut columns = kept.chunk_by(|a, b| {
            (&a.row, &a.family, &a.qualifier) == (&b.row, &b.family, &b.qualifier)
        });
        assert!(columns.all(|column| column.len() <= versions as usize), "seed {seed}");
        selective += usize::from((1..table.len() / 2).contains(&kept.len()));
    }
    assert!(refused > 100 && selective > 100, "{refused} refused, {selective} selective");
}
