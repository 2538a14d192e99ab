"""The leaderboard, in Chromium."""

import re
import shutil
from pathlib import Path

import pytest

from benchmark.records.store import RecordStore
from benchmark.reports.output import write_leaderboard
from benchmark.tables.papers import papers
from made_up import ODD, WORSE, made_up_table, write_odd_tables

pytestmark = pytest.mark.pages
PUBLISHED = (Path(__file__).parents[2] / "results/leaderboard.html").as_uri()
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
every_width = pytest.mark.parametrize("width", [1280, 380])


@pytest.fixture(scope="module")
def api():
    from playwright import sync_api  # only `make test-pages` installs it

    return sync_api


@pytest.fixture(scope="module")
def browser(api):
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def page(browser):
    page, faults, requests = browser.new_page(), [], []
    page.on("pageerror", lambda fault: faults.append(fault))
    page.on("request", lambda request: requests.append(request.url))
    yield page
    page.close()
    assert not faults and all(url.startswith("file:") for url in requests)


@pytest.fixture
def made_up(tmp_path):
    write_odd_tables(store := RecordStore(tmp_path))
    means = {"ahead": [70, 75, 80], "close": [70, 75, 79.7], "unclear": [74, 70, 78]}
    made_up_table(store, means, id="tie")
    write_leaderboard(store)
    return (tmp_path / "leaderboard.html").as_uri()


def names(page):
    return page.locator("section").first.locator("td:nth-child(2) a")


def test_it_opens_on_rankings_that_mark_the_rows_level_with_the_best(api, page, made_up):
    page.goto(made_up)
    api.expect(names(page)).to_have_text([ODD, WORSE, "low", "fewer"])
    scores = page.locator("section").nth(1).locator("td:nth-child(3)")
    api.expect(scores).to_have_text(["75.00 ± 5.00", "≈ 74.90 ± 4.85", "74.00 ± 4.00"])
    api.expect(page.locator("section").last).to_contain_text("one or two seeds")
    api.expect(page.locator("section").nth(1)).not_to_contain_text("one or two seeds")
    assert page.locator("main b, main img").count() == 0


def test_the_address_holds_the_view_and_back_undoes_it(api, page, made_up):
    page.goto(f"{made_up}#table")  # the form that earlier pages had
    api.expect(page.locator("section")).to_have_count(2)  # `fewer` had other data
    page.get_by_role("button", name="Avg.").first.click()
    page.get_by_label("Search").press_sequentially("LOW, a|b")
    page.get_by_role("button", name="72.00 ± 2.65").click()
    shared, dialog = page.url, page.get_by_role("dialog")
    page.go_back()
    api.expect(dialog).to_be_hidden()
    page.go_back()
    api.expect(names(page)).to_have_text(["low", WORSE, ODD])
    page.goto("about:blank")
    page.goto(shared)
    api.expect(names(page)).to_have_text(["low", ODD])
    api.expect(dialog).to_contain_text("seed 0: 70.00 · seed 1: 71.00 · seed 2: 75.00")
    api.expect(dialog.locator("pre").first).to_contain_text(f"fedshift run '--method={ODD}'")
    assert dialog.get_by_role("link").first.get_attribute("href") == "records/table1s0.json"
    page.goto(f"{made_up}#table=gone&cell=9-9")
    api.expect(page.locator("main")).to_contain_text("has no “gone”")


