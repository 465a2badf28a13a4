"""The encode command: its inputs, its options, its names and what it reports."""

import io
import os
import re
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image
from support import assert_holds, decoded_by_openjpeg, fails, noise, photo, psnr, run, run_json

PHOTO = photo()


@pytest.fixture(autouse=True)
def _photo(_own_folder):
    Image.fromarray(PHOTO).save("in.png")


def channels(path):
    return [
        (c["precision"], c["signed"], c["role"])
        for c in run_json("info", path)["picture"]["channels"]
    ]


def markers(path):
    """The codes of the segments in the main header and in the first tile-part's header."""
    data = Path(path).read_bytes()
    at, found = data.index(b"\xff\x4f\xff\x51") + 2, set()
    while data[at + 1] != 0x93:
        found.add(data[at + 1])
        at += 2 + int.from_bytes(data[at + 2 : at + 4], "big")
    return found


def write_png(samples, bits, color_type, *chunks, interlaced=False):
    """For the kinds that Pillow does not write. `samples` is (height, width, channels)."""
    adam7 = [
        (0, 0, 8, 8),
        (4, 0, 8, 8),
        (0, 4, 4, 8),
        (2, 0, 4, 4),
        (0, 2, 2, 4),
        (1, 0, 2, 2),
        (0, 1, 1, 2),
    ]
    rows = b""
    for x, y, across, down in adam7 if interlaced else [(0, 0, 1, 1)]:
        for row in samples[y::down, x::across]:
            digits = row.reshape(-1, 1) >> np.arange(bits)[::-1] & 1
            rows += b"\0" + np.packbits(digits).tobytes()
    header = struct.pack(">IIBBBBB", *samples.shape[1::-1], bits, color_type, 0, 0, interlaced)
    data = b"\x89PNG\r\n\x1a\n"
    for chunk in [b"IHDR" + header, *chunks, b"IDAT" + zlib.compress(rows), b"IEND"]:
        data += struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    Path("in.png").write_bytes(data)


@pytest.mark.parametrize(
    ("name", "wrapping", "coder"),
    [
        ("o.j2k", "codestream", "classic"),
        ("o.J2C", "codestream", "classic"),
        ("o.jpc", "codestream", "classic"),
        ("o.jhc", "codestream", "ht"),
        ("o.jp2", "jp2", "classic"),
        ("o.jph", "jph", "ht"),
    ],
)
def test_extensions(name, wrapping, coder):
    result = run("encode", "in.png", name)
    size = Path(name).stat().st_size
    assert result.stdout.decode() == f"{name}: {size} bytes, {PHOTO.size / size:.2f}:1, lossless\n"
    assert result.stderr == ""
    info = run_json("info", name)
    assert (info["format"], info["coding"]["coder"]) == (wrapping, coder)
    assert info["coding"]["color_transform"]
    peer = Path(name).rename("o.j2k" if wrapping == "codestream" else "o.jp2")
    assert_array_equal(decoded_by_openjpeg(peer), PHOTO)


def test_ht_in_a_jp2_name_says_so():
    assert "brand jph" in run("encode", "in.png", "o.jp2", "--ht").stderr
    assert run_json("info", "o.jp2")["format"] == "jph"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("o.jph --classic", "--classic"),
        ("o.jp2 --ht --classic", "excludes"),
        ("o.jp2 --ratio 9 --psnr 30", "excludes"),
        ("o.jp2 --ratio 10,,5", "--ratio"),
        ("o.jp2 --ratio nan", "--ratio"),
        ("o.jp2 --bpp 0", "--bpp"),
        ("o.jp2 --bytes 3X", "--bytes"),
        ("o.jp2 --quality 101", "--quality"),
        ("o.jp2 --block 64x", "--block"),
        ("o.jp2 --block-style fast", "--block-style"),
        ("o.jp2 --preset best", "archive-master"),
        ("o.jp2 --raw 5x5,f32", "--raw"),
        ("o.jp2 --raw 5x5x1,420", "--raw"),
        ("o.jp2 --uuid 12=in.png", "--uuid"),
        ("o.jp2 --format png", "--format"),
        ("o.tif", "picture's name"),
        ("o.bin", "gives no format"),
        ("- --json", "standard output"),
    ],
)
def test_wrong_usage(words, cause):
    assert cause in fails("encode", "in.png", *words.split(), status=2)


