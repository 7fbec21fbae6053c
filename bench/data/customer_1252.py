"""Copies customer.csv into windows-1252."""

from pathlib import Path

Path("customer_1252.csv").write_bytes(Path("customer.csv").read_bytes().decode().encode("windows-1252"))
