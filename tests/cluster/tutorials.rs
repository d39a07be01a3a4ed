//! The tutorials show only code that runs, and only what it prints.
//!
//! In `docs/tutorials`, each `rust` block must be consecutive lines of the page's example, and each
//! `text` block consecutive lines of its output. Indentation does not count.

use std::cell::RefCell;

use minicluster::Result;

thread_local!(static PRINTED: RefCell<String> = RefCell::default());

/// What the examples below print with.
macro_rules! println {
    ($($format:tt)*) => {{
        let line = format!($($format)*) + "\n";
        super::PRINTED.with_borrow_mut(|printed| printed.push_str(&line))
    }};
}

#[path = "../../examples/chaos.rs"]
mod chaos;
#[path = "../../examples/leader_election.rs"]
mod leader_election;
#[path = "../../examples/tablets.rs"]
mod tablets;
#[path = "../../examples/write_path.rs"]
mod write_path;
#[path = "../../examples/zombie.rs"]
mod zombie;

macro_rules! tutorial {
    ($test:ident, $page:literal, $example:literal, $main:expr) => {
        #[test]
        fn $test() -> Result<()> {
            let page = include_str!(concat!("../../docs/tutorials/", $page));
            check(page, include_str!(concat!("../../examples/", $example)), $main)
        }
    };
}

tutorial!(first_test_is_as_shown, "first-test.md", "first_test.rs", || Ok(()));
tutorial!(write_path_is_as_shown, "write-path.md", "write_path.rs", write_path::main);
tutorial!(zombie_is_as_shown, "zombie.md", "zombie.rs", zombie::main);
tutorial!(tablets_are_as_shown, "tablets.md", "tablets.rs", tablets::main);
tutorial!(election_is_as_shown, "leader-election.md", "leader_election.rs", leader_election::main);
tutorial!(seeds_are_as_shown, "seeds.md", "chaos.rs", chaos::main);

fn check(page: &str, source: &str, main: fn() -> Result<()>) -> Result<()> {
    main()?;
    let printed = PRINTED.take();
    assert!(page.contains("```rust\n"), "the page shows no code");
    for block in page.split("```").skip(1).step_by(2) {
        let (original, shown) = match block.split_once('\n') {
            Some(("rust", shown)) => (source, shown),
            Some(("text", shown)) => (&*printed, shown),
            Some(("sh" | "toml", _)) => continue,
            _ => panic!("a block of no known kind: {block}"),
        };
        let is_excerpt = unindented(original).contains(&unindented(shown));
        assert!(is_excerpt, "the page shows\n\n{shown}\nwhich is not in\n\n{original}");
    }
    Ok(())
}

fn unindented(text: &str) -> String {
    text.lines().fold("\n".into(), |all, line| all + line.trim_start() + "\n")
}
