//! `import` and `export`. What they did is checked through the library.

mod rows;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::sync::Arc;

use minicluster::fs::FileSystem;
use minicluster::{
    Cell, Client, FamilyOptions, RemoteCluster, Scan, SortedFileWriter, Table, TableOptions,
};
use tokio::runtime::Runtime;

use crate::fixture::{self, Up};

/// A cluster, a connection to it, and a directory for files.
struct Site {
    client: Client,
    fs: Arc<dyn FileSystem>,
    runtime: Runtime,
    files: tempfile::TempDir,
    up: Up,
}

impl Site {
    fn start() -> Self {
        let (up, runtime) = (Up::start(""), Runtime::new().unwrap());
        let cluster = runtime.block_on(RemoteCluster::connect(up.gateway())).unwrap();
        let files = tempfile::tempdir().unwrap();
        Self { client: cluster.client(), fs: cluster.filesystem(), runtime, files, up }
    }

    fn run(&self, arguments: &[&str]) -> Outcome {
        let mut command = self.up.command("");
        command.args(arguments);
        match fixture::run(command, b"") {
            (0, out, err) if err.is_empty() => Ok(out),
            (1, out, err) if out.is_empty() => Err(err),
            ran => panic!("{arguments:?}: {ran:?}"),
        }
    }

    fn path(&self, name: &str) -> String {
        self.files.path().join(name).to_str().unwrap().into()
    }

    /// An empty table that keeps three versions.
    fn table(&self, name: &str) -> Table {
        let options = TableOptions::new().default_family(FamilyOptions::new().max_versions(3));
        self.runtime.block_on(self.client.create_table_with(name, options.splits(["m"]))).unwrap()
    }

    fn cells(&self, table: &Table) -> Vec<Cell> {
        let scan = Scan::new(..).versions(u32::MAX).authorizations(["a", "b"]);
        self.runtime.block_on(async { table.scan(scan).await?.into_vec().await }).unwrap()
    }

    /// Each version as `row/family/qualifier=value`.
    fn listing(&self, table: &Table) -> Vec<String> {
        let show =
            |c: Cell| [&c.row[..], b"/", &c.family, b"/", &c.qualifier, b"=", &c.value].concat();
        self.cells(table).into_iter().map(|cell| String::from_utf8(show(cell)).unwrap()).collect()
    }

    fn import(
        &self,
        table: &Table,
        name: &str,
        content: impl AsRef<[u8]>,
        flags: &[&str],
    ) -> Outcome {
        fs::write(self.path(name), content).unwrap();
        let outcome = self.run(&[&["import", table.name(), &self.path(name)], flags].concat());
        assert_eq!(self.runtime.block_on(self.fs.list("/tmp")).unwrap(), []);
        outcome
    }
}

/// What a command printed: to standard output if it succeeded, or else to standard error.
type Outcome = Result<String, String>;

const HEADER: &str = "row,family,qualifier,value\n";

/// Bytes that are made of what formats give a meaning to.
fn awkward(random: &mut fastrand::Rng) -> Vec<u8> {
    const PIECES: &str = ",~;~|~\t~\"~\\~\n~\r~ ~%~%41~=~-~+~@~#~{~0~1~a~z~é~\0~\x1b~\x7f~\u{9b}~\u{feff}~\u{202e}~row~null";
    let pieces: Vec<_> = PIECES.split('~').collect();
    let piece = |random: &mut fastrand::Rng| match random.u8(..20) {
        0 => vec![random.u8(..)],
        _ => pieces[random.usize(..pieces.len())].into(),
    };
    (0..random.usize(..4)).flat_map(|_| piece(random)).collect()
}