@pytest.mark.parametrize("coder", ["--classic", "--ht"])
@pytest.mark.parametrize("target", ["--ratio 12", "--bpp 2", "--bytes 3K"])
def test_sizes(coder, target):
    report = run_json("encode", "in.png", "o.j2k", coder, *target.split())
    assert 2950 < report["bytes"] == Path("o.j2k").stat().st_size <= 3072
    assert not report["exact"]
    assert report["psnr"] == pytest.approx(psnr(decoded_by_openjpeg("o.j2k"), PHOTO), abs=1)


def test_psnr_is_estimated_unless_verified():
    assert re.search(
        rb"PSNR \d+\.\d\d dB \(estimated\)\n",
        run("encode", "in.png", "o.jp2", "--ratio", 9).stdout,
    )
    line = run("encode", "in.png", "o.jp2", "--psnr", 38, "--verify").stdout.decode()
    measured = run_json("compare", "in.png", "o.jp2")["overall"]["psnr"]
    assert line.endswith(f"PSNR {measured:.2f} dB, verified\n")
    assert measured == pytest.approx(38, abs=0.5)


def test_quality():
    sizes = [run_json("encode", "in.png", "o.jp2", "--quality", q)["bytes"] for q in [40, 90]]
    assert sizes[0] < sizes[1]


def test_coding_options():
    words = """--ratio 20,10 --lossless --layers 4 --wavelet 5/3 --no-color-transform --levels 2
        --block 32x16 --block-style reset,causal --precincts 64,32x64 --tile 100x200 --offset 5,3
        --tile-offset 1,2 --progression CPRL --tile-parts component --sop --eph --tlm --plt
        --visual-weights --comment one --comment t,wo"""
    report = run_json("encode", "in.png", "o.jp2", *words.split())
    assert report["exact"]
    assert len(report["layer_bytes"]) == 4
    info = run_json("info", "o.jp2")
    coding = info["coding"]
    assert [
        coding[key] for key in ["levels", "layers", "block_width", "block_height", "block_style"]
    ] == [2, 4, 32, 16, 10]
    assert (coding["progression"].lower(), coding["color_transform"]) == ("cprl", False)
    assert (info["grid"]["x"], info["grid"]["y"], info["tile_width"], info["tiles_across"]) == (
        5,
        3,
        100,
        2,
    )
    assert {"one", "t,wo"} <= set(info["comments"])
    assert {0x55, 0x58} <= markers("o.jp2")
    assert b"\xff\x91\0\4" in Path("o.jp2").read_bytes()
    assert_array_equal(decoded_by_openjpeg("o.jp2"), PHOTO)


def test_changes_headers_and_region():
    words = """--levels 2 --progression-change 0,1,0,3,1,rlcp --progression-change 1,3,0,3,1,cprl
        --headers main --no-tlm --no-plt --roi 8,8,30,30"""
    run("encode", "in.png", "o.j2k", *words.split())
    assert markers("o.j2k") & {0x55, 0x58, 0x5E, 0x5F, 0x60} == {0x5E, 0x5F, 0x60}
    assert_array_equal(decoded_by_openjpeg("o.j2k"), PHOTO)


def test_refusals_leave_nothing():
    Path("o.jp2").write_bytes(b"old")
    for words in [
        "--bytes 10",
        "--block 48",
        "--preset dci-2k",
        "--bits 7",
        "--page 1",
        "--xml absent",
    ]:
        fails("encode", "in.png", "o.jp2", *words.split())
    for limit in ["10K", "40K"]:
        assert "limit" in fails("encode", "in.png", "o.jp2", "--max-memory", limit)


