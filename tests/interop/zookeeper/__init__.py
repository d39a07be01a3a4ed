"""Checks `zk-emulator` with real clients, and beside a real ZooKeeper."""
