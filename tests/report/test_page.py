"""The page as its reader uses it, in a real browser."""

import pytest
from support import plain_tree

import costhull
from costhull import CostMatrix, evaluate
from tests.report.test_live_costs import reopen

COSTS = {"bad": {"good": 5, "review": 0.6}, "good": {"bad": 2, "review": 0.6}}
RESULTS = "#result, #rules, #outcomes, #sources, #dearest"


@pytest.fixture(scope="module")
def table(rows):
    return rows(400)


@pytest.fixture(scope="module")
def summary(table):
    return evaluate(plain_tree(COSTS, smoothing=5), *table, cv=3)


@pytest.fixture
def page(visit, summary, no_figures):
    return unfolded(visit(summary))


def unfolded(page):
    page.evaluate("document.querySelector('#sources details').open = true")
    return page


def results(page):
    return page.locator(RESULTS).all_inner_texts()


def test_a_bad_entry_is_marked_and_changes_nothing(page):
    page.fill("[name=cost-1-0]", "4")
    before, field = results(page), page.locator("[name=cost-0-1]")
    for text in ("", "abc", "1,5", "1e99", "0x10", "Infinity", "5 + amount"):
        field.fill(text)
        assert field.get_attribute("aria-invalid") == "true"
        assert "Deciding good when it is bad" in page.inner_text("#problem")
        assert results(page) == before
        assert page.is_disabled("#download")
    # Its first keys were a number, which must not linger.
    field.fill("")
    field.press_sequentially("90x")
    assert results(page) == before
    field.fill("90")
    assert field.get_attribute("aria-invalid") is None
    assert page.inner_text("#problem") == ""
    assert results(page) != before


def test_shares_always_come_to_a_whole(visit, rows, no_figures):
    model = plain_tree(smoothing=5)
    page = visit(evaluate(model, *rows(200, ("a", "b", "c")), cv=2))

    def shares():
        return [float(page.input_value(f"[name=share-{at}]")) for at in range(3)]

    page.fill("[name=share-0]", "10")
    assert shares() == [10, 45, 45]
    page.fill("[name=share-1]", "70")
    assert shares() == [10, 70, 20]
    before = results(page)
    for text in ("95", "101", "-1"):
        page.fill("[name=share-1]", text)
        assert page.get_attribute("[name=share-1]", "aria-invalid") == "true"
    page.fill("[name=share-1]", "70")
    assert results(page) == before
    page.fill("[name=share-2]", "5")
    assert shares() == [25, 70, 5]


def test_a_share_that_did_not_fit_is_taken_once_it_does(visit, rows, no_figures):
    page = visit(evaluate(plain_tree(effort="normal"), *rows(200, ("a", "b", "c")), cv=2))
    for name, text in (("share-0", "60"), ("share-1", "50"), ("share-0", "20")):
        page.fill(f"[name={name}]", text)
    assert page.inner_text("#problem") == ""
    assert page.input_value("[name=share-2]") == "30"
    assert page.inner_text("#options").endswith("--priors a=20% --priors b=50%")
    assert page.is_visible("#opening-mark")
    for row in page.locator("#outcome-table tbody tr:has(th)").all():
        share, count = row.locator("td").all_inner_texts()[:2]
        assert float(share.strip("%\n ")) * 2 == pytest.approx(int(count), abs=0.6)


def test_no_box_hides_a_digit(visit, no_figures):
    costs = [[0, 150000, 1250000.25], ["2..20", 0, 1], [1, 1, 0]]
    page = visit(costhull.compare({"a": [[9, 1, 1], [2, 8, 1], [1, 1, 7]]}, costs=costs))
    assert page.input_value("[name=cost-1-0]") == "2..20"
    assert page.locator("#roc").count() == 0
    page.fill("[name=cost-2-0]", "-123456789012.5")
    for width in (360, 1200):
        page.set_viewport_size({"width": width, "height": 700})
        hiding = "inputs => inputs.filter(x => x.scrollWidth > x.clientWidth).map(x => x.value)"
        assert page.locator("#matrix input").evaluate_all(hiding) == []
    page.emulate_media(media="print")
    assert "-123456789012.5" in page.inner_text("#matrix")


def test_it_is_usable_by_keyboard(page, tmp_path):
    fitted = results(page)

    def tab_to(selector):
        for _ in range(80):
            page.keyboard.press("Tab")
            if page.evaluate("x => document.activeElement.matches(x)", selector):
                return
        pytest.fail(f"Tab never reaches {selector}")

    tab_to("[name=cost-0-1]")
    page.keyboard.type("1.25")
    assert page.text_content("#announcement").startswith("With your edits, the decisions cost")
    assert page.locator("#rule-table tr.changed").count() > 0
    assert page.is_visible("#size .as-fitted")
    tab_to("#download")
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    download.value.save_as(tmp_path / "costs.csv")
    edited = COSTS | {"bad": {"good": 1.25, "review": 0.6}}
    assert costhull.read_costs(tmp_path / "costs.csv") == CostMatrix(edited)

    tab_to("#only-changed")
    page.keyboard.press("Space")
    assert page.locator("#rule-table tbody tr:not(.changed)").count() == 0
    tab_to("#as-table")
    page.keyboard.press("ArrowRight")
    tab_to("#tree summary")
    page.keyboard.press("Enter")
    assert page.locator("#tree summary:visible").count() == 1
    page.keyboard.press("Enter")
    tab_to("#about summary")
    page.keyboard.press("Enter")
    assert "cross-validation" in page.inner_text("#about")
    tab_to("#edited button")
    page.keyboard.press("Enter")
    page.dispatch_event("#as-list", "click")
    assert results(page) == fitted
    assert page.is_hidden("#edited")


