"""Each control command has the effect it promises on a real client, kazoo."""

from contextlib import closing

import pytest
from kazoo.exceptions import ConnectionLoss
from kazoo.protocol.states import Callback

from processes import PATIENCE
from zookeeper import requests
from zookeeper.connection import Connection
from zookeeper.kazoo_client import Connect, Inbox, states
from zookeeper.requests import Mode, Op
from zookeeper.servers import Emulator, HookError


def first_words(lines: list[str]) -> list[str]:
    return sorted(line.split()[0] for line in lines)


def test_sessions_and_dump_list_what_clients_made(emulator: Emulator, connect: Connect) -> None:
    clients = [connect(), connect()]
    clients[0].create("/a/b", makepath=True)
    listed = {int(word, 16) for word in first_words(emulator.hook("sessions"))}
    assert listed == {client.client_id[0] for client in clients}
    system = ["/zookeeper", "/zookeeper/config", "/zookeeper/quota"]
    assert first_words(emulator.hook("dump")) == ["/", "/a", "/a/b", *system]


def test_expire_loses_the_session_and_its_nodes(emulator: Emulator, connect: Connect) -> None:
    victim, observer, events = connect(), connect(), Inbox()
    session, seen = victim.client_id[0], states(victim)
    victim.create("/mine", ephemeral=True)
    observer.exists("/mine", events)
    emulator.hook(f"expire {session:#x}")
    assert events.take_event() == ("DELETED", "/mine")
    assert [seen.take() for _ in range(3)] == ["SUSPENDED", "LOST", "CONNECTED"]
    assert victim.client_id[0] != session


def test_disconnect_keeps_the_session_and_its_nodes(emulator: Emulator, connect: Connect) -> None:
    client = connect()
    session, seen = client.client_id[0], states(client)
    client.create("/mine", ephemeral=True)
    emulator.hook(f"disconnect {session}")
    assert [seen.take(), seen.take()] == ["SUSPENDED", "CONNECTED"]
    assert client.exists("/mine").ephemeralOwner == client.client_id[0] == session


def test_held_events_wait_for_release_while_replies_flow(
    emulator: Emulator, connect: Connect
) -> None:
    client, events = connect(), Inbox()
    session = client.client_id[0]
    client.exists("/a", events)
    client.exists("/b", events)
    emulator.hook(f"withhold {session}")
    client.create("/b")
    client.create("/a")
    # kazoo runs callbacks in order, so an event that came before these replies would be ahead.
    client.handler.dispatch_callback(Callback("watch", events, ("no event yet",)))
    assert events.take() == "no event yet"
    emulator.hook(f"release {session}")
    assert [events.take_event(), events.take_event()] == [("CREATED", "/b"), ("CREATED", "/a")]


def test_lose_reply_applies_only_the_matching_request(emulator: Emulator, connect: Connect) -> None:
    client, other = connect(), connect()
    seen = states(client)
    emulator.hook(f"lose-reply --op create --path /jobs --session {client.client_id[0]}")
    other.create("/jobs")
    client.create("/elsewhere")
    client.set("/jobs", b"not a create")
    with pytest.raises(ConnectionLoss):
        client.create("/jobs/lost")
    assert [seen.take(), seen.take()] == ["SUSPENDED", "CONNECTED"]
    client.create("/jobs/answered")
    assert sorted(other.get_children("/jobs")) == ["answered", "lost"]


def test_a_lock_finds_its_node_after_a_lost_reply(emulator: Emulator, connect: Connect) -> None:
    client = connect()
    seen = states(client)
    client.create("/lock")
    emulator.hook("lose-reply --op create --path /lock/")
    assert client.Lock("/lock").acquire(timeout=PATIENCE)
    assert seen.take() == "SUSPENDED"
    assert len(client.get_children("/lock")) == 1


def test_sweep_removes_an_emptied_container(emulator: Emulator, connect: Connect) -> None:
    # kazoo cannot create containers.
    with closing(Connection(emulator.port)) as raw:
        raw.handshake(0)
        create = requests.create("/box", mode=Mode.CONTAINER, op=Op.CREATE_CONTAINER)
        raw.socket.sendall(create.frame(1))
        assert raw.receive()
    client, events = connect(), Inbox()
    client.create("/box/item")
    emulator.hook("sweep")
    client.delete("/box/item")
    assert client.exists("/box", events)
    emulator.hook("sweep")
    assert events.take_event() == ("DELETED", "/box")


def test_a_paused_server_answers_only_after_resume(emulator: Emulator, connect: Connect) -> None:
    client = connect()
    emulator.hook("pause")
    created = client.create_async("/late")
    assert not created.wait(0.3)
    assert "/late" not in first_words(emulator.hook("dump"))
    emulator.hook("resume")
    assert created.get(timeout=PATIENCE) == "/late"


def test_restart_keeps_the_port_the_tree_and_sessions(emulator: Emulator, connect: Connect) -> None:
    client = connect()
    session, seen = client.client_id[0], states(client)
    client.create("/mine", b"kept", ephemeral=True)
    emulator.hook("stop")
    assert seen.take() == "SUSPENDED"
    with pytest.raises(ConnectionRefusedError):
        Connection(emulator.port)
    emulator.hook("restart")
    assert seen.take() == "CONNECTED"
    assert (client.client_id[0], client.get("/mine")[0]) == (session, b"kept")


@pytest.mark.parametrize("command", ["juggle", "expire", "expire 0x999", "lose-reply --op juggle"])
def test_a_bad_command_is_refused_and_harms_nothing(emulator: Emulator, command: str) -> None:
    with pytest.raises(HookError):
        emulator.hook(command)
    assert emulator.hook("sessions") == []


def test_the_emulator_exits_when_its_input_ends(emulator: Emulator) -> None:
    assert emulator.process.wait() == 0
