"""How quickly each live figure follows a drag, and what it costs when nobody is looking.

python -m benchmarks.figures [NAME ...]

The targets are a median redraw within 16 ms, and no CPU when paused or off screen.
"""

import json
import math
import os
import statistics
import sys
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser

from bnn_tutorial import widgets
from bnn_tutorial.core.device import processor
from tools.browser import chromium, example, mount, new_page

RESULTS = Path(__file__).parent / "results" / "figures.json"
TARGET_MS = 16
MOVES = 30
IDLE_MS = 1000


def measure(browser: Browser, name: str) -> dict[str, Any]:
    """Drag a figure's first handle, or else its first slider; then leave it alone."""
    page, errors = new_page(browser)
    figure = mount(page, example(name))
    session = page.context.new_cdp_session(page)
    # The thread's own clock does not count time lost to other processes.
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def clock() -> tuple[float, int]:
        frames = figure.root.evaluate("(root) => root.bnn.frames")
        metrics = {m["name"]: m["value"] for m in session.send("Performance.getMetrics")["metrics"]}
        return 1000 * metrics["TaskDuration"], frames

    def idle() -> dict[str, float]:
        figure.frames(3)
        before = clock()
        page.wait_for_timeout(IDLE_MS)
        after = clock()
        percent = 100 * (after[0] - before[0]) / IDLE_MS
        return {"frames": after[1] - before[1], "cpu_percent": round(percent, 1)}

    def press(playing: str) -> None:
        selector = f"[data-role=play][data-playing={playing}]"
        figure.root.locator(selector).evaluate_all("(all) => all.forEach((b) => b.click())")

    dragged = "handle" if figure.handles.count() else "slider"
    target = (
        figure.handles.first if dragged == "handle" else figure.root.get_by_role("slider").first
    )
    left, top = figure.centre(target)
    page.mouse.move(left, top)
    page.mouse.down()
    figure.frames()
    figure.root.evaluate("(root) => { root.bnn.redraws.length = 0; }")
    start = clock()
    for move in range(1, MOVES + 1):
        page.mouse.move(left + 60 * math.sin(0.7 * move), top + 25 * math.sin(0.5 * move))
        figure.frames(1)
    end = clock()
    page.mouse.up()
    redraws = figure.root.evaluate("(root) => root.bnn.redraws")

    press("true")
    figure.wait_until_idle()
    paused = idle()
    page.evaluate("document.body.style.paddingBottom = '300vh'; scrollTo(0, 1e6)")
    press("false")
    off_screen = idle()
    page.close()
    if errors:
        raise RuntimeError(f"{name}: {errors[0]}")
    return {
        "dragged": dragged,
        "redraws": len(redraws),
        "median_redraw_ms": round(statistics.median(redraws), 1),
        "cpu_ms_per_frame": round((end[0] - start[0]) / (end[1] - start[1]), 1),
        "paused": paused,
        "off_screen": off_screen,
    }


def main() -> int:
    """Print each figure's numbers. Store them if all were measured. Fail on a missed target."""
    names, figures, missed = sys.argv[1:] or widgets.FIGURES, {}, []
    with chromium() as browser:
        for name in names:
            figures[name] = row = measure(browser, name)
            print(f"{name:24}{json.dumps(row)}", flush=True)
            working = row["paused"]["frames"] + row["off_screen"]["frames"]
            if row["median_redraw_ms"] > TARGET_MS or working:
                missed.append(name)
        about = {
            "command": "python -m benchmarks.figures",
            "machine": f"{processor()}, {os.cpu_count()} cores",
            "load_average": round(os.getloadavg()[1], 1) if hasattr(os, "getloadavg") else None,
            "browser": f"headless Chromium {browser.version}, no GPU, 1280 px",
        }
    if names == widgets.FIGURES:
        RESULTS.parent.mkdir(exist_ok=True)
        RESULTS.write_text(json.dumps(about | {"figures": figures}, indent=1) + "\n")
    print(f"Missed a target: {', '.join(missed) or 'none'}")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
