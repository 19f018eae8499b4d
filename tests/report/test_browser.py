import shutil

import pytest

sync_api = pytest.importorskip("playwright.sync_api")


@pytest.fixture(scope="module")
def browser():
    found = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if found is None:
        pytest.skip("needs Chromium on PATH")
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found)


@pytest.fixture
def page(browser, report):
    """The report, which must cause no request, error or dialog while the test uses it."""
    page, events, address = browser.new_page(offline=True), [], (report / "report.html").as_uri()
    page.on("request", lambda request: request.url == address or events.append(request.url))
    for event in ("pageerror", "console", "dialog"):
        page.on(event, lambda what: events.append(str(what)))
    page.goto(address)
    yield page
    page.close()
    assert events == []


def test_choosing_a_cell_shows_its_images_and_its_names_as_text(page, evaluation, oddly_named):
    run, classes = evaluation.runs[0], evaluation.classes
    for truth, predicted in sorted(set(zip(run.truth, run.predicted, strict=True))):
        page.click(f'[data-cell="{truth} {predicted}"]')
        rows = run.trial.test[(run.truth == truth) & (run.predicted == predicted)]
        shown = page.eval_on_selector_all("#cell i", "all => all.map(one => one.title)")
        assert sorted(shown) == sorted(oddly_named.paths[row].name for row in rows)
        ending = ", recognised" if truth == predicted else f" taken for {classes[predicted]}"
        assert page.text_content("#cell h3") == classes[truth] + ending
    assert "image/jpeg" in page.eval_on_selector("#cell i", "one => getComputedStyle(one).backgroundImage")


def test_the_matrix_is_one_tab_stop_and_the_keys_move_inside_it(page):
    page.focus("nav a:last-of-type")
    for key in ("Tab", "PageUp", "Home", "ArrowUp", "ArrowDown", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    assert page.evaluate("document.activeElement.dataset.cell") == "1 2"
    assert page.text_content("#cell h3") == "</script> taken for <img src=x onerror=alert(1)>"
    page.keyboard.press("Tab")
    assert page.evaluate("document.activeElement.tagName") == "BUTTON"


def test_classes_can_be_found_and_ordered(page, evaluation):
    names = page.locator(".classes tbody tr:visible b")
    orders = []
    for figure in "recall", "precision":
        page.select_option("#order", figure)
        orders.append(names.all_text_contents())
        values = [evaluation.per_class[name][figure] for name in orders[-1]]
        assert values == sorted(values)
    assert orders != [list(evaluation.classes)] * 2
    page.fill("#find", "<IMG")
    assert names.all_text_contents() == ["<img src=x onerror=alert(1)>"]


@pytest.mark.parametrize("width", [390, 1280])
def test_every_picture_decodes_and_nothing_overflows(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    assert page.text_content("h1") == "Evaluation on <b>stripes</b>"
    assert page.evaluate("document.images.length > 3 && [...document.images].every(one => one.naturalWidth)")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
