"""Outputs that appear whole or not at all, pipes, and batches."""

import io
import os
import pty
import resource
import shutil
import stat
import subprocess
from pathlib import Path

import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from support import BINARY, fails, run

pytestmark = pytest.mark.usefixtures("rgb")


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: b"",
        lambda data: data[:30],
        lambda data: data[: len(data) // 2],
        lambda data: data[:8] + bytes(16) + data[24:],
        lambda data: b"This is not a picture at all.",
    ],
)
def test_bad_input_leaves_nothing(spoil):
    Path("bad.j2k").write_bytes(spoil(Path("in.j2k").read_bytes()))
    Path("old.png").write_bytes(b"old")
    for output in ["new.png", "old.png", "new.pgx"]:
        assert fails("decode", "bad.j2k", output).startswith("wavelane: bad.j2k: ")


def test_missing_input_and_folder():
    assert "absent.j2k" in fails("decode", "absent.j2k", "o.png")
    assert "absent/o.png" in fails("decode", "in.j2k", "absent/o.png")


@pytest.mark.parametrize("name", ["o.png", "o.pgx"])
def test_write_error_keeps_the_old_file(name):
    def limit_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    Path("o.png").write_bytes(b"old")
    assert "cannot write" in fails("decode", "in.j2k", name, preexec_fn=limit_size)


def test_pgx_set_appears_together():
    Path("o_2.pgx").mkdir()
    assert "o_2.pgx" in fails("decode", "in.j2k", "o.pgx")


def test_permissions_follow_the_umask():
    run("decode", "in.j2k", "o.png", umask=0o027)
    assert stat.S_IMODE(Path("o.png").stat().st_mode) == 0o640


def test_link_is_written_through(rgb):
    Path("real.png").touch()
    Path("link.png").symlink_to("real.png")
    run("decode", "in.j2k", "link.png")
    assert_array_equal(Image.open("real.png"), rgb)


def test_input_is_never_replaced():
    shutil.copy("in.j2k", "o_1.pgx")
    shutil.copy("in.j2k", "same.png")
    Path("link.png").symlink_to("in.j2k")
    for words in [("same.png", "./same.png"), ("in.j2k", "link.png"), ("o_1.pgx", "o.pgx")]:
        assert "replace an input" in fails("decode", *words)
    with Path("same.png").open("rb") as source:
        assert "replace an input" in fails("decode", "-", "same.png", stdin=source)
    assert "replace an input" in fails("decode", "in.j2k", "o.png", "--profile=in.j2k")


@pytest.mark.parametrize("kind", ["png", "tif", "ppm"])
def test_pipes(rgb, kind):
    result = run("decode", "-", "-", "--format", kind, input=Path("in.j2k").read_bytes())
    assert_array_equal(Image.open(io.BytesIO(result.stdout)), rgb)
    run("compare", "-", "in.j2k", "--max-error", 0, input=result.stdout)


def test_streams_are_written_in_place(rgb):
    samples = rgb.astype("u1").tobytes()
    os.mkfifo("fifo.raw")
    with os.fdopen(os.open("fifo.raw", os.O_RDONLY | os.O_NONBLOCK), "rb") as fifo:
        run("decode", "in.j2k", "fifo.raw")
        assert fifo.read() == samples
    Path("log").write_bytes(b"before")
    with Path("log").open("ab") as log:
        run("decode", "in.j2k", "/dev/stdout", "--format", "raw", stdout=log)
    assert Path("log").read_bytes() == b"before" + samples
    assert "--components" in fails("decode", "in.j2k", "-", "--format", "pgx")


def test_closed_pipe_is_an_error():
    reader, writer = os.pipe()
    os.close(reader)
    assert "cannot write" in fails("info", "in.j2k", stdout=writer)
    os.close(writer)


def test_batch_carries_on_past_a_failure(rgb):
    Path("folder").mkdir()
    for name in ["a.j2k", "no_extension"]:
        shutil.copy("in.j2k", f"folder/{name}")
    Path("folder/broken.jp2").touch()
    Path("folder/notes.txt").write_text("not a picture")
    message = run("decode", "folder", "in.j2k", "out", "--format", "tif", status=1).stderr
    assert "folder/broken.jp2" in message
    assert "1 of 4 files failed" in message
    assert "\r" not in message
    assert sorted(os.listdir("out")) == ["a.tif", "in.tif", "no_extension.tif"]
    assert_array_equal(Image.open("out/in.tif"), rgb)


def test_batch_refusals():
    shutil.copy("in.j2k", "in.jp2")
    Path("empty").mkdir()
    assert "out/in.png" in fails("decode", "in.j2k", "in.jp2", "out", status=2)
    assert "output folder" in fails("decode", "in.j2k", "in.jp2", "o.png", status=2)
    assert "JPEG 2000 name" in fails("decode", "in.j2k", "in.jp2", "--format", "png", status=2)
    assert "no JPEG 2000 files" in fails("decode", "empty", "out")


def test_terminal_gets_a_progress_bar_and_no_picture():
    shutil.copy("in.j2k", "other.j2k")
    screen, terminal = pty.openpty()
    assert "terminal" in fails(
        "decode", "in.j2k", "-", "--format", "png", stdout=terminal, status=2
    )
    subprocess.run([BINARY, "decode", "in.j2k", "other.j2k", "out"], stderr=terminal, check=True)
    os.write(terminal, b"end")
    shown = b""
    while not shown.endswith(b"end"):
        shown += os.read(screen, 1000)
    os.close(terminal)
    os.close(screen)
    assert b"] 1/2" in shown
    assert sorted(os.listdir("out")) == ["in.png", "other.png"]
