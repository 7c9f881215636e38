"""Times the page in Chromium against a running server: first paint, scrolling, an answer, and memory.

    python -m benchmarks.page http://127.0.0.1:8765/

Give the address that `cbir serve` printed. Each run has an empty browser cache, starts from
another picture, and deletes the search that it makes.
"""

import json
import shutil

import click
import numpy as np
from playwright.sync_api import Page, sync_playwright

_PICTURES_IN_VIEW = """() => {
    const inView = [...document.querySelectorAll(".grid .tile")]
        .filter((tile) => tile.getBoundingClientRect().top < innerHeight);
    const loaded = inView.every((tile) => tile.querySelector("img").naturalWidth);
    return inView.length && loaded && performance.now();
}"""
_FIRST_PAINT = "() => performance.getEntriesByName('first-contentful-paint')[0]?.startTime"
_SCROLL = """async ([seconds, speed]) => {
    const frames = [];
    let [before, stalled] = [await new Promise(requestAnimationFrame), 0];
    for (const end = before + 1000 * seconds; before < end; ) {
        const now = await new Promise(requestAnimationFrame);
        scrollBy(0, (speed * (now - before)) / 1000);
        frames.push(now - before);
        const spinner = document.querySelector(".foot .loading");
        if (spinner?.getBoundingClientRect().top < innerHeight) stalled += now - before;
        before = now;
    }
    return { frames, stalled };
}"""
_ANSWER = """async (verdict) => {
    const grid = document.querySelector(".grid");
    performance.clearResourceTimings();
    const start = performance.now();
    document.querySelector(`.strip .${verdict}`).click();
    await new Promise((done) => new MutationObserver(done).observe(grid, { childList: true }));
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    const painted = performance.now();
    const round = performance.getEntriesByType("resource").find(({ name }) => name.includes("/marks"));
    return [painted - start, round.responseStart - round.requestStart];
}"""
_SCROLL_TO = """(count) => {
    scrollTo(0, 1e9);
    const listed = document.querySelector(".grid").dataset.count;
    return listed >= count || !document.querySelector(".foot .loading");
}"""
_SPEED = 2000
"""Pixels a second: a brisk flick of the wheel."""


def now(page: Page) -> float:
    return page.evaluate("performance.now()")


def pictures_in_view(page: Page) -> float:
    return page.wait_for_function(_PICTURES_IN_VIEW).json_value()


def scrolling(page: Page, name: str, seconds: float) -> dict[str, float]:
    measured = page.evaluate(_SCROLL, [seconds, _SPEED])
    page.evaluate("scrollTo(0, 0)")
    return {
        f"{name}: frame, p50": np.percentile(measured["frames"], 50),
        f"{name}: frame, p95": np.percentile(measured["frames"], 95),
        f"{name}: waiting for a page, in all": measured["stalled"],
    }


def memory(page: Page, name: str) -> dict[str, float]:
    session = page.context.new_cdp_session(page)
    page.wait_for_timeout(1000)
    session.send("HeapProfiler.collectGarbage")
    return {
        f"{name}: heap, MB": session.send("Runtime.getHeapUsage")["usedSize"] / 1e6,
        f"{name}: DOM nodes": session.send("Memory.getDOMCounters")["nodes"],
    }


def one_run(page: Page, url: str, nth: int, seconds: float, depths: tuple[int, ...]) -> dict[str, float]:
    page.goto(url, wait_until="commit")
    times = {"first paint": page.wait_for_function(_FIRST_PAINT).json_value()}
    times["first screen of pictures"] = pictures_in_view(page)
    times |= scrolling(page, "scrolling the overview", seconds)

    start = now(page)
    page.get_by_label("More like this").nth(nth).dispatch_event("click")
    page.wait_for_selector(".strip")
    times["click to first screen of results"] = pictures_in_view(page) - start
    answers = []
    for verdict in ["yes", "no"] * 3:
        page.wait_for_timeout(500)
        answers.append(page.evaluate(_ANSWER, verdict))
    times["answer to redrawn page"], times["answer, the server's part"] = np.median(answers, axis=0)
    times |= scrolling(page, "scrolling results", seconds)
    for count in depths:
        page.wait_for_function(_SCROLL_TO, arg=count, timeout=0)
        times |= memory(page, f"at {count} results")
    page.evaluate("fetch(`api/searches/${location.hash.split('/')[2]}`, {method: 'DELETE'})")
    return times


@click.command()
@click.argument("url")
@click.option("--runs", default=5, show_default=True, type=click.IntRange(1))
@click.option("--seconds", default=4.0, show_default=True, help="How long each scroll lasts.")
@click.option("--depth", "depths", type=int, multiple=True, help="Measure memory after so many results.")
def main(url: str, runs: int, seconds: float, depths: tuple[int, ...]) -> None:
    """Print the median of each time over the runs, in milliseconds, as JSON."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        measured = []
        for nth in range(runs):
            with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
                measured.append(one_run(context.new_page(), url, nth, seconds, depths))
    medians = {name: round(float(np.median([run[name] for run in measured])), 1) for name in measured[0]}
    click.echo(json.dumps(medians, indent=1))


if __name__ == "__main__":
    main()
