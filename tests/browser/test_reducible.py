"""The Reducible page: its verdict follows the slider, and a model that cannot produce the truth is no dead end."""

from browser.browsing import choose, click, expect, has_no_answer, needs_chromium, query, slide, visit

pytestmark = needs_chromium


def test_the_verdict_follows_the_slider(page, server):
    visit(page, f"{server.url}/Reducible")
    expect(page.get_by_text("After 100 more observations")).to_be_visible()
    slide(page, "More observations", 10)
    expect(page.get_by_text("After 10 more observations")).to_be_visible()


def test_a_truth_that_the_model_cannot_produce_offers_models_that_can(page, server):
    visit(page, f"{server.url}/Reducible")
    choose(page, "True process", "Poisson counts")
    assert has_no_answer(page)
    expect(page.get_by_role("button", name="Use Gamma-Poisson")).to_be_visible()
    choose(page, "True process", "Sharp peak")
    expect(page.get_by_role("button", name="Use Gamma-Poisson")).to_have_count(0)
    click(page, "Use Normal, unknown noise")
    assert not has_no_answer(page)
    assert (query(page)["model"], query(page)["truth"]) == ("normal-inverse-gamma", "laplace")
    expect(page.get_by_role("button", name="Use Normal")).to_have_count(0)