@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize(
    ("bits", "color_type", "count"), [(1, 0, 1), (2, 0, 1), (4, 0, 1), (16, 4, 2), (16, 6, 4)]
)
def test_png_depths(bits, color_type, count, interlaced):
    samples = noise(11, 13, count, bits=bits)
    write_png(samples, bits, color_type, interlaced=interlaced)
    run("encode", "in.png", "o.jp2")
    assert_holds("o.jp2", samples)
    assert channels("o.jp2")[-1] == (bits, False, "color" if count == 1 else "alpha")


def test_png_with_a_transparent_colour():
    samples = noise(9, 9, 3, bits=1)
    write_png(samples, 8, 2, b"tRNS" + bytes(6))
    run("encode", "in.png", "o.jp2")
    assert_array_equal(
        decoded_by_openjpeg("o.jp2"), np.dstack([samples, 255 * samples.any(axis=2)])
    )


def test_png_with_significant_bits():
    samples = noise(9, 9, 3, bits=12)
    scaled = samples << 4 | samples >> 8
    write_png(scaled, 16, 2, b"sBIT\x0c\x0c\x0c")
    assert "--bits 12" in run("encode", "in.png", "o.jp2").stderr
    assert_holds("o.jp2", scaled)
    assert run("encode", "in.png", "o.jp2", "--bits", 12).stderr == ""
    assert_holds("o.jp2", samples)


@pytest.mark.parametrize(
    "layout", [{}, {"tile": (16, 16)}, {"tile": (16, 48), "planarconfig": "separate"}]
)
@pytest.mark.parametrize(("dtype", "bits"), [(">u2", 12), ("<i2", 14), ("<i4", 25), ("u1", 5)])
def test_tiff_with_a_declared_depth(dtype, bits, layout):
    samples = noise(21, 48, 3, bits=bits, signed="i" in dtype).astype(dtype)
    stored = samples.transpose(2, 0, 1) if "planarconfig" in layout else samples
    tifffile.imwrite("in.tif", stored, photometric="rgb", **layout)
    assert run("encode", "in.tif", "o.jp2", "--bits", bits).stderr == ""
    assert_holds("o.jp2", samples)
    assert channels("o.jp2") == [(bits, "i" in dtype, "color")] * 3


def test_tiff_inks_and_extra_samples():
    samples = noise(9, 9, 6).astype("u1")
    tifffile.imwrite(
        "in.tif", samples, photometric="separated", planarconfig="contig", extrasamples=[1, 0]
    )
    run("encode", "in.tif", "o.jp2")
    run("decode", "o.jp2", "o.tif")
    with tifffile.TiffFile("o.tif") as tiff:
        assert (tiff.pages[0].photometric, tiff.pages[0].extrasamples) == (5, (1, 0))
        assert_array_equal(tiff.asarray(), samples)


def test_further_pictures_are_not_lost_silently():
    first, second = Image.fromarray(PHOTO), Image.fromarray(~PHOTO)
    for name in ["two.tif", "two.png", "two.mpo"]:
        first.save(name, save_all=True, append_images=[second])
        assert re.search("first|further", run("encode", name, "o.jp2").stderr)
    assert run("encode", "two.tif", "o.jp2", "--page", 1).stderr == ""
    assert_holds("o.jp2", ~PHOTO)
    assert "no page 2" in fails("encode", "two.tif", "o.jp2", "--page", 2)
    Path("two.pgm").write_bytes(b"P5 1 1 200\nxP5 1 1 200\ny")
    warnings = run("encode", "two.pgm", "o.jp2").stderr
    assert "first picture" in warnings
    assert "255, not 200" in warnings


def test_slide(corpus):
    slide = corpus / "pictures" / "slide.svs"
    run("encode", slide, "o.jph", "--page", 1)
    with Image.open(slide) as image:
        image.seek(1)
        assert_holds("o.jph", np.array(image))


