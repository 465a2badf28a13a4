"""Runs the command, and makes JPEG 2000 inputs with OpenJPEG."""

import json
import os
import struct
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

BINARY = Path(os.environ["WAVELANE_BIN"]).resolve()

CMYK, LAB, SRGB, GRAY = 12, 14, 16, 17  # Enumerated colour spaces.
ALPHA, PREMULTIPLIED = 1, 2  # Channel types.


def run(*words, status=0, stdout=subprocess.PIPE, **options):
    """Runs the command and checks its exit status. `stdout` stays bytes; `stderr` is text."""
    result = subprocess.run(
        [BINARY, *map(str, words)],
        stdout=stdout,
        stderr=subprocess.PIPE,
        timeout=60,
        check=False,
        **options,
    )
    result.stderr = result.stderr.decode()
    assert result.returncode == status, result.stderr
    return result


def run_json(*words, **options):
    return json.loads(run(*words, "--json", **options).stdout)


def fails(*words, status=1, **options):
    """Checks that the command fails and leaves the folder as it was. Returns its message."""
    before = snapshot()
    message = run(*words, status=status, **options).stderr
    assert snapshot() == before
    return message


def snapshot():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def assert_holds(path, samples, *options):
    """Checks that the command reads `path` as exactly `samples`."""
    np.save("expected.npy", samples)
    run("compare", path, "expected.npy", "--max-error", 0, *options)


def decoded_by_openjpeg(path):
    subprocess.run(
        ["opj_decompress", "-i", path, "-o", "peer.png"], check=True, capture_output=True
    )
    return np.array(Image.open("peer.png"))


def photo(height=96, width=128):
    """8-bit RGB that compresses as a photograph does."""
    y, x, c = np.indices((height, width, 3))
    waves = 120 + 50 * np.sin(x / 9 + c) + 50 * np.cos(y / 7 + x / 31 * c)
    return (waves + noise(height, width, 1, bits=4)).astype("u1")


def psnr(a, b):
    return 10 * np.log10(255**2 / np.mean((np.asarray(a, float) - np.asarray(b)) ** 2))


def noise(*shape, bits=8, signed=False):
    low = -(1 << bits - 1) if signed else 0
    return np.random.default_rng(shape).integers(low, low + (1 << bits), shape)


def codestream(samples, bits=8, signed=False, options=()):
    """Codes (height, width, channels) without loss. `bits` is one depth, or one for each channel.

    opj_compress takes only one depth, of at most 16 bits. So it gets the samples after their
    level shift, as signed 16-bit, and the true depths are then written into SIZ.
    """
    height, width, count = samples.shape
    depths = np.broadcast_to(bits, count)
    shifted = samples - (0 if signed else 1 << depths - 1)
    with tempfile.TemporaryDirectory() as folder:
        raw, coded = Path(folder, "in.rawl"), Path(folder, "out.j2k")
        shifted.transpose(2, 0, 1).astype("<i2").tofile(raw)
        command = ["opj_compress", "-i", raw, "-o", coded, "-n", "3", "-mct", "0"]
        command += ["-F", f"{width},{height},{count},16,s", *options]
        subprocess.run(command, check=True, capture_output=True)
        stream = bytearray(coded.read_bytes())
    stream[42 : 42 + 3 * count : 3] = [depth - 1 + 128 * signed for depth in depths]
    return bytes(stream)


def encode(path, samples, *arguments, **options):
    Path(path).write_bytes(codestream(samples, *arguments, **options))


def box(kind, content):
    return struct.pack(">I", 8 + len(content)) + kind + content


def encode_jp2(path, samples, bits=8, color=SRGB, alpha=None, header=b"", after=b""):
    """`color` is an enumerated space, an ICC profile, or a tuple of CIELab's parameters."""
    height, width, count = samples.shape
    mixed = not np.isscalar(bits)
    depth = 255 if mixed else bits - 1
    boxes = box(b"ihdr", struct.pack(">IIHBBBB", height, width, count, depth, 7, 0, 0))
    if mixed:
        boxes += box(b"bpcc", bytes(each - 1 for each in bits))
    if isinstance(color, bytes):
        boxes += box(b"colr", b"\2\0\0" + color)
    else:
        numbers = (LAB, *color) if isinstance(color, tuple) else (color,)
        boxes += box(b"colr", b"\1\0\0" + struct.pack(f">{len(numbers)}I", *numbers))
    if alpha:
        entries = [(c, 0, c + 1) for c in range(count - 1)] + [(count - 1, alpha, 0)]
        boxes += box(b"cdef", np.array([count, *np.ravel(entries)], ">u2").tobytes())
    Path(path).write_bytes(
        box(b"jP  ", b"\r\n\x87\n")
        + box(b"ftyp", b"jp2 \0\0\0\0jp2 ")
        + box(b"jp2h", boxes + header)
        + after
        + box(b"jp2c", codestream(samples, bits))
    )
