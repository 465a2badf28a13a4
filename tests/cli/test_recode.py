"""The recode command, from JPEG 2000 and from JPEG."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image, ImageCms
from support import (
    assert_holds,
    decoded_by_openjpeg,
    encode,
    fails,
    noise,
    photo,
    psnr,
    run,
    run_json,
)

PHOTO = photo(75, 101)
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


@pytest.mark.parametrize(
    ("words", "method", "phrase"),
    [
        ("o.jp2", "copy", "copied"),
        ("o.j2k --progression rpcl --tlm --plt", "packets", "packets"),
        ("o.j2k --ht --verify", "coefficients", "coefficients, verified"),
    ],
)
def test_ways(rgb, words, method, phrase):
    assert phrase in run("recode", "in.j2k", *words.split()).stdout.decode()
    report = run_json("recode", "in.j2k", *words.split())
    assert (report["method"], report["exact"]) == (method, True)
    assert_array_equal(decoded_by_openjpeg(report["output"]), rgb)


def test_there_and_back(rgb):
    run("recode", "in.j2k", "o.jph")
    assert "brand jph" in run("recode", "o.jph", "o.jp2").stderr
    assert run("recode", "o.jph", "o.jp2", "--classic").stderr == ""
    assert run_json("info", "o.jp2")["coding"]["coder"] == "classic"
    assert_holds("o.jp2", rgb)


def test_layers_and_resolutions():
    encode("in.j2k", noise(40, 56, 1), options=["-r", "8,4,1"])
    cut = ["--layers", 2, "--reduce", 1]
    piped = run("recode", "-", "-", *cut, input=Path("in.j2k").read_bytes()).stdout
    run("decode", "in.j2k", "cut.pgm", *cut)
    run("compare", "-", "cut.pgm", "--max-error", 0, input=piped)


@pytest.mark.usefixtures("rgb")
def test_refusals():
    Image.fromarray(PHOTO).save("in.png")
    Image.fromarray(PHOTO).save("in.jpg")
    assert "use encode" in fails("recode", "in.png", "o.jph")
    assert "use encode" in fails("recode", "in.j2k", "o.jph", "--ratio", 9)
    assert "--reduce" in fails("recode", "in.jpg", "o.jph", "--reduce", 1)
    assert "replace an input" in fails("recode", "in.j2k", "./in.j2k", "--ht")


@pytest.mark.usefixtures("rgb")
def test_batch_names():
    Path("folder").mkdir()
    shutil.copy("in.j2k", "folder/a.j2k")
    run("recode", "in.j2k", "folder/b.jp2")
    Image.fromarray(PHOTO).save("folder/c.JPG")
    Image.fromarray(PHOTO).save("folder/d.png")
    run("recode", "folder", "same")
    assert sorted(os.listdir("same")) == ["a.j2k", "b.jp2", "c.jph"]
    run("recode", "folder", "ht", "--ht")
    assert sorted(os.listdir("ht")) == ["a.jhc", "b.jph", "c.jph"]
    run("recode", "ht", "classic", "--classic")
    assert sorted(os.listdir("classic")) == ["a.j2c", "b.jp2", "c.jp2"]


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize(
    ("sampling", "steps"), [("4:4:4", (1, 1)), ("4:2:2", (2, 1)), ("4:2:0", (2, 2))]
)
def test_jpeg_planes(sampling, steps, progressive):
    Image.fromarray(PHOTO).save(
        "in.jpg", subsampling=sampling, progressive=progressive, dpi=(254, 254)
    )
    assert run_json("recode", "in.jpg", "o.jph", "--verify")["exact"]
    info = run_json("info", "o.jph")
    assert (info["enumerated_color_space"], info["coding"]["coder"]) == (18, "ht")
    assert [(c["step_x"], c["step_y"]) for c in info["components"]] == [(1, 1), steps, steps]
    assert info["picture"]["density"] == pytest.approx({"x": 10000, "y": 10000})

    planes = Image.open("in.jpg")
    planes.draft("YCbCr", None)
    kept = 3 if sampling == "4:4:4" else 1
    assert_holds(
        "o.jph",
        np.array(planes)[..., :kept],
        "--color",
        "raw",
        "--components",
        "0,1,2"[: 2 * kept - 1],
    )
    run("decode", "o.jph", "o.png")
    assert psnr(Image.open("o.png"), Image.open("in.jpg")) > 36
    assert psnr(decoded_by_openjpeg(Path("o.jph").rename("o.jp2")), Image.open("in.jpg")) > 36


@pytest.mark.parametrize("size", [(1, 1), (2, 1), (1, 19), (17, 33)])
def test_small_jpeg(size):
    Image.new("RGB", size, (200, 90, 30)).save("in.jpg")
    run("recode", "in.jpg", "o.jph")
    run("compare", "in.jpg", "o.jph", "--max-error", 1)


def test_jpeg_to_a_target():
    Image.fromarray(PHOTO).save("in.jpg", quality=95)
    assert run_json("recode", "in.jpg", "o.jp2", "--classic", "--bytes", 2000)["bytes"] <= 2000
    assert psnr(decoded_by_openjpeg("o.jp2"), Image.open("in.jpg")) > 30


@pytest.mark.parametrize(("mode", "transform"), [("L", None), ("CMYK", 0), ("CMYK", 2), ("RGB", 0)])
def test_jpeg_of_other_colours(mode, transform):
    """Adobe's marker says whether the channels are coded as they are (0) or as YCCK (2)."""
    Image.fromarray(PHOTO).convert(mode).save("in.jpg", subsampling=0)
    if transform is not None:
        data = Path("in.jpg").read_bytes()
        adobe = b"\xff\xee\0\16Adobe\0\x64\0\0\0\0" + bytes([transform])
        Path("in.jpg").write_bytes(data[:2] + adobe + data[data.index(b"\xff\xdb") :])
    run("recode", "in.jpg", "o.jph")
    run("decode", "o.jph", "o.tif")
    assert Image.open("o.tif").mode == mode
    assert_array_equal(Image.open("o.tif"), Image.open("in.jpg"))


