"""What travels with a picture into JPEG 2000, and out again."""

import io
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose
from PIL import Image, ImageCms, PngImagePlugin
from support import box, encode_jp2, photo, run, run_json

PHOTO = photo()
XMP = '<x:xmpmeta xmlns:x="adobe:ns:meta/">é</x:xmpmeta>'.encode()
ICC = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
XMP_ID = "be7acfcb-97a9-42e8-9c71-999491e3afac"
GEO_ID = bytes.fromhex("b14bf8bd083d4b43a5ae8cd7d5a6ce03")
ORIENTATION, ARTIST, XMP_TAG = 274, 315, 700
SCALE, TIEPOINTS, MATRIX, KEYS = 33550, 33922, 34264, 34735
PLACEMENTS = {
    "corner": {SCALE: (10, 20, 0), TIEPOINTS: (2, 3, 0, 500020, 3999940, 0)},
    "points": {
        TIEPOINTS: (0, 0, 0, 5e5, 4e6, 0, 9, 0, 0, 500090, 4e6, 0, 0, 7, 0, 5e5, 3999860, 0)
    },
    "matrix": {MATRIX: (10, 2, 0, 5e5, 3, -20, 0, 4e6, 0, 0, 0, 0, 0, 0, 0, 1)},
}


def read_tags(file):
    with tifffile.TiffFile(file) as tiff:
        return {tag.code: tag.value for tag in tiff.pages[0].tags}


def assert_comes_out(name):
    assert run("decode", name, "o.png").stderr == ""
    assert run("decode", name, "o.tif").stderr == ""
    png, tiff = Image.open("o.png"), Image.open("o.tif")
    assert png.info["XML:com.adobe.xmp"].encode() == read_tags("o.tif")[XMP_TAG] == XMP
    for image in [png, tiff]:
        assert image.info["icc_profile"] == ICC
        assert_allclose(np.array(image.info["dpi"], float), (300, 150), atol=0.02)
        assert image.getexif()[ARTIST] == "Ada"
    assert png.getexif()[ORIENTATION] == read_tags("o.tif")[ORIENTATION] == 3


@pytest.mark.parametrize("name", ["in.png", "in.tif", "in.jpg"])
def test_round_trip(name):
    exif = Image.Exif()
    exif.update({ORIENTATION: 3, ARTIST: "Ada"})
    text = PngImagePlugin.PngInfo()
    text.add_itxt("XML:com.adobe.xmp", XMP.decode(), zip=True)
    options = (
        {"tiffinfo": {**exif, XMP_TAG: XMP}}
        if name == "in.tif"
        else {"exif": exif, "pnginfo": text}
    )
    Image.fromarray(PHOTO).save(name, icc_profile=ICC, dpi=(300, 150), **options)
    if name == "in.jpg":
        data, packet = Path(name).read_bytes(), b"http://ns.adobe.com/xap/1.0/\0" + XMP
        Path(name).write_bytes(
            data[:20] + b"\xff\xe1\0" + bytes([len(packet) + 2]) + packet + data[20:]
        )

    assert "orientation (3)" in run("encode", name, "o.jp2").stderr
    assert {"id": XMP_ID, "bytes": len(XMP)} in run_json("info", "o.jp2")["uuids"]
    assert_comes_out("o.jp2")
    run("encode", "o.jp2", "again.jph", "--ratio", 5)
    assert_comes_out("again.jph")
    assert "XMP or the Exif" in run("decode", "o.jp2", "o.ppm").stderr
    assert "XMP" in run("encode", name, "o.j2k").stderr


def test_boxes_from_files():
    Image.fromarray(PHOTO).save("in.png")
    Path("a.xmp").write_bytes(XMP)
    Path("b.xml").write_text("<mets/>")
    words = ["--xml", "b.xml", "--xml", "a.xmp", "--uuid", "00" * 15 + "Ff=b.xml"]
    run("encode", *words, "in.png", "o.jp2")
    info = run_json("info", "o.jp2")
    assert info["xml"] == ["<mets/>", XMP.decode()]
    assert info["uuids"] == [{"id": "00000000-0000-0000-0000-0000000000ff", "bytes": 7}]
    assert "no place for 2 of the XML and UUID boxes" in run("decode", "o.jp2", "o.tif").stderr
    assert read_tags("o.tif")[XMP_TAG] == XMP


