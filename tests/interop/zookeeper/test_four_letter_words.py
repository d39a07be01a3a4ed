"""The four-letter words have ZooKeeper's shape, and its values where they describe the state."""

import re
from collections.abc import Iterator

import pytest

from zookeeper import requests
from zookeeper.connection import four_letters
from zookeeper.mirror import Mirror, fresh_mirror
from zookeeper.requests import Mode, Op


@pytest.fixture(scope="module")
def mirror() -> Iterator[Mirror]:
    with fresh_mirror() as mirror:
        session = mirror.connect(0)
        mirror.call(session, requests.create("/mine", b"data", mode=Mode.EPHEMERAL))
        mirror.call(session, requests.read(Op.GET_DATA, "/mine", watch=True))
        yield mirror


def ask(mirror: Mirror, word: str) -> list[str]:
    return [four_letters(server.port, word) for server in mirror.servers]


def fields(answer: str, separator: str) -> dict[str, str]:
    return dict(line.split(separator, 1) for line in answer.splitlines() if separator in line)


def shape(answer: str) -> list[str]:
    """The lines without their numbers, and with the connections, which are unordered, sorted."""
    answer = re.sub(r"(?<=version: 3\.8\.)\d+-.*, built on .*", "", answer)
    lines = re.sub(r"0x[0-9a-f]+|\d+(\.\d+)?", "#", answer).split("\n")
    clients = iter(sorted(line for line in lines if line.startswith(" /")))
    return [next(clients) if line.startswith(" /") else line for line in lines]


@pytest.mark.parametrize(("word", "answer"), [("ruok", "imok"), ("isro", "rw")])
def test_short_answers_are_the_same(mirror: Mirror, word: str, answer: str) -> None:
    assert ask(mirror, word) == [answer, answer]


@pytest.mark.parametrize("word", ["srvr", "stat", "cons"])
def test_reports_differ_only_in_their_numbers(mirror: Mirror, word: str) -> None:
    expected, actual = ask(mirror, word)
    assert shape(actual) == shape(expected)


@pytest.mark.parametrize(
    ("word", "separator", "keys"),
    [
        ("srvr", ": ", "Zxid,Mode,Node count,Connections"),
        ("conf", "=", "tickTime,minSessionTimeout,maxSessionTimeout,maxClientCnxns,serverId"),
        ("mntr", "\t", "zk_server_state,zk_znode_count,zk_ephemerals_count,zk_watch_count"),
    ],
)
def test_the_state_is_reported_alike(mirror: Mirror, word: str, separator: str, keys: str) -> None:
    expected, actual = (fields(answer, separator) for answer in ask(mirror, word))
    assert actual.keys() <= expected.keys()
    assert {k: actual[k] for k in keys.split(",")} == {k: expected[k] for k in keys.split(",")}


def test_envi_starts_with_the_version(mirror: Mirror) -> None:
    for answer in ask(mirror, "envi"):
        assert re.match(r"Environment:\nzookeeper\.version=3\.8\.\d+-", answer)