def test_the_keyboard_sorts_opens_a_cell_and_copies_its_command(api, page, made_up):
    page.set_viewport_size({"width": 380, "height": 300})
    page.goto(f"{made_up}#table=tie")
    (heading := page.get_by_role("button", name="y", exact=True)).focus()
    place = "[scrollY, document.querySelector('.scrolls').scrollLeft]"
    before = page.evaluate(place)
    page.keyboard.press("Enter")
    api.expect(page.locator("[aria-sort]")).to_have_text("y")
    api.expect(heading).to_be_focused()
    assert page.evaluate(place) == before and before[0] > 0
    for key in ("Tab", "Tab", "Enter", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    api.expect(page.get_by_role("button", name="Copied")).to_be_focused()
    page.keyboard.press("Escape")
    api.expect(page.get_by_role("button", name="75.00 ± 5.00")).to_be_focused()
    api.expect(page).not_to_have_url(re.compile("cell"))


def test_a_search_finds_a_method_in_any_table_and_its_ablations(api, page):
    page.goto(f"{PUBLISHED}#table=fedpte-3&filter=FedPTE")
    assert "+R_split" in names(page).all_inner_texts()
    page.get_by_label("Search").fill("FedProx")
    page.get_by_role("link", name="FedProx", exact=True).click()
    for text in (
        "Heterogeneous Networks",
        "Agrees (litian96/FedProx",
        "Label skew on CIFAR-10",
        "mu ",
    ):
        api.expect(page.locator("main")).to_contain_text(text)


def test_a_claim_shows_its_verdict_and_links_to_its_evidence(api, page, tmp_path):
    store, rows = RecordStore(tmp_path), {"NIW": [74, 75, 76], "Random": [70, 70, 70]}
    made_up_table(store, rows, id="fedpte-9")
    made_up_table(store, rows, id="small", table="fedpte-9", budget="cpu", reduced=True)
    write_leaderboard(store)
    page.goto((tmp_path / "leaderboard.html").as_uri())
    api.expect(page.locator("#claims strong")).to_have_text("It beats FedPLVM on Office-Caltech-10")
    claim = page.locator("#claims tr").filter(has_text="Bayesian")
    api.expect(claim.locator("td").last).to_have_text("supported")
    claim.get_by_text("Other evidence").click()
    claim.get_by_role("link", name="small").click()
    api.expect(page).to_have_url(re.compile("table=small"))


def test_claims_figures_and_what_is_left_out_are_shown(api, page):
    page.goto(PUBLISHED)
    claims = sum(len(paper.claims) for paper in papers().papers)
    assert page.locator("#claims tbody tr").count() == claims > 0
    page.goto(f"{PUBLISHED}#table=fedpte-14")
    api.expect(page.locator("main p").nth(1)).to_contain_text(
        re.compile("Not run.*domainnet", re.I)
    )
    page.goto(f"{PUBLISHED}#table=fedpte-fig11")
    api.expect(page.locator("img")).not_to_have_js_property("naturalWidth", 0)
    page.goto(f"{PUBLISHED}#table=fedpte-1")
    api.expect(page.get_by_role("row").filter(has_text="MOON")).to_contain_text("more domains")
    page.locator(".point").last.hover(force=True)
    api.expect(page.locator("output").filter(has_text="MiB up and down per run")).to_have_count(1)


PLOTTED = """() => DATA.tables.flatMap((table) => table.columns.flatMap((column, k) => {
  go({ table: table.id, sort: String(k) }, true);
  return [...document.querySelectorAll("section")].flatMap((section) => {
    const shown = [...section.querySelectorAll("tbody tr")]
      .map((row) => parseFloat(row.children[2 + k].textContent));
    return [...section.querySelectorAll(".plots svg")].flatMap((plot) =>
      [...plot.querySelectorAll("g")].map((series, row) => [
        `${table.id} ${plot.ariaLabel}`, column.digits, shown[row],
        [...series.querySelectorAll(".point")].map((point) => +point.dataset.y)]));
  });
}))"""


def test_every_plot_shows_the_numbers_of_its_column(page):
    page.goto(PUBLISHED)
    series = [entry for entry in page.evaluate(PLOTTED) if entry[3]]
    assert len(series) > 1000
    for plot, digits, shown, values in series:
        plotted = sum(values) / len(values) if plot.endswith("by Seed") else values[-1]
        assert plotted == pytest.approx(shown, abs=1.01 * 10**-digits), plot


@every_width
@pytest.mark.parametrize("view", ["", "table=fedpte-1", "table=fedpte-fig2", "method=fedpte"])
def test_no_view_is_wider_than_the_screen(page, view, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(f"{PUBLISHED}#{view}")
    assert page.locator("td").count() > 10
    assert page.evaluate("document.documentElement.scrollWidth") <= width