#[test]
fn any_cells_come_back_from_each_format() {
    let site = Site::start();
    for seed in 0..3 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let source = site.table(&format!("source{seed}"));
        let written = site.runtime.block_on(async {
            let directory = format!("/seed{seed}");
            let mut cells = BTreeMap::new();
            for _ in 0..700 {
                let visibility = random.choice(["", "", "a&b", "\"x,\\\"y\"|a"]).unwrap();
                let column = [(); 3].map(|()| awkward(random));
                for timestamp in
                    [u64::MAX, random.u64(1..u64::MAX), 0].into_iter().skip(random.usize(..3))
                {
                    cells.insert((column.clone(), visibility, Reverse(timestamp)), awkward(random));
                }
            }
            let mut file = SortedFileWriter::create(&*site.fs, &format!("{directory}/0")).await?;
            for (([row, family, qualifier], visibility, Reverse(timestamp)), value) in &cells {
                file.put_with_visibility(row, family, qualifier, visibility, *timestamp, value)
                    .await?;
            }
            file.finish().await?;
            source.import(directory).await
        });
        written.unwrap();
        let cells = site.cells(&source);
        assert!(cells.len() > 1000);

        for format in ["csv", "tsv", "jsonl"] {
            let (path, copy) =
                (site.path(&format!("t.{format}")), site.table(&format!("{format}{seed}")));
            let export = ["export", source.name(), &path, "--all-versions", "--auth=a", "--auth=b"];
            site.run(&export).unwrap();
            let text = fs::read_to_string(&path).unwrap();
            let is_obeyed = |c: char| (c.is_control() && !"\t\n".contains(c)) || c == '\u{202e}';
            assert!(!text.contains(is_obeyed), "seed {seed}, {format}");

            site.run(&["import", copy.name(), &path]).unwrap();
            assert!(site.cells(&copy) == cells, "seed {seed}, {format}");
        }
    }
}

#[test]
fn files_as_people_save_them_give_the_same_cells() {
    let site = Site::start();
    let clean = "row,family,qualifier,value\nzoë,f,q,\"say \"\"hi\"\"\"\n007,f,q,C:\\new 50%\n";
    let json = r#"{"row":"zoë","family":"f","qualifier":"q","value":"say \"hi\"","visibility":null}
        {"Row":"007","family":"f","qualifier":"q","value":{"base64":"QzpcbmV3IDUwJQ=="}}"#;
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| -> Vec<u8> {
        format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
    };
    let files: [(&str, Vec<u8>, &[&str]); 18] = [
        ("clean.csv", clean.into(), &[]),
        ("unended.txt", clean.trim_end().into(), &[]),
        ("excel.CSV", format!("\u{feff}{}", clean.replace('\n', "\r\n")).into(), &[]),
        ("mac.csv", clean.replace('\n', "\r").into(), &[]),
        ("semicolons.csv", format!("sep=;\n{}", clean.replace(',', ";")).into(), &[]),
        ("names.csv", clean.replace(HEADER, " Row , FAMILY, \"Qualifier\", Value \n").into(), &[]),
        ("padded.csv", clean.replace(',', " , ").into(), &[]),
        ("blanks.csv", clean.replace('\n', ",,\n\n  \n,,,\n").into(), &[]),
        ("titled.csv", format!("\"Users, 2024,,,\n# a,b,c,d\n\n{clean}").into(), &[]),
        ("joined.csv", format!("{clean}\u{feff}{clean}").into(), &[]),
        ("unicode.txt", utf16(&clean.replace(',', "\t"), u16::to_le_bytes), &[]),
        ("ansi.csv", clean.chars().map(|c| c as u8).collect(), &["--encoding", "windows-1252"]),
        ("notes.csv", clean.replace('\n', ",Notes\n").into(), &["--ignore", "notes"]),
        (
            "index.csv",
            format!(",{}", clean.trim_end().replace('\n', "\n1,")).into(),
            &["--ignore="],
        ),
        (
            "bare.tsv",
            "value\trow\tfamily\tqualifier\nsay \"hi\"\tzoë\tf\tq\nC:\\new 50%\t007\tf\tq".into(),
            &[],
        ),
        ("clean.jsonl", json.into(), &[]),
        ("unnamed", format!("\n{json}\r\n\r\n").into(), &[]),
        ("misnamed.csv", utf16(json, u16::to_be_bytes), &["--format", "jsonl"]),
    ];
    for (name, content, flags) in files {
        let table = site.table(name);
        site.import(&table, name, content, flags).unwrap();
        assert_eq!(site.listing(&table), ["007/f/q=C:\\new 50%", "zoë/f/q=say \"hi\""], "{name}");
    }
}

