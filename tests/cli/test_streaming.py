"""Pictures larger than the memory limit pass through the command, in each format that streams."""

import os
import pty
import signal
import struct
import subprocess
import time
import zlib
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from support import BINARY, fails, noise, run, run_json, snapshot

LIMIT = ("--max-memory", "16M", "--threads", 2)


@pytest.fixture(scope="module")
def tall():
    """Over the limit, and small when it is coded."""
    y, x, c = np.ogrid[:20001, :330, :3]
    return ((x // 40 * 9 + y // 150 * 5 + c * 70) % 256).astype("u1")


@pytest.fixture
def coded(tall):
    """The bytes of tall.jph, which this makes from a picture that is held whole."""
    np.save("whole.npy", np.asfortranarray(tall))
    run("encode", "whole.npy", "tall.jph")
    return Path("tall.jph").read_bytes()


def tiff(**options):
    def write(path, samples):
        planar = options.get("planarconfig") == "separate"
        samples = samples.transpose(2, 0, 1) if planar else samples
        tifffile.imwrite(path, samples, photometric="rgb", **options)

    return write


def pillow(path, samples):
    Image.fromarray(samples).save(path)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("in.ppm", pillow),
        ("in.png", pillow),
        ("in.npy", np.save),
        ("one strip.tif", tiff(rowsperstrip=20001)),
        ("tall strips.tif", tiff(rowsperstrip=7001, compression="zlib")),
        ("strips.tif", tiff(rowsperstrip=37, bigtiff=True)),
        ("planes.tif", tiff(rowsperstrip=20001, planarconfig="separate")),
        ("tiles.tif", tiff(tile=(96, 64), compression="zlib")),
    ],
)
def test_encodes_rows_once_or_again(tall, coded, name, write):
    write(name, tall)
    for again in ([], ["--verify"]):
        run("encode", name, "out.jph", *again, *LIMIT)
        assert Path("out.jph").read_bytes() == coded


def test_encodes_rows_of_jpeg_2000(coded):
    run("encode", "tall.jph", "out.jph", "--verify", *LIMIT)
    assert Path("out.jph").read_bytes() == coded


@pytest.mark.parametrize("highest", [4095, 65535])
def test_reads_big_endian_strips_in_parts_and_doubts_their_depth(highest):
    samples = np.zeros((30000, 100), ">u2") + 258
    samples[-1, -1] = highest
    tifffile.imwrite("in.tif", samples, rowsperstrip=30000, extratags=[(281, "H", 1, 4095, True)])
    run("encode", "in.tif", "out.jph", *LIMIT)
    assert run_json("info", "out.jph")["components"][0]["precision"] == highest.bit_length()
    run("decode", "out.jph", "out.npy")
    assert np.array_equal(np.load("out.npy"), samples)


@pytest.mark.parametrize(
    ("name", "options"),
    [("out.ppm", ()), ("out.png", ()), ("out.tif", ()), ("out.tif", ("--tiff-tile", "64x48"))],
)
@pytest.mark.usefixtures("coded")
def test_decodes_rows(tall, name, options):
    run("decode", "tall.jph", name, *options, *LIMIT)
    assert np.array_equal(Image.open(name), tall)
    if options:
        assert tifffile.TiffFile(name).pages[0].tile == (48, 64)


def test_tiles_hold_packed_bits_and_only_suit_tiff():
    samples = noise(37, 45, bits=1).astype(bool)
    np.save("in.npy", samples)
    run("encode", "in.npy", "in.jp2")
    run("decode", "in.jp2", "out.tif", "--tiff-tile", 16)
    assert np.array_equal(tifffile.imread("out.tif"), samples)
    assert "16" in fails("decode", "in.jp2", "o.tif", "--tiff-tile", 20, status=2)
    assert "TIFF" in fails("decode", "in.jp2", "o.png", "--tiff-tile", 16, status=2)


def test_a_pipe_is_read_once(tall, coded):
    piped = b"P6\n330 20001\n255\n" + tall.tobytes()
    run("encode", "-", "out.jph", *LIMIT, input=piped)
    assert Path("out.jph").read_bytes() == coded
    assert "give a file" in fails("encode", "-", "o.jph", "--ratio", 9, *LIMIT, input=piped)
    run("encode", "-", "out.jph", "--verify", input=piped)
    assert Path("out.jph").read_bytes() == coded
    for cut in (1, 5_000_000):
        assert "cut off" in fails("encode", "-", "o.jph", input=piped[:-cut])
    assert "more samples" in fails("encode", "-", "o.jph", input=piped + b"xyz")


def test_png_text_after_the_samples_is_kept():
    pillow("in.png", noise(9, 9).astype("u1"))
    late = b"tEXtAuthor\0Ada"
    chunk = struct.pack(">I", len(late) - 4) + late + struct.pack(">I", zlib.crc32(late))
    file = Path("in.png").read_bytes()
    Path("in.png").write_bytes(file[:-12] + chunk + file[-12:])
    run("encode", "in.png", "out.jp2")
    assert "Author: Ada" in run_json("info", "out.jp2")["comments"]


def test_long_work_shows_a_bar_and_an_interrupt_leaves_nothing():
    before = snapshot()
    terminal, its_end = pty.openpty()
    words = [BINARY, "encode", "-", "out.jph"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stderr=its_end) as child:
        child.stdin.write(b"P5\n1000 100000\n255\n" + bytes(3_000_000))
        time.sleep(0.6)
        child.stdin.write(bytes(5_000_000))
        child.stdin.flush()
        assert b"% encode" in os.read(terminal, 4096)
        child.send_signal(signal.SIGINT)
        assert child.wait() == -signal.SIGINT
    os.close(terminal)
    os.close(its_end)
    assert snapshot() == before


def test_a_codestream_may_lie_beyond_4_gib():
    samples = noise(9, 9, 3).astype("u1")
    np.save("in.npy", samples)
    run("encode", "in.npy", "near.jp2")
    near = Path("near.jp2").read_bytes()
    start, gap = near.index(b"jp2c") - 4, 5 << 30
    with Path("far.jp2").open("wb") as file:
        file.write(near[:start] + struct.pack(">I4sQ", 1, b"free", 16 + gap))
        file.seek(gap, os.SEEK_CUR)
        file.write(near[start:])
    run("decode", "far.jp2", "out.npy")
    Path("far.jp2").unlink()
    assert np.array_equal(np.load("out.npy"), samples)
