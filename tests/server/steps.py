"""What a person does on the page, for the browser tests to share."""

from playwright.sync_api import expect

RESULTS = ".grid .tile"


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def open_search(page, server, nth=0, url=None):
    """A new search by one of the overview's pictures. Returns its id."""
    picture = server.get("pictures")["pictures"][nth]["picture"]
    search = server.send("POST", "searches", json={"examples": [{"picture": picture}]})["id"]
    page.goto(f"{url or server.url}#/search/{search}")
    expect_marks(page, 1, 0)
    return search


def expect_marks(page, yes, no):
    tabs = page.get_by_role("group", name="Show")
    expect(tabs.get_by_role("button", name="Yes")).to_have_text(f"Yes {yes}")
    expect(tabs.get_by_role("button", name="No")).to_have_text(f"No {no}")


def expect_listed(page, count):
    """The grid's length, drawn or not."""
    expect(page.locator(".grid")).to_have_attribute("data-count", str(count))


def shown(page, selector=RESULTS):
    return page.locator(selector).evaluate_all("tiles => tiles.map(tile => tile.dataset.picture)")


def places(page):
    return page.locator(RESULTS).evaluate_all(
        "tiles => tiles.slice(0, 20).map(t => [t.dataset.picture, t.offsetLeft, t.offsetTop, t.offsetWidth])"
    )


def scroll_to_the_end(page):
    page.wait_for_function("() => (scrollTo(0, 1e7), !document.querySelector('.foot .loading'))", polling=100)


def scroll_through(page):
    """Every picture that comes into view from here to the end, in order."""
    return page.evaluate(
        """async () => {
            const seen = new Map();
            for (let ended = false; !ended; scrollBy(0, innerHeight)) {
                const loading = document.querySelector(".foot .loading");
                ended = !loading && scrollY + innerHeight >= document.body.scrollHeight - 1;
                await new Promise((next) => requestAnimationFrame(() => requestAnimationFrame(next)));
                for (const { style, dataset } of document.querySelectorAll(".grid .tile"))
                    seen.set(dataset.picture, parseFloat(style.top) * 1e4 + parseFloat(style.left));
            }
            return [...seen].sort((one, other) => one[1] - other[1]).map(([picture]) => picture);
        }"""
    )


def touch(page, *strokes):
    """Fingers move at once, each from one (x, y) to another."""
    session = page.context.new_cdp_session(page)
    for step in range(9):
        points = [
            {"id": i, "x": x0 + (x1 - x0) * step / 8, "y": y0 + (y1 - y0) * step / 8}
            for i, ((x0, y0), (x1, y1)) in enumerate(strokes)
        ]
        session.send(
            "Input.dispatchTouchEvent", {"type": "touchMove" if step else "touchStart", "touchPoints": points}
        )
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def spot(element, x, y):
    area = element.bounding_box()
    return area["x"] + x * area["width"], area["y"] + y * area["height"]


def drag(page, frame, box):
    start, end = spot(frame, *box[:2]), spot(frame, *box[2:])
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def click_a_region(page, scope):
    """Hovers until a region lights up, clicks there, and returns the region's box."""
    expect(scope.get_by_role("button", name="Part 1 of")).to_be_attached()
    for share in (0.5, 0.3, 0.7, 0.1, 0.9):
        place = spot(scope.locator(".lens"), share, share)
        page.mouse.move(*place)
        if box := page.evaluate("document.querySelector('.pointed')?.region.boxes[0]"):
            page.mouse.click(*place)
            return box
    raise AssertionError("No region lies on the diagonal")


def name_it(page, name):
    field = page.get_by_role("dialog").get_by_label("Name", exact=True)
    field.fill(name)
    field.press("Enter")


def download(page, choice, scope=None):
    press(scope or page, "Export")
    with page.expect_download() as started:
        page.get_by_role("link", name=choice).first.click()
    return started.value
