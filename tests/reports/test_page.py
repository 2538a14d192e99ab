"""The leaderboard, in Chromium: the published one, and one of made-up tables."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

from benchmark.records.store import RecordStore
from benchmark.reports.output import write_leaderboard
from benchmark.tables.papers import papers
from made_up import ODD, WORSE, made_up_table, write_odd_tables

pytestmark = pytest.mark.pages
RESULTS = RecordStore(Path(__file__).parents[2] / "results")
PUBLISHED = (RESULTS.folder / "leaderboard.html").as_uri()
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
DESKTOP, PHONE = {"width": 1280, "height": 720}, {"width": 380, "height": 700}


@pytest.fixture(scope="module")
def expect():
    from playwright.sync_api import expect  # only `make test-pages` installs it

    return expect


@pytest.fixture(scope="module")
def tab():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        tab = browser.new_context(permissions=["clipboard-read", "clipboard-write"]).new_page()
        tab.faults = []
        tab.on("pageerror", lambda fault: tab.faults.append(fault))
        tab.on("request", lambda r: r.url.startswith("file:") or tab.faults.append(r.url))
        yield tab


@pytest.fixture
def page(tab):
    tab.faults.clear()
    tab.set_viewport_size(DESKTOP)
    yield tab
    assert not tab.faults


@pytest.fixture(scope="module")
def made_up(tmp_path_factory):
    write_odd_tables(store := RecordStore(tmp_path_factory.mktemp("page")))
    means = {"ahead": [70, 75, 80], "close": [70, 75, 79.7], "unclear": [74, 70, 78]}
    made_up_table(store, means, id="tie", title="A tie")
    means = {"fedavg": [60, 61, 62], "fedavg-ft": [70, 72, 71], "lg-fedavg": [50, 51, 52]}
    means |= {f"other {k}": [40 + k] * 3 for k in range(5)}
    made_up_table(store, means, id="skew", title="Skew", measures=["accuracy", "rounds-to-55"])
    counts = {f"{count} clients": {"clients": count} for count in (25, 50, 75, 100)}
    means = {name: [40 + k] for k, name in enumerate(counts)}
    made_up_table(store, means, configs=counts, id="sweep", title="A sweep")
    made_up_table(store, {"alone": [88.28]}, id="point", title="One point")
    write_leaderboard(store)
    return (store.folder / "leaderboard.html").as_uri()


def names(page):
    return page.locator("section").first.locator("td.name a")


def row(page, label):
    return page.locator("tbody tr").filter(has=page.get_by_role("link", name=label, exact=True))


def under(page, heading):
    """What follows a heading."""
    return page.locator(f"main h3:text-is({heading!r}) + *")


def test_it_opens_on_benchmarks_and_then_a_users_previews(expect, page, made_up):
    page.goto(made_up)
    expect(page.locator("main h2")).to_have_text(["Benchmarks", "Previews", "Other studies"])
    expect(page.locator("section h3").first).to_have_text("Skew: Digit, 2 clients")
    odd = page.locator("section").filter(has_text=ODD)
    expect(odd.locator("td.name a")).to_have_text([ODD, WORSE, "low"])  # `fewer` had other data
    expect(odd).to_contain_text("A preview: no plain row")
    scores = page.locator("section").filter(has_text="A tie").locator(".score")
    expect(scores).to_have_text(["75.00 ± 5.00", "≈ 74.90 ± 4.85", "74.00 ± 4.00"])
    expect(page.locator("section").last).to_contain_text("one or two seeds")
    assert page.locator("main b, main img").count() == 0


def test_a_table_keeps_the_marks_shows_intervals_and_bolds_only_a_clear_lead(expect, page, made_up):
    page.goto(f"{made_up}#table=tie")
    expect(row(page, "close").locator(".score").first).to_have_text("≈ 74.90 ± 4.85")
    expect(row(page, "unclear").locator(".fromBest")).to_have_text("-1.00 (-12.38 to +10.38)")
    expect(page.locator(".best")).to_have_count(0)
    page.goto(f"{made_up}#table=skew")
    expect(page.locator(".best").first).to_have_text("71.00 ± 1.00")
    expect(row(page, "fedavg-ft").locator(".fromReference")).to_have_text(
        "+10.00 (+7.52 to +12.48)"
    )


def test_a_printed_figure_has_its_gap_and_verdict_or_the_reason_for_none(expect, page):
    page.goto(f"{PUBLISHED}#table=fedpte-2-paper")
    judged = re.compile(r"printed 94.08gap \+\d\.\d\d ± \d\.\d\dours is higher")
    expect(row(page, "MPFT").locator(".score").first).to_contain_text(judged)
    page.goto(f"{PUBLISHED}#table=fda-meta-3b-paper")
    expect(row(page, "FedAvgFT")).to_contain_text("74.2no verdict: printed from another protocol")
    for name in ("Audit", "Findings", "Statistics"):
        address = page.locator("main").get_by_role("link", name=name).get_attribute("href")
        assert name.lower() in (RESULTS.folder / address).read_text("utf-8").lower()[:200]
    page.goto(f"{PUBLISHED}#table=fedpte-1")
    expect(page.locator("main")).to_contain_text("get no gap and no verdict here")
    expect(row(page, "MOON")).to_contain_text("more domains")


def test_a_paper_has_its_main_claim_first_and_a_claim_follows_its_link(expect, page):
    page.goto(f"{PUBLISHED}#paper=fedpte")
    expect(page.locator(".claim")).to_have_count(len(papers().of("fedpte").claims))
    expect(page.locator(".claim").first).to_contain_text("(main claim)")
    figure = page.locator(".figures tr").filter(has_text="MPFT").filter(has_text="94.08")
    expect(figure).to_contain_text("ours is higher")
    claim = page.locator(".claim").filter(has_text="It beats FedPLVM on Digit")
    interval = re.search(r"\(\S+ to \S+\)", claim.inner_text())[0]
    claim.get_by_role("link", name="overnight").first.click()
    expect(page).to_have_url(re.compile("table=fedpte-1-overnight"))
    expect(claim).to_be_in_viewport()
    expect(claim.locator("> .hint").first).to_contain_text(interval)


def test_a_method_has_its_claims_and_only_names_its_ablations(expect, page):
    page.goto(f"{PUBLISHED}#method=fedpte")
    expect(page.locator(".claim")).to_have_count(len(papers().of("fedpte").claims))
    expect(under(page, "Ablations and controls")).to_contain_text("Table 3. Ablation")
    expect(page.locator("main")).not_to_contain_text("+R_split")
    page.goto(f"{PUBLISHED}#method=fedplvm")
    expect(page.locator(".claim").first).to_contain_text("It beats FedPLVM")
    page.goto(f"{PUBLISHED}#method=fedprox")
    for text in ("Heterogeneous Networks", "Agrees (litian96/FedProx", "Label skew on", "mu "):
        expect(page.locator("main")).to_contain_text(text)


def test_costs_are_columns_beside_fedavgs_and_no_seconds_are_shown(expect, page):
    page.goto(f"{PUBLISHED}#table=fedpte-1-overnight")
    expect(page.locator("th.computation").first).to_have_text("Computation÷ FedAvg")

    def cost(label, kind):
        return float(row(page, label).locator(kind).inner_text().partition("×")[0])

    assert cost("FedOPT", ".computation") == cost("FedOPT", ".traffic") == 1
    assert 1.5 < cost("MOON", ".computation") < 5 / 3 + 0.1  # two more forward passes
    assert cost("FedPall", ".traffic") > 2
    expect(row(page, "MPFT").locator(".computation")).to_have_text("not counted")
    row(page, "FedOPT").get_by_role("button").first.click()
    expect(page.get_by_role("dialog")).to_contain_text("seed 0, done")
    expect(page.get_by_role("dialog")).not_to_contain_text(re.compile(r"\d s\b"))


def test_a_search_finds_data_questions_and_methods(expect, page):
    page.goto(PUBLISHED)
    for text, found in {
        "Digit": "Domain shift: Digit, 4 clients",
        "PACS": "An unseen domain: PACS, 3 clients",
        "CIFAR": "100 clients",
        "label skew": "FDA-Meta, second Table 3",  # by its protocol, and not its title
        "fedprox": "FedProx",
    }.items():
        page.get_by_label("Search").fill(text)
        expect(page.locator("main h2")).to_have_text(f"Results for “{text}”")
        expect(page.locator("main")).to_contain_text(found)
    expect(page.locator("main")).not_to_contain_text("Domain shift: Digit")
    options = page.locator("#table option").all_text_contents()
    assert len(set(options)) == len(options) > 30


def test_it_says_what_it_is_and_what_its_words_mean(expect, page):
    page.goto(PUBLISHED)
    expect(page.locator("main p").first).to_contain_text("compares federated learning methods")
    page.get_by_role("link", name="How to read this page").click()
    for text in ("A budget says how much", "“×0.25” after a model", "pip install ."):
        expect(page.locator("#about").get_by_text(text)).to_be_visible()
    page.go_back()
    expect(page.locator("#about")).to_be_hidden()


def test_a_command_copied_from_the_page_makes_its_records_run(expect, page, fedshift, shapes):
    fedshift("table fedpte-1 --methods moon --budget smoke --jobs 1 --dataset", shapes)
    page.goto(f"{Path('runs/leaderboard.html').absolute().as_uri()}#table=fedpte-1")
    row(page, "MOON").get_by_role("button").first.click()
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("pip install .")
    dialog.get_by_role("button", name="Copy").click()
    expect(dialog.get_by_role("button", name="Copied")).to_be_visible()
    program, *words = shlex.split(page.evaluate("navigator.clipboard.readText()"))
    record = json.loads(Path("runs", dialog.get_by_role("link").get_attribute("href")).read_bytes())
    Path("shapes").symlink_to(shapes)  # the command has a user's files by their names
    again = fedshift("", *words, "--json", "--out", "again").json
    assert (program, again["id"]) == ("fedshift", record["id"])
    assert again["weights_sha256"] == record["weights_sha256"] is not None


def test_the_filter_takes_whole_names_reports_absent_ones_and_stays(expect, page, made_up):
    page.goto(f"{made_up}#table=skew")
    page.get_by_label("Only these rows").fill("FedAvg, close, nobody")
    expect(names(page)).to_have_text(["fedavg"])
    expect(page.locator(".absent")).to_have_text(
        [
            "No row here matches “close”. Other tables have close.",
            "No row here matches “nobody”. No other table has one.",
        ]
    )
    page.locator("#table").select_option("tie")
    expect(names(page)).to_have_text(["close"])
    page.goto(f"{made_up}#table=skew&filter=fedav")
    expect(names(page)).to_have_count(3)
    page.goto(f"{PUBLISHED}#table=fedpte-3&filter=FedPTE")
    assert "+R_split" in names(page).all_inner_texts()


def test_back_restores_the_position_and_skips_closed_dialogs(expect, page, made_up):
    page.goto(made_up)
    (link := page.get_by_role("link", name="One point")).scroll_into_view_if_needed()
    top = page.evaluate("scrollY")
    link.click()
    for _ in range(2):
        page.get_by_role("button", name="88.28").click()
        page.get_by_role("button", name="Close").click()
        expect(page).not_to_have_url(re.compile("cell"))
    page.go_back()
    expect(page.locator("main h2").first).to_have_text("Benchmarks")
    assert page.evaluate("scrollY") == top > 500


def test_the_address_holds_the_view_and_back_undoes_it(expect, page, made_up):
    page.goto(f"{made_up}#table")  # the form that earlier pages had
    expect(page.locator("section")).to_have_count(2)  # `fewer` had other data
    page.get_by_role("button", name="Avg.").first.click()
    page.get_by_label("Only these rows").press_sequentially("LOW, a|b")
    page.get_by_role("button", name="72.00 ± 2.65").click()
    shared, dialog = page.url, page.get_by_role("dialog")
    page.go_back()
    expect(dialog).to_be_hidden()
    page.go_back()
    expect(names(page)).to_have_text(["low", WORSE, ODD])
    page.goto("about:blank")
    page.goto(shared)
    expect(names(page)).to_have_text(["low", ODD])
    expect(dialog).to_contain_text("seed 0: 70.00 · seed 1: 71.00 · seed 2: 75.00")
    expect(dialog.locator("pre").first).to_contain_text(f"fedshift run '--method={ODD}'")
    assert dialog.get_by_role("link").first.get_attribute("href") == "records/table1s0.json"
    page.keyboard.press("Escape")  # it must not go back to the blank page
    expect(page).to_have_url(shared.partition("&cell")[0])
    page.goto(f"{made_up}#table=gone&cell=9-9")
    expect(page.locator("main")).to_contain_text("has no “gone”")


def test_the_keyboard_sorts_opens_a_cell_and_copies_its_command(expect, page, made_up):
    page.set_viewport_size({"width": 380, "height": 300})
    page.goto(f"{made_up}#table=tie")
    (heading := page.get_by_role("button", name="y", exact=True)).focus()
    place = "[scrollY, document.querySelector('.scrolls').scrollLeft]"
    before = page.evaluate(place)
    page.keyboard.press("Enter")
    expect(page.locator("[aria-sort]")).to_have_text("y")
    expect(heading).to_be_focused()
    assert page.evaluate(place) == before and before[0] > 0
    for key in ("Tab", "Tab", "Enter", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("button", name="Copied")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="75.00 ± 5.00")).to_be_focused()
    expect(page).not_to_have_url(re.compile("cell"))


def test_a_goal_that_was_not_reached_sorts_last_both_ways(expect, page, made_up):
    page.goto(f"{made_up}#table=skew")
    for direction in ("ascending", "descending"):
        page.get_by_role("button", name="Avg.: rounds to 55%").click()
        expect(page.locator(f"[aria-sort={direction}]")).to_contain_text("rounds")
        expect(page.locator("tbody tr").first).not_to_contain_text("not reached")
        expect(page.locator("tbody tr").last).to_contain_text("not reached")


def test_plots_have_distinct_colours_and_readable_axes(expect, page, made_up):
    page.goto(f"{made_up}#table=skew&filter=fedavg,other 4,lg-fedavg")  # rows 0, 7 and 2
    assert len({line.get_attribute("stroke") for line in page.locator("polyline").all()}) == 3
    page.goto(f"{made_up}#table=point")
    traffic = page.locator(".plots svg").last
    expect(traffic).to_contain_text("per run (logarithmic)")
    expect(traffic.locator(".across")).to_have_text(["1", "2", "5"])
    heights = list(map(float, traffic.locator(".up").all_text_contents()))
    assert heights[0] < 88 and heights[-1] > 89


def test_a_sweep_of_clients_is_one_table_and_one_figure(expect, page, made_up):
    page.goto(f"{made_up}#table=sweep")
    expect(page.locator("figure")).to_have_count(1)
    expect(names(page)).to_have_text(["25 clients", "50 clients", "75 clients", "100 clients"])
    expect(page.locator(".place, .best")).to_have_count(0)


def test_a_figure_is_found_in_its_papers_folder_and_a_mark_tells_its_value(expect, page):
    page.goto(f"{PUBLISHED}#table=fedpte-fig8")
    expect(page.locator("img")).not_to_have_js_property("naturalWidth", 0)
    page.locator(".point").last.hover(force=True)
    expect(page.locator("output")).to_contain_text("MiB up and down per run")


PLOTTED = """() => DATA.tables.flatMap((table) => table.columns.slice(0, 2).flatMap((column, k) => {
  go({ table: table.id, sort: String(k) }, true);
  return [...document.querySelectorAll("section")].flatMap((section) => {
    const shown = [...section.querySelectorAll("tbody tr")].map((row) =>
      parseFloat(row.querySelectorAll(".score")[k].firstChild.textContent.replace("≈", "")));
    return [...section.querySelectorAll(".plots svg")].flatMap((plot) =>
      [...plot.querySelectorAll("g")].map((series, row) => [
        `${table.id} ${plot.ariaLabel}`, column.digits, shown[row],
        [...series.querySelectorAll(".point")].map((point) => +point.dataset.y)]));
  });
}))"""


def test_every_plot_shows_the_numbers_of_its_column(page):
    page.goto(PUBLISHED)
    series = [entry for entry in page.evaluate(PLOTTED) if entry[3]]
    assert len(series) > 700
    for plot, digits, shown, values in series:
        plotted = sum(values) / len(values) if plot.endswith("by Seed") else values[-1]
        assert plotted == pytest.approx(shown, abs=1.01 * 10**-digits), plot


def test_on_a_phone_claims_fill_the_width_and_close_stays_in_sight(expect, page):
    page.set_viewport_size(PHONE)
    page.goto(f"{PUBLISHED}#paper=fedpte")
    assert page.locator(".claim p").first.bounding_box()["width"] > 0.8 * PHONE["width"]
    page.goto(f"{PUBLISHED}#table=fedpte-1-overnight&cell=0-0")
    page.locator("dialog pre").last.scroll_into_view_if_needed()
    assert page.evaluate("document.querySelector('dialog').scrollTop") > PHONE["height"]
    expect(page.get_by_role("button", name="Close")).to_be_in_viewport(ratio=1)


TOO_WIDE = """() => [{}, { about: "1" }, { search: "a" }, { method: "fedpte" },
  { table: "fedpte-1" }, { table: "fedpte-fig2" }, ...DATA.papers.map(({ id }) => ({ paper: id })),
].filter((view) => { go(view, true); return document.documentElement.scrollWidth > innerWidth; })"""


@pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_no_view_is_wider_than_the_screen(page, size):
    page.set_viewport_size(size)
    page.goto(PUBLISHED)
    assert page.evaluate(TOO_WIDE) == []
