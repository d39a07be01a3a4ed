//! Holds `minicluster/src` to the table of layers in `docs/architecture.md`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{TokenStream, TokenTree};

const ARCHITECTURE: &str = include_str!("../../docs/architecture.md");

/// Each module's row in the table, counted from the top.
fn layers() -> BTreeMap<&'static str, usize> {
    let (_, rest) = ARCHITECTURE.split_once("rows below its own").unwrap();
    let table = rest.split("```").nth(1).unwrap().lines().skip(1);
    let modules = |line: &'static str| line.split("  ").next().unwrap().split(" · ");
    table.enumerate().flat_map(|(row, line)| modules(line).map(move |name| (name, row))).collect()
}

/// The names at the crate's root that the code mentions. `depth` is the number of `super`s that lead there.
fn root_names(code: TokenStream, depth: usize, names: &mut Vec<String>) {
    let tokens: Vec<_> = code.into_iter().collect();
    let is = |at: Option<usize>, text: &str| match at.and_then(|at| tokens.get(at)) {
        Some(TokenTree::Group(_)) | None => false,
        Some(token) => token.to_string() == text,
    };
    for (at, token) in tokens.iter().enumerate() {
        let before = |distance| at.checked_sub(distance);
        // Each segment of a path takes three tokens: its name and two colons.
        let follows = |segment, name| is(before(3 * segment), name) && is(before(1), ":");
        let is_at_root = follows(1, "crate") || (1..=depth).all(|up| follows(up, "super"));
        match token {
            TokenTree::Ident(name) if is_at_root => names.push(name.to_string()),
            TokenTree::Group(list) if is_at_root => {
                let list: Vec<_> = list.stream().into_iter().map(|it| it.to_string()).collect();
                names.extend(list.split(|it| it == ",").filter_map(|path| path.first().cloned()));
            }
            TokenTree::Group(group) => {
                root_names(group.stream(), depth + usize::from(is(before(2), "mod")), names);
            }
            _ => {}
        }
    }
}

/// What is wrong with a file that has this `path` within `src` and holds this `code`.
fn violations(path: &Path, code: &str) -> Vec<String> {
    let (layers, path) = (layers(), path.with_extension(""));
    let module = path.iter().next().unwrap().to_str().unwrap();
    let Some(row) = layers.get(module) else { return vec![format!("{module} is in no row")] };
    let mut names = Vec::new();
    let depth = path.iter().filter(|part| *part != "mod").count();
    root_names(code.parse().unwrap(), depth, &mut names);

    names.retain(|name| name != module && layers.get(&**name).is_none_or(|other| other <= row));
    let mut found: Vec<_> = names.iter().map(|name| format!("it uses crate::{name}")).collect();
    // A feature switches a whole module on, in the file that declares that module.
    if code.contains("feature = \"")
        && !["chaos/mod", "front_end/mod"].iter().any(|it| path == Path::new(it))
    {
        found.push("it depends on a cargo feature".into());
    }
    found
}

fn rust_files(directory: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let files = entries.flat_map(|path| if path.is_dir() { rust_files(&path) } else { vec![path] });
    files.filter(|path| path.extension().is_some_and(|extension| extension == "rs")).collect()
}

#[test]
fn a_module_imports_only_from_the_rows_below_its_own() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../minicluster/src");
    let (files, mut found) = (rust_files(&source), Vec::new());
    assert!(files.len() > 100);
    for file in files {
        let path = file.strip_prefix(&source).unwrap();
        // The command is a crate of its own, which sees only the public API.
        if path != Path::new("lib.rs") && !path.starts_with("bin") {
            let violations = violations(path, &fs::read_to_string(&file).unwrap());
            found.extend(violations.iter().map(|what| format!("{}: {what}", path.display())));
        }
    }
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn each_way_around_the_rule_is_found() {
    let cases = [
        ("use crate::node::Node; use super::plan; /// [crate::Trap]\nfn f() {}", None),
        ("use crate::cluster::MiniCluster;", Some("it uses crate::cluster")),
        ("use crate::{node::Node, tablet_server::Tablet};", Some("it uses crate::tablet_server")),
        ("fn f() { g!(crate::cluster::h()) }", Some("it uses crate::cluster")),
        ("use crate::MiniCluster;", Some("it uses crate::MiniCluster")),
        ("use super::super::cluster;", Some("it uses crate::cluster")),
        ("mod tests { use super::super::Manager; }", None),
        ("#[cfg(feature = \"hbase\")] fn f() {}", Some("it depends on a cargo feature")),
    ];
    for (code, expected) in cases {
        assert_eq!(violations(Path::new("manager/a.rs"), code), Vec::from_iter(expected), "{code}");
    }
    assert_eq!(violations(Path::new("new.rs"), ""), ["new is in no row"]);
}