def test_jpeg_keeps_its_colours_and_exif():
    exif = Image.Exif()
    exif[315] = "Ada"
    Image.fromarray(PHOTO).save("in.jpg", icc_profile=SRGB, exif=exif)
    assert run("recode", "in.jpg", "o.jph").stderr == ""
    assert run_json("info", "o.jph")["color_space"] == "ycc"
    assert b"JpgTiffExif->JP2" + exif.tobytes()[6:] in Path("o.jph").read_bytes()

    swapped = SRGB.replace(b"rXYZ", b"____").replace(b"gXYZ", b"rXYZ").replace(b"____", b"gXYZ")
    Image.fromarray(PHOTO).save("in.jpg", icc_profile=swapped)
    assert "not sRGB" in run("recode", "in.jpg", "o.jph").stderr
    run("decode", "o.jph", "o.png")
    assert Image.open("o.png").info["icc_profile"] == swapped
    assert_array_equal(Image.open("o.png"), Image.open("in.jpg"))


@pytest.mark.parametrize("progressive", [False, True])
def test_damaged_jpeg(progressive):
    Image.fromarray(PHOTO).save("in.jpg", progressive=progressive)
    data = Path("in.jpg").read_bytes()
    for bad in [data[:100], data[:-300], data[:-300] + data[-2:], data[:-300] + data[-500:]]:
        Path("bad.jpg").write_bytes(bad)
        assert "JPEG file" in fails("recode", "bad.jpg", "o.jph")
    Path("padded.jpg").write_bytes(data[:-2] + bytes(40) + data[-2:])
    run("recode", "padded.jpg", "o.jph")


def test_ht_with_a_region_of_interest_is_warned_of():
    Image.fromarray(photo()).save("in.png")
    run("encode", "in.png", "roi.jp2", "--roi", "8,8,32,32")
    assert "region of interest" in run("recode", "roi.jp2", "o.jph", "--verify").stderr
