//! Files with a row on each line.

use minicluster::Mutation;

use super::{Site, awkward};

const USERS: &str = "id,name,city\n1,Ada,London\n";

#[test]
fn an_ordinary_file_gives_a_row_for_each_line() {
    let site = Site::start();
    let clean = "id,name,info:city\n007,\"Zoë \"\"Z\"\"\",\n2,,\"Paris, TX\"\n3,,\n";
    let json = r#"{"id":"007","name":"Zoë \"Z\"","info:city":null}
        {"info:city":"Paris, TX","id":2,"name":""}
        {"id":3}"#;
    let reordered = "name,ID,info:city\n\"Zoë \"\"Z\"\"\",007,\n,2,\"Paris, TX\"\n";
    let with = |delimiter| clean.replace(',', delimiter).replace(&format!("{delimiter} "), ", ");
    let files: [(&str, String, &[&str]); 12] = [
        ("clean.csv", clean.into(), &[]),
        ("excel.csv", format!("\u{feff}{}", with(";").replace('\n', "\r\n")), &[]),
        ("tabs.txt", with("\t"), &[]),
        ("padded.csv", with(", "), &[]),
        ("quoted.csv", clean.replace("id,name", "\"i;d\", \"name\" "), &[]),
        ("blanks.csv", format!("\n \r\n,,\r\n{}", clean.replace('\n', ",,\n\n,,\n")), &[]),
        ("joined.csv", format!("{clean}\u{feff}id,name,info:city\n"), &[]),
        ("pandas.csv", clean.replace("id,", ","), &[]),
        ("index.csv", format!(",{}", clean.trim_end().replace('\n', "\n1,")), &["--ignore="]),
        ("reordered.csv", reordered.into(), &["--row-key", "id"]),
        ("clean.jsonl", json.into(), &[]),
        ("notes", json.replace('}', r#","notes":[1]}"#), &["--ignore", "notes"]),
    ];
    for (name, content, flags) in files {
        let table = site.table(name);
        let said = site.import(&table, name, content, flags).unwrap();
        assert!(said.starts_with("imported 2 cells in 2 rows"), "{name}: {said}");
        assert_eq!(
            site.listing(&table),
            ["007/cf/name=Zoë \"Z\"", "2/info/city=Paris, TX"],
            "{name}"
        );
    }
}

#[test]
fn a_column_without_a_family_gets_the_flags_or_the_tables_only_one() {
    let site = Site::start();
    let cases: [(&str, &str, &[&str], &str, bool); 3] = [
        ("one", "info", &[], "info", false),
        ("two", "a,b", &[], "cf", true),
        ("chosen", "a,b", &["--family", "b"], "b", false),
    ];
    for (name, families, flags, family, warns) in cases {
        site.run(&["create-table", name, "--families", families]).unwrap();
        let table = site.runtime.block_on(site.client.table(name)).unwrap();
        let said = site.import(&table, "users.csv", USERS, flags).unwrap();
        let choices =
            format!("keys from the column \"id\"; columns without a family went into \"{family}\"");
        assert!(said.contains(&choices), "{said}");
        assert_eq!(said.contains("does not declare"), warns, "{said}");
        assert_eq!(
            site.listing(&table),
            [format!("1/{family}/city=London"), format!("1/{family}/name=Ada")]
        );
    }
    let (code, _, error) = site.up.try_run("create-table spaced --families 'a, b'");
    assert!(code == 2 && error.contains("\" b\" cannot be a family"), "{error}");
    let said = site.import(&site.table("json"), "users.csv", USERS, &["--json"]).unwrap();
    assert_eq!(said, "{\"cells\":2,\"family\":\"cf\",\"rows\":1}\n");
}

#[test]
fn a_misspelled_header_of_cells_is_not_taken_for_one_of_rows() {
    let site = Site::start();
    let table = site.table("t");
    for header in [
        "row,family,qualifer,value",
        "Rwo,Famly,Qualifer,Vaule",
        "rowKey,columnFamily,columnQualifier,value",
        "key,cf,cq,value",
        "row,colfam,colqual,val",
        "row_key,column family,column-qualifier,v",
    ] {
        let members: Vec<_> = header.split(',').map(|name| format!("\"{name}\":1")).collect();
        for content in [format!("{header}\n1,1,1,1\n"), format!("{{{}}}", members.join(","))] {
            let error = site.import(&table, "t", content, &[]).unwrap_err();
            assert!(error.contains("line 1: ") && error.contains("--layout rows"), "{error}");
        }
    }
    assert_eq!(site.cells(&table), []);

    site.import(&table, "t", "row,family,qualifier,value\n1,a,,\n", &["--layout=rows"]).unwrap();
    site.import(&table, "t", "id,family,value,encoding\n2,b,,ascii\n", &[]).unwrap();
    assert_eq!(site.listing(&table), ["1/cf/family=a", "2/cf/encoding=ascii", "2/cf/family=b"]);
}

#[test]
fn data_that_looks_like_a_header_is_data() {
    let site = Site::start();
    let files = [
        ("id,title,author\n1,Family Values,Ann Rowe\nrowan,family,value\n", 4),
        ("id,doc\n1,\"notes\nrow,family,qualifier,value\nx,f,q,v\"\n", 1),
        ("row,f:a,f:b,f:c\nrow,family,qualifier,value\n", 3),
        ("word,translation\nhund,dog\nWord,Translation\n", 2),
    ];
    for (number, (content, cells)) in files.into_iter().enumerate() {
        let table = site.table(&format!("t{number}"));
        let said = site.import(&table, "t.csv", content, &[]).unwrap();
        assert!(said.contains("with keys from"), "{content}: {said}");
        assert_eq!(site.cells(&table).len(), cells, "{content}");
    }
}

#[test]
fn a_bad_file_of_rows_is_refused_by_line_and_cause_and_imports_nothing() {
    let site = Site::start();
    let table = site.table("t");
    for (content, expected) in [
        (
            "id,name\n1,\"A\nda\"\n,Bob\n",
            "line 4: the key is empty; keys come from the column \"id\"",
        ),
        ("id,name\n1,Ada\n2,Bob\n1,\n", "line 4: the key \"1\" is on line 2 too"),
        ("id,name\n1,Ada,London\n", "line 2: the header on line 1 has 2 fields, and this has 3"),
        ("id,,name\n1,x,Ada\n", "line 2: \"x\" is in column 2, which has no name"),
        ("id,name,cf:name\n", "line 1: the column \"cf:name\" is there twice"),
        ("id,name,id\n", "line 1: the column \"id\" is there twice"),
        ("Users,,\nid,name\n", "line 1: the header \"Users\" needs a column for the key and one"),
        ("id;price, net\n1;1,5\n", "line 1: the header \"id;price, net\" has both ',' and ';'"),
        ("{\"id\":1}\n{\"id\":null}", "line 2: the key is empty"),
        ("{\"id\":1}\n{\"id\":\"1\"}", "line 2: the key \"1\" is on line 1 too"),
        ("{\"id\":1}\n{\"name\":\"x\"}", "line 2: the key's column \"id\" is not among \"name\""),
        ("{\"id\":1,\"tags\":[]}", "line 1: the member \"tags\" is nested JSON"),
        ("{\"id\":1,\"\":2}", "line 1: \"\" cannot name a column"),
    ] {
        let error = site.import(&table, "t", content, &[]).unwrap_err();
        assert!(error.contains(expected), "{error} lacks {expected}");
    }
    let error = site.import(&table, "t", USERS, &["--ignore", "citty"]).unwrap_err();
    assert!(error.contains("there is no column \"citty\" to ignore"), "{error}");
    let error = site.import(&table, "t.csv", r#"{"id":1,"a":2}"#, &[]).unwrap_err();
    assert!(error.contains("--format jsonl"), "{error}");
    assert_eq!(site.cells(&table), []);
}

#[test]
fn rows_come_back_from_each_format() {
    let site = Site::start();
    let (source, random) = (site.table("source"), &mut fastrand::Rng::with_seed(0));
    let columns = [("f", "value"), ("", "a;b|c"), ("g", "é \"x\", y"), ("g", ""), ("g", "a:b")];
    for number in 0..200 {
        let mut row = Mutation::new([awkward(random), format!("/{number}").into()].concat());
        for (family, qualifier) in columns.into_iter().skip(number % columns.len()) {
            let value = std::iter::repeat_with(|| awkward(random)).find(|value| !value.is_empty());
            row = row.put(family, qualifier, value.unwrap());
        }
        site.runtime.block_on(source.mutate(row)).unwrap();
    }
    let contents = |table| {
        let cells = site.cells(table).into_iter();
        cells.map(|cell| [cell.row, cell.family, cell.qualifier, cell.value]).collect::<Vec<_>>()
    };
    let copies = ["csv", "tsv", "jsonl"].map(|format| site.table(format));
    for copy in &copies {
        let path = site.path(&format!("t.{}", copy.name()));
        site.run(&["export", "source", &path, "--layout=rows"]).unwrap();
        site.run(&["import", copy.name(), &path]).unwrap();
        assert!(contents(copy) == contents(&source), "{}", copy.name());
    }
}

#[test]
fn an_export_of_rows_is_plain_unless_a_value_needs_encoding() {
    let site = Site::start();
    let table = site.table("t");
    let export = || site.run(&["export", "t", "--layout=rows"]).unwrap();
    site.import(&table, "empty.csv", export(), &[]).unwrap();
    site.import(&table, "users.csv", USERS, &[]).unwrap();
    assert_eq!(export(), "row,cf:city,cf:name\n1,London,Ada\n");
    site.import(&table, "sum.csv", "id,name\n2,=1+1\n", &[]).unwrap();
    assert_eq!(export(), "row,cf:city,cf:name,(encoding)\n1,London,Ada,\n2,,%3D1+1,percent\n");
}

#[test]
fn an_export_of_rows_refuses_a_cell_that_would_not_come_back() {
    let site = Site::start();
    let cells = [
        ("a,f,q,,", "an empty value"),
        ("a,f,q,v,a", "a visibility"),
        (",f,q,v,", "a blank row key"),
        ("row,f,q,f:q,", "the same as the header"),
        ("a,f:g,q,v,", "a name that"),
        ("a,=f,q,v,", "a name that"),
        ("a,f,q ,v,", "a name that"),
    ];
    for (number, (cell, cause)) in cells.into_iter().enumerate() {
        let table = site.table(&format!("t{number}"));
        site.import(
            &table,
            "t.csv",
            format!("row,family,qualifier,value,visibility\n{cell}\n"),
            &[],
        )
        .unwrap();
        let path = site.path("out.csv");
        let error =
            site.run(&["export", table.name(), &path, "--layout=rows", "--auth=a"]).unwrap_err();
        assert!(error.contains(cause) && error.contains("--layout cells"), "{error}");
    }
}
