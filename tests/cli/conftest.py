"""Gives each test a folder of its own, a small input and the corpus."""

import os
from pathlib import Path

import pytest
from support import encode, noise

CHECKOUT = Path(__file__).resolve().parents[2]
CORPUS = Path(os.environ.get("WAVELANE_CORPUS", CHECKOUT.parent / "shared" / "corpus")).resolve()


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def rgb():
    """The samples of in.j2k, which this makes."""
    samples = noise(40, 56, 3)
    encode("in.j2k", samples)
    return samples


@pytest.fixture
def corpus():
    if not CORPUS.is_dir():
        stop = pytest.fail if os.environ.get("WAVELANE_REQUIRE_CORPUS") == "1" else pytest.skip
        stop(f"no corpus at {CORPUS}; set WAVELANE_CORPUS")
    return CORPUS
