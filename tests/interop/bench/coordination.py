"""The `zookeeper` suite's benchmark, if Apache ZooKeeper can be had."""

from bench.report import NotMeasured, attempt
from bench.servers import require_installed
from zookeeper import bench


def require_reference() -> bool:
    require_installed("zookeeper")
    try:
        with bench.start_reference():
            return True
    except (AssertionError, OSError) as error:
        raise NotMeasured(str(error)) from error


def main() -> None:
    if attempt("ZooKeeper", require_reference):
        bench.main()
        print()
