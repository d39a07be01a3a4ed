"""A cluster from `minicluster up`, on free ports."""

import json
import subprocess

from processes import PATIENCE, Process, binary


class Cluster(Process):
    def __init__(self, monitor_port: int = 0) -> None:
        ports = ["--port=0", "--zk-port=0", f"--monitor-port={monitor_port}"]
        super().__init__([binary("minicluster"), "up", "--json", *ports])
        self.addresses: dict[str, str] = json.loads(self.read_line())
        self.url = f"http://{self.addresses['monitor']}/"

    def command(self, *words: str) -> None:
        command = [binary("minicluster"), *words, "--connect", self.addresses["grpc"]]
        subprocess.run(command, check=True, timeout=4 * PATIENCE)

    def kill(self) -> None:
        self.__exit__()