def test_texts_and_losses():
    text = PngImagePlugin.PngInfo()
    text.add_text("Copyright", "Ada")
    text.add_text("Comment", "long" * 20000)
    text.add(b"gAMA", (100000).to_bytes(4, "big"))
    Image.fromarray(PHOTO).save("in.png", pnginfo=text)
    warnings = run("encode", "in.png", "o.jp2").stderr
    assert "gamma of 1 " in warnings
    assert "too long" in warnings
    assert "Copyright: Ada" in run_json("info", "o.jp2")["comments"]
    tifffile.imwrite("in.tif", PHOTO, description="A field", metadata=None)
    assert "description" in run("encode", "in.tif", "o.jp2").stderr


def place(tags, x, y):
    """Where on the map a point lies that is measured from the picture's top left corner."""
    centre = 0.5 if tags[KEYS][11] == 2 else 0
    point = np.array([x - centre, y - centre, 1])
    if MATRIX in tags:
        return np.reshape(tags[MATRIX], (4, 4))[:2, [0, 1, 3]] @ point
    ties = np.reshape(tags[TIEPOINTS], (-1, 6))
    if SCALE in tags:
        return ties[0, 3:5] + (point[:2] - ties[0, :2]) * tags[SCALE][:2] * (1, -1)
    return point @ np.linalg.solve(np.c_[ties[:, :2], np.ones(3)], ties[:, 3:5])


@pytest.mark.parametrize("raster_type", [1, 2])
@pytest.mark.parametrize("kind", PLACEMENTS)
def test_georeferencing(kind, raster_type):
    keys = (1, 1, 0, 3, 1024, 0, 1, 1, 1025, 0, 1, raster_type, 3072, 0, 1, 32633)
    given = {KEYS: keys, **PLACEMENTS[kind]}
    extra = [(tag, "H" if tag == KEYS else "d", len(value), value) for tag, value in given.items()]
    tifffile.imwrite("in.tif", PHOTO, extratags=extra, byteorder=">", bigtiff=raster_type == 2)
    run("encode", "in.tif", "o.jp2", "--tile", 32, "--offset", "3,0")
    boxed = read_tags(io.BytesIO(Path("o.jp2").read_bytes().split(GEO_ID)[1]))
    assert all(np.array_equal(np.ravel(boxed[tag]), value) for tag, value in given.items())

    for words, left, top, scale in [
        ("", 0, 0, 1),
        ("--region 10,20,30,40", 10, 20, 1),
        ("--tile 7", 61, 32, 1),
        ("--reduce 2", 1, 0, 4),
        ("--reduce 1 --region 10,21,30,40", 11, 22, 2),
    ]:
        assert run("decode", "o.jp2", "o.tif", *words.split()).stderr == ""
        tags = read_tags("o.tif")
        assert tags[KEYS] == keys
        for x, y in [(0, 0), (5, 3)]:
            assert_allclose(
                place(tags, x, y), place(given, left + x * scale, top + y * scale), rtol=1e-12
            )
    assert "georeferencing" in run("decode", "o.jp2", "o.png").stderr

    run("decode", "o.jp2", "o.tif", "--reduce", 2)
    run("recode", "o.jp2", "small.jp2", "--reduce", 2)
    run("decode", "small.jp2", "small.tif")
    assert Path("small.tif").read_bytes() == Path("o.tif").read_bytes()


def test_georeferencing_of_another_writer(corpus):
    source = corpus / "field" / "geojp2_kakadu3.jp2"
    given = read_tags(io.BytesIO(source.read_bytes().split(GEO_ID)[1]))
    run("decode", source, "o.tif")
    tags = read_tags("o.tif")
    assert all(tags[tag] == given[tag] for tag in [SCALE, TIEPOINTS, KEYS])


def test_no_data_index_does_not_become_a_colour():
    Image.fromarray(PHOTO).convert("P").save("in.tif", tiffinfo={42113: "5"})
    assert "no-data value are lost" in run("encode", "in.tif", "o.jp2").stderr
    assert run_json("info", "o.jp2")["uuids"] == []


