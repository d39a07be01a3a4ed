//! Lists the commands in `--help` under headings, where clap would put them all under one.

use clap::Command;

/// Commands that are not named here come last, under a heading of their own.
const GROUPS: [(&str, &str); 7] = [
    ("Running a cluster", "up shell add-server add-manager stop-server"),
    ("Reading and writing", "put get delete scan import export"),
    ("Tables", "tables create-table delete-table rename-table disable enable snapshot"),
    ("Tablets", "tablets flush compact split merge move balance"),
    ("Looking at the cluster", "status server-for events settle"),
    (
        "Faults of one node",
        "kill lose-power restart pause resume suppress-halt allow-halt expire delete-lock zombie \
         withhold-watch-events forget-tablet disown-tablet",
    ),
    ("Other faults", "partition heal trap zookeeper clock expire-scanners nemesis chaos"),
];

pub(crate) fn grouped(root: Command) -> Command {
    let (header, literal) = (root.get_styles().get_header(), root.get_styles().get_literal());
    let mut rest: Vec<_> = root.get_subcommands().collect();
    let width = rest.iter().map(|command| command.get_name().len()).max().unwrap_or_default();
    let mut groups: Vec<(_, Vec<_>)> = Vec::new();
    for (heading, names) in GROUPS {
        let take = |name| Some(rest.remove(rest.iter().position(|it| it.get_name() == name)?));
        groups.push((heading, names.split(' ').filter_map(take).collect()));
    }
    groups.push(("Other commands", rest));

    let mut list = String::new();
    for (heading, commands) in groups {
        list += &format!("{header}{heading}:{header:#}\n");
        for command in commands {
            let (name, about) =
                (command.get_name(), command.get_about().cloned().unwrap_or_default());
            list += &format!("  {literal}{name:width$}{literal:#}  {about}\n");
        }
        list.push('\n');
    }
    let options = format!("{header}Options:{header:#}\n{{options}}{{after-help}}");
    root.help_template(format!(
        "{{about-with-newline}}\n{{usage-heading}} {{usage}}\n\n{list}{options}"
    ))
}
