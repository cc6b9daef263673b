"""Write small photos, and what Pillow makes of them, for the tests of runtime/photo.

    python hack/reference/photos.py

To compare on other photos:

    python hack/reference/photos.py --size 384 --out DIR PHOTO...
    go test ./runtime/photo -run Pillow -v -reference DIR
"""

import argparse
import shutil
from pathlib import Path

from PIL import Image, ImageDraw, ImageOps

TESTDATA = Path(__file__).resolve().parents[2] / "runtime/photo/testdata"
ORIENTATION = 0x0112
PHOTOMETRIC = 0x0106


def scene(width: int, height: int) -> Image.Image:
    """Draw gradients and hard coloured edges, with no symmetry."""
    ramp = Image.linear_gradient("L")
    planes = [ramp, ramp.rotate(90), Image.radial_gradient("L")]
    image = Image.merge("RGB", planes).resize((width, height))
    draw = ImageDraw.Draw(image)
    draw.rectangle((2, 3, width // 3, height // 4), fill=(220, 40, 40))
    draw.ellipse((width // 2, height // 2, width - 3, height - 2), fill=(40, 60, 210))
    draw.line((0, height - 1, width // 2, 0), fill=(230, 230, 230), width=2)
    return image


def exif(orientation: int) -> Image.Exif:
    tags = Image.Exif()
    tags[0x010F] = "a camera's maker"
    tags[ORIENTATION] = orientation
    return tags


def write_photos(folder: Path) -> None:
    """Save one scene in each layout that the decoder treats differently."""
    rgb = scene(45, 31)
    rgba = rgb.copy()
    rgba.putalpha(Image.linear_gradient("L").rotate(270).resize(rgb.size))
    framed = ImageOps.expand(rgba, 4, (0, 0, 0, 0))
    for chroma in ("4:4:4", "4:2:2", "4:2:0"):
        rgb.save(folder / f"chroma{chroma.replace(':', '')}.jpg", subsampling=chroma)
    for orientation in range(1, 9):
        rgb.save(folder / f"turned{orientation}.jpg", exif=exif(orientation))
    rgb.save(folder / "progressive.jpg", progressive=True)
    rgb.save(folder / "restarts.jpg", restart_marker_rows=1)
    rgb.save(folder / "rgb.jpg", keep_rgb=True)
    rgb.save(
        folder / "two-pictures.jpg",
        "MPO",
        save_all=True,
        append_images=[rgb.rotate(180)],
    )
    rgb.convert("L").save(folder / "grey.jpg")
    rgb.convert("CMYK").save(folder / "cmyk.jpg")
    rgb.save(folder / "turned.png", exif=exif(6))
    rgba.save(folder / "alpha.png")
    rgb.quantize(16).save(folder / "palette.png", transparency=0)
    scene(1201, 517).quantize(8, dither=Image.Dither.NONE).save(folder / "large.png")
    scene(12, 12).resize((1, 1)).save(folder / "one-pixel.png")
    rgb.save(folder / "lossy.webp")
    rgb.save(folder / "turned.webp", exif=exif(8))
    rgba.save(folder / "lossy-alpha.webp")
    rgba.save(folder / "lossless-alpha.webp", lossless=True, exif=exif(3))
    rgb.quantize(16).save(folder / "transparent.gif", transparency=0)
    for orientation in (3, 6):
        rgb.save(folder / f"turned{orientation}.tif", tiffinfo={ORIENTATION: orientation})
    rgb.save(folder / "pages.tif", compression="tiff_lzw", save_all=True, append_images=[rgb.rotate(180)])
    rgba.save(folder / "alpha.tif", compression="tiff_adobe_deflate")
    rgb.convert("L").save(folder / "grey.tif", compression="packbits")
    rgb.convert("1").save(folder / "scan.tif", compression="group4")
    rgb.convert("1").save(folder / "fax.tif", compression="group3", tiffinfo={PHOTOMETRIC: 0})
    rgb.save(folder / "rgb.bmp")
    rgb.quantize(16).save(folder / "palette.bmp")
    rgb.convert("1").save(folder / "two-colours.bmp")
    for name, first, lossless in [
        ("animated.gif", rgb, False),
        ("animated.png", rgb, True),
        ("animated.webp", rgb, False),
        ("animated-inset.webp", framed, False),
        ("animated-lossless.webp", framed, True),
    ]:
        first.save(
            folder / name,
            save_all=True,
            append_images=[first.rotate(180)],
            lossless=lossless,
        )


def write_expected(photo: Path, size: int, folder: Path) -> None:
    """Save the photo upright, over white, and resized as transformers' processors do."""
    with Image.open(photo) as image:
        upright = ImageOps.exif_transpose(image).convert("RGBA")
    flat = Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright).convert("RGB")
    flat.resize((size, size), Image.Resampling.BICUBIC).save(folder / f"{photo.name}.png")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("photos", nargs="*", type=Path)
    parser.add_argument(
        "--size",
        type=int,
        default=36,
        help="36 shrinks the scene one way and stretches it the other",
    )
    parser.add_argument("--out", type=Path, default=TESTDATA)
    args = parser.parse_args()
    photos, expected = args.out / "photos", args.out / "pillow"
    photos.mkdir(parents=True, exist_ok=True)
    expected.mkdir(exist_ok=True)
    for photo in args.photos:
        shutil.copyfile(photo, photos / photo.name)
    if not args.photos:
        write_photos(photos)
    for photo in photos.iterdir():
        write_expected(photo, args.size, expected)


if __name__ == "__main__":
    main()
