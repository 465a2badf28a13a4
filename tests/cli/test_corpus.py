"""Files from other producers, through the writers and back through the readers."""

import lzma
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import assert_holds, fails, run, run_json


@pytest.mark.parametrize(
    ("name", "formats"),
    [
        ("archive_bilevel.jp2", "png tif pgm"),
        ("cielab_u16.jp2", "tif npy"),
        ("dicom_ct_s14_kakadu.j2k", "tif npy pgx"),
        ("erdas_rgb_1bit_alpha.jp2", "png tif pam"),
        ("grib2_cmc_u20_one_row.j2k", "tif npy pgx"),
        ("ht_grey_u16.jph", "png pgm"),
        ("palette_cdef.jp2", "png ppm"),
        ("photoshop_cmyk_alpha.jp2", "tif pam"),
        ("photoshop_rgba_u16.jp2", "png tif"),
        ("rgb555_1bit_alpha.jp2", "png tif pam"),
    ],
)
def test_round_trip(corpus, name, formats):
    for kind in formats.split():
        run("decode", corpus / "field" / name, f"o.{kind}")
        run("compare", corpus / "field" / name, f"o.{kind}", "--max-error", 0)


def test_subsampled_components(corpus):
    source = corpus / "field" / "tile_ycc422.j2k"
    assert "--ycc" in run("decode", source, "o.png").stderr
    assert run("decode", source, "o.png", "--ycc", "yes").stderr == ""
    assert "unlike sizes" in fails("decode", source, "o.tif", "--color", "raw")
    run("decode", source, "o.pgx", "--color", "raw")
    run("decode", source, "o.raw", "--color", "raw")
    run("compare", source, "o.pgx", "--color", "raw", "--max-error", 0)
    planes = [Path(f"o_{c}.pgx").read_bytes().split(b"\n", 1)[1] for c in range(3)]
    assert Path("o.raw").read_bytes() == b"".join(planes)


def test_info_gives_the_shape_after_a_palette_and_the_warnings(corpus):
    source = corpus / "field" / "pdf_palette_misplaced_cmap.jp2"
    info = run_json("info", source)
    assert len(info["picture"]["channels"]) > len(info["components"]) == 1
    assert info["warnings"][0]["message"].encode() in run("info", source).stdout


def test_conformance_reference(corpus):
    folder = corpus / "conformance"
    reference = lzma.decompress((folder / "reference" / "c1p0_01-0.pgx.xz").read_bytes())
    run("compare", folder / "part1" / "p0_01.j2k", "-", "--max-error", 0, input=reference)


def test_slide_with_jpeg_tiles(corpus):
    slide = corpus / "pictures" / "slide.svs"
    assert_holds(slide, np.array(Image.open(slide)))
