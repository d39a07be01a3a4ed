//! Each filter and each comparison means what its documentation says.

use minicluster::hbase::*;

use crate::target::*;

tests!(filters_choose_rows, filters_choose_cells);

async fn filters_choose_rows(target: &Target) -> Outcome {
    let table = target.filled_table().await?;
    table.put(Put::new(row(7)).column("g", "flag", "on")).await?;
    let [early, late] = [Comparison::less(row(3)), Comparison::greater(row(27))].map(Filter::row);
    let not_first = Filter::value(Comparison::not_equal(row(0)));
    let cases = [
        (Filter::row(Comparison::equal(row(15))), vec![15]),
        (Filter::row(Comparison::less_or_equal(row(1))), vec![0, 1]),
        (Filter::row(Comparison::greater_or_equal(row(28))), vec![28, 29]),
        (Filter::row(Comparison::starts_with("row1")), (10..20).collect()),
        (Filter::row(Comparison::regex(r"\d5$")), vec![5, 15, 25]),
        (Filter::column_value("g", "flag", Comparison::equal("on")), vec![7]),
        (Filter::all([early.clone(), not_first]), vec![1, 2]),
        (Filter::any([early, late]), vec![0, 1, 2, 28, 29]),
        (Filter::all([]), (0..30).collect()),
    ];
    for (filter, expected) in cases {
        assert_eq!(
            keys(&table, Scan::all().filter(filter.clone())).await?,
            rows(expected),
            "{filter:?}"
        );
    }
    Ok(())
}

async fn filters_choose_cells(target: &Target) -> Outcome {
    let table = target.table().await?;
    table
        .put(Put::new("r").column("f", "a", "1").column("f", "ab", "2").column("f", "b", "3"))
        .await?;
    let cases = [
        (Filter::qualifier(Comparison::greater("a")), "f:ab=2 f:b=3"),
        (Filter::value(Comparison::less("2")), "f:a=1"),
        (Filter::column_prefix("a"), "f:a=1 f:ab=2"),
        (Filter::column_range("ab".."b"), "f:ab=2"),
        (Filter::column_range(..="ab"), "f:a=1 f:ab=2"),
        (Filter::column_page(1, 1), "f:ab=2"),
        (Filter::first_key_only(), "f:a=1"),
        (Filter::key_only(), "f:a= f:ab= f:b="),
    ];
    for (filter, expected) in cases {
        assert_eq!(
            cells(&table.get(Get::new("r").filter(filter.clone())).await?),
            expected,
            "{filter:?}"
        );
    }
    Ok(())
}
