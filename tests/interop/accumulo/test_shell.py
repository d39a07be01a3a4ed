"""Accumulo's shell runs a session of its usual commands."""

import re
import subprocess
from pathlib import Path

from accumulo.servers import JVM, under_test
from processes import PATIENCE, java

SUM = "org.apache.accumulo.core.iterators.user.SummingCombiner"

SESSION = [
    ("createnamespace shop", ""),
    ("namespaces", '""\naccumulo\nshop'),
    ("createtable shop.orders -tl", ""),
    ("tables", "accumulo.metadata\naccumulo.replication\naccumulo.root\nshop.orders"),
    ("addsplits g p", ""),
    ("getsplits", "g\np"),
    ("setauths -s secret", ""),
    ("getauths", "secret"),
    (f"config -t shop.orders -s table.iterator.scan.sum=10,{SUM}", ""),
    ("config -t shop.orders -s table.iterator.scan.sum.opt.all=true", ""),
    ("config -t shop.orders -s table.iterator.scan.sum.opt.type=STRING", ""),
    ("listiter -scan -n sum", rf"(?s).*iteratorPriority = 10.*{SUM}.*"),
    ("insert ada tea cups 2", ""),
    ("insert ada tea cups 3", ""),
    ("insert max cake slices 1 -l secret", ""),
    ("insert zoe tea cups 4", ""),
    (
        "scan -st",
        r"ada tea:cups \[] 2\s+5\nmax cake:slices \[secret] 1\s+1\nzoe tea:cups \[] 1\s+4",
    ),
    ("flush -w", ""),
    ("grep zoe", r"zoe tea:cups \[]\s+4"),
    ("maxrow", "zoe"),
    ("delete zoe tea cups", ""),
    ("deletemany -r max -f", r"\[DELETED] max cake:slices \[secret]"),
    ("compact -w", ""),
    ("du shop.orders", r"[\d,]+ \[shop.orders]"),
    ("merge --all", ""),
    ("getsplits", ""),
    ("clonetable shop.orders shop.copy", ""),
    ("renametable shop.copy shop.old", ""),
    ("offline shop.old -w", ""),
    ("online shop.old -w", ""),
    ("scan -t shop.old", r"ada tea:cups \[]\s+3"),
    ("deleterows -t shop.old -f", ""),
    ("scan -t shop.old", ""),
    ("setgroups drinks=tea", ""),
    ("getgroups", "drinks=tea"),
    ("constraint -l", ".*DefaultKeySizeConstraint=1"),
    ("userpermissions", r"(?s)System permissions: System.GRANT.*\(shop.orders\): Table.READ.*"),
    ("listtablets -t shop.orders", r"(?s).*TABLE: shop.orders.*HOSTED.*"),
    ("listcompactions", "SERVER .* ITERATOR OPTIONS"),
    ("listscans", r"(?s)TABLET SERVER.*"),
    ("ping", r"(127.0.0.1:\d+ OK\s*){2}"),
    ("deletenamespace shop -f", ""),
    ("tables", "accumulo.metadata\naccumulo.replication\naccumulo.root"),
]
"""Each command, with a pattern for what it prints."""


def test_each_command_prints_what_it_should(tmp_path: Path) -> None:
    script = tmp_path / "script"
    # What `whoami` prints separates the others' output.
    script.write_text("".join(f"{command}\nwhoami\n" for command, _ in SESSION))
    shell = java("accumulo", "org.apache.accumulo.shell.Shell", [*JVM, f"-Duser.home={tmp_path}"])
    with under_test() as cluster:
        command = [*shell, "--config-file", str(cluster.client_file), "-f", str(script)]
        shell_run = subprocess.run(
            command, input="", stdout=subprocess.PIPE, text=True, timeout=4 * PATIENCE
        )
    assert shell_run.returncode == 0, shell_run.stdout
    *printed, _ = re.split(r"(?m)^root$", shell_run.stdout)
    for (line, pattern), text in zip(SESSION, printed, strict=True):
        assert re.fullmatch(pattern, text.strip()), f"{line} printed {text}"
