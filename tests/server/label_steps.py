"""What a person does on the Labels page, for the browser tests to share."""

from playwright.sync_api import expect

from tests.server.steps import press


def progress(page, label):
    return page.get_by_role("navigation", name="Labels").get_by_role("link", name=label)


def export(page, format, *options, split=None):
    press(page, "Export")
    dialog = page.get_by_role("dialog")
    press(dialog, format)
    for option in options:
        dialog.get_by_label(option).check()
    if split:
        dialog.get_by_label("Validation").select_option(split)
    with page.expect_download() as started:
        dialog.get_by_role("link", name="Download").click()
    return started.value.path()


def boxes_shown(scope, count):
    """Waits for that many, and gives them in fractions of the picture."""
    expect(scope.locator(".box")).to_have_count(count)
    return scope.locator(".box").evaluate_all(
        """boxes => boxes.map(({ style }) => {
            const [x, y, w, h] = ["left", "top", "width", "height"].map((k) => parseFloat(style[k]) / 100);
            return [x, y, x + w, y + h];
        })"""
    )
