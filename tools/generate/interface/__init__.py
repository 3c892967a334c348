"""Reads the C interface out of the headers, for the API page and the record of the ABI."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]


class Refusal(Exception):
    """The interface breaks one of its rules."""
