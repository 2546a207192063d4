"""The page in a real Chromium, offline."""

import shutil

import pandas as pd
import pytest

import eigenrisk as er

playwright = pytest.importorskip("playwright.sync_api")
HOSTILE = ["</script><script>window.ran=1</script>", "<b>bold</b>", "R&D", "%{x}", "7203"]
UNDRAWN = ".chart:not([data-drawn])"


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    returns, groups = er.simulate(40, 300, ragged=False)
    names = dict(zip(returns.columns, HOSTILE, strict=False))
    returns, groups = returns.rename(columns=names), groups.rename(names).replace("Technology", "<i>Tech</i> & Co")
    holdings, benchmark = pd.Series(0.1, returns.columns[:10]), pd.Series(1 / 40, returns.columns)
    path = tmp_path_factory.mktemp("page") / "report.html"
    er.report(returns, groups, holdings, benchmark, hold=50, title="<h1>R&D</h1>").save(path)
    return path.as_uri()


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("needs Chromium on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser, address):
    """Fails the test on any script error or any request but for the page itself."""
    page, faults = browser.new_page(offline=True, viewport={"width": 1200, "height": 800}), []
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda message: faults.append(message.text) if message.type == "error" else None)
    page.on("request", lambda sent: None if sent.url.startswith((address, "data:", "blob:")) else faults.append(sent))
    page.goto(address)
    yield page
    assert page.evaluate("window.ran") is None
    page.close()
    assert not faults


def drawn(figure):
    figure.scroll_into_view_if_needed()
    figure.locator(".chart[data-drawn]").wait_for()
    return figure


def titled(page, title):
    return page.locator("figure", has=page.locator("h3", has_text=title))


def test_every_figure_is_drawn_as_it_comes_into_view(page):
    assert page.locator(f"#backtest {UNDRAWN}").count() == page.locator("#backtest .chart").count() > 0
    for figure in page.locator("figure:not([hidden])").all():
        assert drawn(figure).locator(".point, .js-line, .hm image, .sankey-link").count()
    for tab in page.locator(".tabs button[aria-pressed=false]").element_handles():
        tab.click()
        page.locator(f".exhibit figure:not([hidden]) {UNDRAWN}").first.wait_for(state="detached")
    assert page.locator(UNDRAWN).count() == 0
    buttons = {button.get_attribute("data-title") for button in page.locator(".modebar-btn").all()}
    assert len(buttons) == 4
    assert not [title for title in buttons if "cloud" in title.lower() or "share" in title.lower()]


def test_names_stay_text_on_axes_and_under_the_pointer(page):
    assert page.locator("h1").all_inner_texts() == ["<h1>R&D</h1>"]
    page.get_by_role("button", name="As given").click()
    figure = drawn(titled(page, "in the order given"))
    assert figure.locator(".ytick").all_text_contents()[1:5] == HOSTILE[1:]
    box = figure.locator(".nsewdrag").bounding_box()
    page.mouse.move(box["x"] + box["width"] * 3.5 / 40, box["y"] + box["height"] * 1.5 / 40)
    playwright.expect(figure.locator(".hovertext")).to_contain_text("<b>bold</b>%{x}Correlation")
    assert "<i>Tech</i> & Co" in drawn(titled(page, "against clusters")).locator(".node-label").all_text_contents()


def test_a_table_sorts_and_downloads(page):
    table = page.locator(".table", has_text="Out-of-sample results")
    for descending in (True, False):
        table.get_by_role("button", name="Return").click()
        cells = table.locator("td:nth-child(6)").all_inner_texts()
        shown = [float(cell.rstrip("%").replace("\N{MINUS SIGN}", "-")) for cell in cells]
        assert shown == sorted(shown, reverse=descending)
    with page.expect_download() as saved:
        table.get_by_text("Download CSV").click()
    assert sorted(pd.read_csv(saved.value.path())["return"] * 100) == pytest.approx(shown, abs=0.051)


def test_it_fits_a_phone_and_prints_every_view(page):
    page.set_viewport_size({"width": 375, "height": 700})
    page.get_by_role("navigation").get_by_text("Checks").click()
    drawn(titled(page, "Eigenvalues left").first)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    page.pdf()
    assert page.locator(UNDRAWN).count() == 0
    playwright.expect(page.locator("html")).to_have_js_property("scrollWidth", 375)
