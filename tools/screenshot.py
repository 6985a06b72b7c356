"""Photograph live figures alone: light at 1280 px beside dark at 390 px, in one picture each.

python -m tools.screenshot weights-regression --set points=20 --click "Best on training"
"""

import argparse
import io
import json
import sys
from pathlib import Path

from PIL import Image

from bnn_tutorial import widgets
from tools.browser import chromium, example, mount, new_page

OUT = Path("_build/screenshots")


def side_by_side(pictures: list[Image.Image], gap: int = 16) -> Image.Image:
    """Put pictures in a row, with their tops level."""
    size = sum(each.width + gap for each in pictures) - gap, max(each.height for each in pictures)
    sheet, left = Image.new("RGB", size, "grey"), 0
    for picture in pictures:
        sheet.paste(picture, (left, 0))
        left += picture.width + gap
    return sheet


def main() -> int:
    """Save the pictures, and print their paths and any errors."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", choices=widgets.FIGURES, metavar="NAME")
    parser.add_argument("--set", action="append", default=[], metavar="TRAIT=JSON")
    parser.add_argument("--click", action="append", default=[], metavar="BUTTON")
    parser.add_argument("--frames", type=int, default=5, help="frames to wait after each click")
    parser.add_argument("--idle", action="store_true", help="wait until its loops have finished")
    arguments = parser.parse_args()
    pairs = (setting.split("=", 1) for setting in arguments.set)
    state = {trait: json.loads(value) for trait, value in pairs}

    OUT.mkdir(parents=True, exist_ok=True)
    failed = False
    with chromium() as browser:
        for name in arguments.names:
            pictures: list[Image.Image] = []
            for width, dark in ((1280, False), (390, True)):
                page, errors = new_page(browser, width=width, dark=dark)
                figure = mount(page, example(name, **state), dark=dark)
                for button in arguments.click:
                    figure.click(button)
                    figure.frames(arguments.frames)
                if arguments.idle:
                    figure.wait_until_idle()
                pictures.append(Image.open(io.BytesIO(figure.root.screenshot())))
                for error in errors:
                    failed = True
                    print(error, file=sys.stderr)
                page.close()
            side_by_side(pictures).save(OUT / f"{name}.png")
            print((OUT / f"{name}.png").resolve())
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