@pytest.mark.parametrize(
    ("traits", "dtype", "bits"), [("", "u1", 8), (",s12,be", ">i2", 12), (",planar,u20", "<u4", 20)]
)
def test_raw(traits, dtype, bits):
    samples = noise(7, 9, 3, bits=bits, signed="i" in dtype)
    (samples.transpose(2, 0, 1) if "planar" in traits else samples).astype(dtype).tofile("in.bin")
    run("encode", "in.bin", "o.jp2", "--raw", "9x7x3" + traits)
    assert_holds("o.jp2", samples)
    assert channels("o.jp2") == [(bits, "i" in dtype, "color")] * 3
    assert "--raw describes" in fails("encode", "in.bin", "o.jp2", "--raw", "9x7x2" + traits)


def test_raw_video_and_pgx_sets_keep_their_sampling():
    noise(9 * 7 + 2 * 5 * 4, bits=10).astype("<u2").tofile("in.yuv")
    run("encode", "in.yuv", "o.jp2", "--raw", "9x7,u10,420")
    run("decode", "o.jp2", "set.pgx", "--color", "raw")
    run("encode", "set.pgx", "again.jp2")
    assert run_json("info", "again.jp2")["color_space"] == "ycc"
    run("encode", "set.pgx", "bare.j2k")
    assert "--ycc" in run("encode", "bare.j2k", "rgb.jp2").stderr
    assert run("encode", "bare.j2k", "rgb.jp2", "--ycc", "yes").stderr == ""
    run("decode", "again.jp2", "o.raw", "--color", "raw")
    assert Path("o.raw").read_bytes() == Path("in.yuv").read_bytes()


@pytest.mark.parametrize("shape", [(1, 1), (5, 6, 2), (5, 6, 3), (5, 6, 9)])
def test_npy(shape):
    samples = noise(*shape, bits=16).astype("u2")
    np.save("in.npy", samples)
    run("encode", "in.npy", "o.jp2", "--verify")
    assert_holds("o.jp2", samples)


def test_pipes_and_profile():
    result = run("encode", "-", "-", "--profile", input=Path("in.png").read_bytes())
    assert_array_equal(Image.open(io.BytesIO(result.stdout)), PHOTO)
    assert f"standard output: {len(result.stdout)} bytes" in result.stderr
    assert re.search(r"^read .*^total ", result.stderr, re.MULTILINE | re.DOTALL)
    assert run("encode", "in.png", "-", "--format", "jhc").stdout.startswith(b"\xff\x4f\xff\x51")


def test_batch():
    Path("folder").mkdir()
    Image.fromarray(PHOTO).save("folder/a", "tiff")
    Path("folder/broken.png").touch()
    Path("folder/notes.txt").write_text("not a picture")
    reports = run_json("encode", "folder", "in.png", "out", "--ht", status=1)
    assert [report.get("error") for report in reports] == [None, "the file is empty", None]
    assert sorted(os.listdir("out")) == ["a.jph", "in.jph"]
    assert_holds("out/a.jph", PHOTO)


def test_a_last_ratio_of_one_is_lossless():
    for words in [["o.jp2"], ["o.jph"], ["o.jp2", "--preset", "archive-master"]]:
        result = run_json("encode", "in.png", *words, "--ratio", "10,5,1")
        assert result["exact"]
        assert result["layer_bytes"][-2] <= PHOTO.size / 5
        assert_holds(words[0], PHOTO)
    assert "must fall" in fails("encode", "in.png", "o.jp2", "--ratio", "0.5,1")
    assert not run_json("encode", "in.png", "o.jp2", "--ratio", "10,1", "--wavelet", "9/7")["exact"]