#[test]
fn fields_mean_what_they_say() {
    let site = Site::start();
    let files: [(&str, &str, &[&str], &str); 6] = [
        ("spaces.csv", "row,family,qualifier,value\n a, f, q, v ", &[], " a/ f/ q= v "),
        ("kept.csv", "row, family, qualifier, value\na, f, q, v", &["--spaces=keep"], "a/ f/ q= v"),
        ("quoted.csv", "row, family, qualifier, value\na, f, q, \" v,\" ", &[], "a/f/q= v,"),
        (
            "lines.csv",
            "row,family,qualifier,value\n\u{feff}a,,,\"1\r\n2\"",
            &[],
            "\u{feff}a//=1\r\n2",
        ),
        (
            "raw.tsv",
            "row\tfamily\tqualifier\tvalue\na\tf\tq\t\"x\" y",
            &["--no-quoting"],
            "a/f/q=\"x\" y",
        ),
        (
            "bare.jsonl",
            r#"{"row":7,"family":true,"qualifier":1e3,"value":1.10}"#,
            &[],
            "7/true/1e3=1.10",
        ),
    ];
    for (name, content, flags, cell) in files {
        let table = site.table(name);
        site.import(&table, name, content, flags).unwrap();
        assert_eq!(site.listing(&table), [cell], "{name}");
    }
}