def test_sentinel2(corpus):
    source = corpus / "field" / "sentinel2_preview.jp2"
    run("recode", source, "small.jp2", "--reduce", 1)
    run("encode", source, "again.jph")
    for name, pixel in [(source, 320), ("small.jp2", 640), ("again.jph", 320)]:
        run("decode", name, "o.tif")
        tags = read_tags("o.tif")
        assert tags[SCALE] == (pixel, pixel, 0)
        assert tags[TIEPOINTS] == (0, 0, 0, 499980, 5700000, 0)  # As GDAL has it.
        assert tags[KEYS][-4:] == (3072, 0, 1, 32609)


def gml(code=32633, high="1 1", origin="500006 3999991.5", steps=("10 3", "2 -20")):
    return (
        '<g:RectifiedGrid xmlns:g="http://www.opengis.net/gml"><!-- <g:pos>0 0</g:pos> -->'
        f"<g:limits><g:low>1 1</g:low><g:high>{high}</g:high></g:limits><g:origin>"
        f'<g:Point srsName="urn:ogc:def:crs:EPSG::{code}"><g:pos>{origin}</g:pos></g:Point>'
        f"</g:origin>{''.join(f'<g:offsetVector>{step}</g:offsetVector>' for step in steps)}"
        "</g:RectifiedGrid>"
    )


def labelled(xml):
    inner = box(b"asoc", box(b"lbl ", b"gml.root-instance") + box(b"xml ", xml.encode()))
    return box(b"asoc", box(b"lbl ", b"gml.data") + inner)


def test_gml():
    encode_jp2("in.jp2", PHOTO.astype(int), after=labelled(gml()))
    run("decode", "in.jp2", "o.tif")
    assert read_tags("o.tif")[MATRIX] == PLACEMENTS["matrix"][MATRIX]

    run("recode", "in.jp2", "o.jp2", "--reduce", 1)
    high = " ".join(str((side + 1) // 2) for side in PHOTO.shape[1::-1])
    halved = gml(high=high, origin="500012 3999983", steps=("20 6", "4 -40"))
    assert labelled(halved) in Path("o.jp2").read_bytes()


@pytest.mark.parametrize(
    ("xml", "movable"),
    [
        (gml(code=4326), True),
        (gml(code=3035), True),
        (gml(origin="1 2 3"), False),
        (gml(origin="1 nan"), False),
        (gml(steps=["1 0"]), False),
        (gml()[:-1], False),
        (f"<two>{gml()}{gml()}</two>", False),
        ('<!DOCTYPE a [<!ENTITY e "1 2">]>' + gml(origin="&e;"), False),
    ],
    ids=range(8),
)
def test_gml_is_never_guessed_at(xml, movable):
    encode_jp2("in.jp2", PHOTO.astype(int), after=labelled(xml))
    assert "georeferencing is lost" in run("decode", "in.jp2", "o.tif").stderr
    assert KEYS not in read_tags("o.tif")
    run("recode", "in.jp2", "o.jp2", "--reduce", 1, status=0 if movable else 1)


def test_other_boxes_are_named_when_lost():
    extra = box(b"jp2i", b"<rights/>") + box(b"uinf", b"") + box(b"free", b"") + labelled("<a/>")
    encode_jp2("in.jp2", PHOTO.astype(int), after=extra + box(b"\x1b[2J", b""))
    for command, output in [("decode", "o.tif"), ("encode", "o.jph")]:
        warnings = run(command, "in.jp2", output).stderr
        assert "recode: jp2i box, uinf box, lbl box, ?[2J box\n" in warnings


@pytest.mark.parametrize(
    "content", [b"junk", b"II*\0\xff\xff\xff\xff", b"II*\0\10\0\0\0\1\0\x0e\x83\14\0" + b"\xff" * 8]
)
def test_damaged_boxes_cost_only_themselves(content):
    encode_jp2("in.jp2", PHOTO.astype(int), after=box(b"uuid", GEO_ID + content))
    assert "GeoJP2 box is damaged" in run("decode", "in.jp2", "o.tif").stderr
    assert SCALE not in read_tags("o.tif")