def test_rules_show_their_cost_and_are_sorted_and_searched(visit, summary, table, no_figures):
    # Under a capacity the page cannot relabel, and so works on the rows that it was given.
    capped = evaluate(summary.model, *table, cv="prefit", capacity={"review": 0.1})
    rules = summary.rules
    for page in (visit(summary), visit(capped)):

        def numbers(page=page):
            return [*map(int, page.locator("#rule-table tbody th").all_text_contents())]

        def sort_by(name, page=page):
            page.dispatch_event(f"#rule-table thead button:text-is('{name}')", "click")

        page.fill("#rule-table-search", "REVIEW debt")
        assert page.is_visible("#rule-table")
        found = [x.number for x in rules if x.decision == "review" and "debt" in x.when]
        assert sorted(numbers()) == found
        assert f"{len(found)} of {len(rules)}" in page.inner_text("#rule-table-shown")
        page.fill("#rule-table-search", "")
        page.press("#rule-table button:has-text('Cost per row')", "Enter")
        costs = [rules[x - 1].expected_cost for x in numbers() if not rules[x - 1].few]
        assert costs == pytest.approx(sorted(costs, reverse=True), abs=0.005)
        sort_by("Share of the cost")
        dearest = max(rules, key=lambda x: x.rows * x.expected_cost)
        assert numbers()[0] == dearest.number
        share = dearest.rows * dearest.expected_cost / sum(x.rows * x.expected_cost for x in rules)
        assert page.inner_text("#rule-table tbody td:last-child") == f"{share:.1%}"
        for _ in range(2):
            sort_by("Rule")
        assert numbers() == [*range(len(rules), 0, -1)]


def test_a_link_to_a_section_keeps_the_edits(page):
    page.fill("[name=cost-1-0]", "4")
    page.click("nav a:has-text('Outcomes')")
    assert page.evaluate("document.activeElement.id") == "outcomes"
    reopen(page)
    assert page.input_value("[name=cost-1-0]") == "4"


def test_the_tree_opens_down_to_every_rule(page, summary):
    page.evaluate(
        """async () => {
          for (let shut; (shut = document.querySelector("#tree details:not([open])")); ) {
            shut.open = true;
            await new Promise((done) => shut.addEventListener("toggle", done));
          }
        }"""
    )
    shown = page.locator("#tree .decision").all_text_contents()
    assert shown == [rule.decision for rule in summary.rules]


def test_without_javascript_it_shows_the_same_fitted_results(visit, page, summary):
    plain = unfolded(visit(summary, javascript=False))
    assert results(plain)[:1] + results(plain)[2:] == results(page)[:1] + results(page)[2:]
    assert plain.is_disabled("[name=cost-0-1]")
    assert plain.is_hidden("#download")
    assert plain.locator("#tree .decision").all_text_contents() == [
        x.decision for x in summary.rules
    ]
    plain.check("#as-table")
    assert plain.locator("#rule-table tbody tr:visible").count() == summary.n_rules > 10


def test_labels_stay_text(visit, rows, tmp_path):
    odd = ("</script><b>", 'O\'Brien "x"', "=1+1,$\\frac{$ {{7*7}}<!--")
    X, y = rows(300, odd)
    X["region"] = X["region"].map({"north": odd[0], "south": odd[1], "east": "<b>", "west": "&lt;"})
    X = X.rename(columns={"debt": "<b>debt</b>"})
    summary = evaluate(plain_tree(smoothing=5), X, y, cv=2)
    page = visit(summary, X=X, by="region", title="</title><b>x")
    page.fill("[name=cost-0-1]", "9")
    assert page.title() == page.inner_text("h1") == "</title><b>x"
    assert page.locator("b").count() == page.locator(".counts b").count()
    assert page.locator("script").count() == 2
    assert page.locator("#outcome-table .decision").all_inner_texts() == sorted(odd)
    assert "<b>debt</b>" in page.text_content("#rule-table")
    assert "&lt;" in page.inner_text("#group-table")
    assert page.evaluate("[...document.images].map(x => x.naturalWidth > 0)") == [True] * 3
    with page.expect_download() as download:
        page.click("#download")
    download.value.save_as(tmp_path / "page.csv")
    cells = [[0, 9, 1], [1, 0, 1], [1, 1, 0]]
    costhull.write_costs(CostMatrix(cells, sorted(odd)), tmp_path / "python.csv")
    assert (tmp_path / "page.csv").read_bytes() == (tmp_path / "python.csv").read_bytes()