def test_lossy_results_say_what_they_are():
    assert b"lossy (--verify" in run("encode", "in.png", "o.jp2", "--quality", 80).stdout
    assert "lossless file is likely" in run("encode", "in.png", "o.jp2", "--psnr", 70).stderr
    assert run_json("encode", "in.png", "big.jp2", "--bytes", "1M")["psnr"] < 80
    lossy = Path("o.jp2").stat().st_size
    assert run_json("encode", "in.png", "o.jp2")["bytes"] < lossy


@pytest.mark.parametrize("name", ["o.jp2", "o.jph"])
def test_visual_weights_fill_a_generous_cap(name):
    """With HT, one attempt here passes the cap by less than the header of a large block."""
    np.save("in.npy", noise(96, 128, 3).astype(np.uint8))
    result = run_json("encode", "in.npy", name, "--bytes", 40000, "--visual-weights")
    assert 0.98 * 40000 <= result["bytes"] <= 40000


def test_comments_are_latin():
    assert run("encode", "in.png", "o.jp2", "--comment", "© Ümit €").stderr == ""
    assert "© Ümit €".encode("iso8859-15") in Path("o.jp2").read_bytes()
    assert "validators" in run("encode", "in.png", "o.jp2", "--comment", "東京").stderr
    for comment in ["© Ümit €", "東京", "Â©"]:
        run("encode", "in.png", "o.jp2", "--comment", comment)
        assert run_json("info", "o.jp2")["comments"] == [comment]


def test_jpx_is_named():
    Image.fromarray(PHOTO).convert("CMYK").save("in.tif")
    assert "brand jpx" in run("encode", "in.tif", "o.jp2").stderr
    assert run("encode", "in.tif", "o.jpf").stderr == ""
    assert run("recode", "o.jpf", "o.jpx").stderr == ""
    assert Path("o.jpx").read_bytes() == Path("o.jp2").read_bytes()


def test_numpy_default_integers():
    np.save("in.npy", PHOTO.astype(np.int64))
    assert "--bits" in fails("encode", "in.npy", "o.jp2")
    run("encode", "in.npy", "o.jp2", "--bits", 9)
    assert_holds("o.jp2", PHOTO)


@pytest.mark.parametrize(("step", "black", "white"), [(2, 0, 255), (2, 16, 235), (1, 16, 235)])
def test_ycbcr_tiff(step, black, white):
    """Each unit of the file is `step` by `step` values of Y, then one of Cb and one of Cr."""
    luma = PHOTO[:4, :6, 0] // 2 + 64
    units = luma.reshape(4 // step, step, 6 // step, step).swapaxes(1, 2).reshape(-1, step * step)
    data = np.c_[units, np.full((len(units), 2), (128, 148))].astype(np.uint8).tobytes()
    ranges = struct.pack(
        "<12I", *(n for end in (black, white, 128, 255, 128, 255) for n in (end, 1))
    )
    shorts = {256: 6, 257: 4, 258: 8, 262: 6, 273: 56, 277: 3, 279: len(data)}
    entries = [(tag, 3, 1, value) for tag, value in shorts.items()]
    entries += [(530, 3, 2, step * 0x10001), (532, 5, 6, 8)]
    directory = b"".join(struct.pack("<HHII", *entry) for entry in entries)
    Path("in.tif").write_bytes(
        struct.pack("<2sHI", b"II", 42, 56 + len(data))
        + ranges
        + data
        + b"\x09\0"
        + directory
        + bytes(4)
    )
    assert "converted to RGB" in run("encode", "in.tif", "o.jp2").stderr
    grey = (luma[..., None] - float(black)) * 255 / (white - black)
    expected = grey + 20 * np.array([1.402, -0.714, 0])
    assert np.abs(decoded_by_openjpeg("o.jp2") - expected).max() < 2


def test_sparse_tiff():
    tiles = iter([PHOTO[:16, :16, 0], None])
    tifffile.imwrite("in.tif", tiles, shape=(16, 32), dtype=np.uint8, tile=(16, 16))
    assert "sparse" in fails("encode", "in.tif", "o.jp2")