#[test]
fn a_bad_file_is_refused_by_line_and_cause_and_imports_nothing() {
    let site = Site::start();
    let table = site.table("t");
    let refuses = |name: &str, content: &[u8], expected: &str| {
        let error = site.import(&table, name, content, &[]).unwrap_err();
        assert!(error.contains(&format!("{name}: {expected}")), "{error} lacks {expected}");
    };
    for (content, expected) in [
        ("", "there is nothing in it"),
        ("a,f,q,\x1b\n", "line 1: the header \"a,f,q,\\u{1b}\" has a control character"),
        (
            "Title\nrow;family;value\n",
            "line 2: the header \"row;family;value\" has no column \"qualifier\"",
        ),
        ("a,f,q,v\nrow,family,qualifier,value\n", "line 1: this looks like a cell"),
        ("row,family,qualifier,value,Row\n", "line 1: \"row\" is there twice"),
        ("row,family,qualifier,value,visiblity\n", "line 1: the column \"visiblity\" is not"),
        (
            ",row,family,qualifier,value\n0,a,f,q,v\n",
            "line 2: \"0\" is in column 1, which has no name",
        ),
        ("row, family, qualifier, value\na,f,q,v\nb, f, q, v\n", "line 3: a space follows each"),
    ] {
        refuses("header.csv", content.as_bytes(), expected);
    }

    let good =
        b"row,family,qualifier,value,visibility,timestamp,encoding\r\n\r\na,f,q,\"1\n2\",,1,\r\n";
    let (long, wide) = (format!("b,{},q,v,,1,", "f".repeat(1025)), ",".repeat(20_000));
    let lines: [(&[u8], &str); 13] = [
        (b"b,f,q", "the header on line 1 has 7 fields, and this has 3"),
        (b"b,f,q,v,,1,,x", "the header on line 1 has 7 fields, and this has 8; put quotes"),
        (b"b,f,q,v,,1,\"\nc,f\n", "in the field \"\\\"\\nc,f\", its quote is never closed"),
        (b"b,f,q,\"x\"y,,1,", "in the field \"\\\"x\\\"y\", text follows its closing quote"),
        (b"b,f,q,caf\xe9,,1,", "the byte 0xe9 is not UTF-8"),
        (b"b,f,q,v,,1.7E+12,", "the timestamp \"1.7E+12\" is not a whole number"),
        (b"b,f,q,v,,,", "there is no timestamp, but line 3 has one"),
        (b"b,f,q,v,a&,1,", "the visibility"),
        (b"b,f,q,v,,1,rot13", "the encoding \"rot13\" is unknown"),
        (b"b,f,q,5%,,1,percent", "\"5%\" has a % without two hexadecimal digits"),
        (b"value,row,family,qualifier,,,", "this is a second header"),
        (long.as_bytes(), "the family is 1025 bytes long"),
        (wide.as_bytes(), "there are more than 16384 fields"),
    ];
    for (line, cause) in lines {
        refuses("cells.csv", &[good, line].concat(), &format!("line 5: {cause}"));
    }

    let start = r#"{"row":"a","family":"f","qualifier":"q""#;
    for (end, cause) in [
        ("}", "\"value\" is missing"),
        (",", "the object does not end on this line"),
        (r#","value":"v"} x"#, "bad JSON at byte 54: trailing characters"),
        (r#","value":"v","value":"w"}"#, "\"value\" is there twice"),
        (r#","value":null}"#, "the value is null"),
        (r#","value":{"a":1}}"#, "the value is nested JSON"),
        (r#","value":{"base64":"!"}}"#, "the value is not base64"),
        (r#","value":"\ud800"}"#, "the value is not Unicode"),
        (r#","value":"v","encoding":"percent"}"#, "\"encoding\" is for CSV and TSV"),
    ] {
        let content = format!("{start},\"value\":\"v\"}}\n\n{start}{end}\n");
        refuses("cells.jsonl", content.as_bytes(), &format!("line 3: {cause}"));
    }
    refuses("array.json", b"[{}]", "line 1: expected an object on each line, not an array");
    assert_eq!(site.cells(&table), []);
}

#[test]
fn without_timestamps_the_later_line_write_or_import_wins() {
    let site = Site::start();
    let table = site.table("t");
    site.runtime.block_on(table.put("a", "f", "q", "put")).unwrap();
    site.import(&table, "1.csv", format!("{HEADER}a,f,q,z\na,f,q,first\n"), &[]).unwrap();
    site.import(&table, "2.csv", format!("{HEADER}a,f,q,second\n"), &[]).unwrap();
    site.runtime.block_on(table.put("a", "f", "q", "last")).unwrap();
    assert_eq!(site.listing(&table), ["a/f/q=last", "a/f/q=second", "a/f/q=first"]);
}

#[test]
fn a_file_with_some_timestamps_goes_in_as_the_flags_say() {
    let site = Site::start();
    let file = "row,family,qualifier,value,timestamp\na,f,q,timed,9\na,f,q,untimed,\n";
    let (filled, stamped) = (site.table("filled"), site.table("stamped"));
    site.import(&filled, "t.csv", file, &["--default-timestamp", "5"]).unwrap();
    assert_eq!(site.cells(&filled).iter().map(|cell| cell.timestamp).collect::<Vec<_>>(), [9, 5]);
    site.import(&stamped, "t.csv", file, &["--ignore", "timestamp"]).unwrap();
    assert_eq!(site.listing(&stamped), ["a/f/q=untimed"]);
}

#[test]
fn a_file_of_several_runs_goes_in_whole_or_not_at_all() {
    let site = Site::start();
    let table = site.table("t");
    // Each pass over the rows fills more than a run.
    let padding = "x".repeat(10_000);
    let line = |n: usize| format!("{:03},f,q,{}{padding}\n", n * 7 % 120, n / 120);
    let file = format!("{HEADER}{}", (0..360).map(line).collect::<String>());

    let error =
        site.import(&table, "t.csv", format!("{file}cut,f"), &["--sort-memory=1"]).unwrap_err();
    assert!(error.contains("line 362"), "{error}");
    assert_eq!(site.cells(&table), []);

    site.import(&table, "t.csv", file, &["--sort-memory=1"]).unwrap();
    let last_pass: Vec<_> = (0..120).map(|row| format!("{row:03}/f/q=2{padding}")).collect();
    assert!(site.listing(&table) == last_pass);
}

#[test]
fn an_export_encodes_only_the_lines_that_need_it() {
    let site = Site::start();
    let table = site.table("t");
    let file = "row,family,qualifier,value,visibility,timestamp\n\
        a,f,q,old,,1\na,f,q,50%,,2\nb,f,q,-1.5,,2\nc,f,q,=A1*5%,,2\nd,f,q,\x1b[2J é,,2\n\
        e,f,q,\"1,\n2\",,2\nf,f,q, @x,,2\ng,f,q,secret,a,2\n";
    site.import(&table, "t.csv", file, &[]).unwrap();
    assert_eq!(
        site.run(&["export", "t"]).unwrap(),
        "row,family,qualifier,value,visibility,timestamp,encoding\n\
         a,f,q,50%,,2,\nb,f,q,-1.5,,2,\nc,f,q,%3DA1*5%25,,2,percent\nd,f,q,%1B[2J é,,2,percent\n\
         e,f,q,\"1,\n2\",,2,\nf,f,q,%20@x,,2,percent\n"
    );
    let tsv = site.run(&["export", "t", "-", "--format", "tsv"]).unwrap();
    assert!(tsv.contains("\ne\tf\tq\t1,%0A2\t\t2\tpercent\n"), "{tsv}");
}

#[test]
fn an_export_that_fails_midway_leaves_the_old_file() {
    let site = Site::start();
    let table = site.table("t");
    site.import(&table, "t.csv", format!("{HEADER}a,f,q,v\n"), &[]).unwrap();
    site.runtime.block_on(async {
        table.put("z", "f", "q", "v").await.unwrap();
        table.flush().await.unwrap();
        let last = table.tablets().await.unwrap().pop().unwrap();
        assert!(site.fs.delete(&last.files[0]).await.unwrap());
    });
    let old = fs::read(site.path("t.csv")).unwrap();

    let error = site.run(&["export", "t", &site.path("t.csv")]).unwrap_err();
    assert!(error.contains(".sst"), "{error}");
    assert_eq!(fs::read(site.path("t.csv")).unwrap(), old);
    assert_eq!(fs::read_dir(site.files.path()).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn an_export_keeps_the_permissions_of_the_old_file_and_a_link_to_it() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let site = Site::start();
    site.table("t");
    let (file, link) = (site.path("t.csv"), site.path("link.csv"));
    fs::write(&file, "old").unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&file, &link).unwrap();

    site.run(&["export", "t", &link]).unwrap();
    assert!(fs::read_to_string(&file).unwrap().starts_with("row,"));
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_scan_or_an_export_can_be_piped_into_an_import() {
    let site = Site::start();
    let source = site.table("source");
    site.runtime.block_on(source.put(b"\xff", "f", "q", "\x1b")).unwrap();
    for (name, command) in [("a", "scan source --json"), ("b", "export source --format tsv")] {
        let (copy, cells) = (site.table(name), site.up.run(command));
        let ran =
            fixture::run(site.up.command(&format!("import {name} - --json")), cells.as_bytes());
        assert_eq!(ran, (0, "{\"cells\":1}\n".into(), String::new()));
        assert_eq!(site.cells(&copy), site.cells(&source));
    }
    assert_eq!(site.up.run("export source --json"), site.up.run("scan source --json"));
}

#[test]
fn the_shell_imports_and_exports_and_keeps_no_runs() {
    let site = Site::start();
    site.table("t");
    fs::write(site.path("in.csv"), format!("{HEADER}a,f,q,1\nb,f,q,2\n")).unwrap();
    let mut shell = site.up.command("shell");
    let mut shell = shell.current_dir(site.files.path()).spawn().unwrap();
    shell.stdin.as_ref().unwrap().write_all(b"import t in.csv\nexport t out.tsv\n").unwrap();
    let said: Vec<_> =
        BufReader::new(shell.stdout.take().unwrap()).lines().take(2).flatten().collect();
    assert_eq!(said, ["imported 2 cells", "exported 2 cells"]);
    // Its connection is still open, so it was not the gateway that deleted them.
    assert_eq!(site.runtime.block_on(site.fs.list("/tmp")).unwrap(), []);
    assert!(shell.wait().unwrap().success());
    assert!(fs::read_to_string(site.path("out.tsv")).unwrap().contains("\nb\tf\tq\t2\t"));
}

#[test]
fn an_export_into_a_closed_pipe_ends_quietly() {
    let site = Site::start();
    site.runtime.block_on(site.table("t").put("a", "f", "q", "x".repeat(1 << 20))).unwrap();
    for format in ["csv", "jsonl"] {
        let mut export = site.up.command(&format!("export t --format {format}")).spawn().unwrap();
        drop(export.stdout.take());
        let output = export.wait_with_output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    }
}
