import os
import subprocess
import sys
from functools import partial

import pandas as pd
import pytest
from browser.browsing import (
    FINDING,
    choose,
    expect,
    follow,
    history,
    light,
    needs_chromium,
    open_drawers,
    press,
    query,
    upload,
    visit,
)  # fmt: skip

import oracle
from benchmarks.serving import ROOT
from oracle.testbed import baselines
from oracle.testbed.paired import with_error

pytestmark = [pytest.mark.slow, needs_chromium]


def error_of(runs):
    return with_error(runs["between_error"].mean(), runs["between_error"].sem())


def test_a_visitors_runs_are_graded_kept_and_replaced(server, page):
    def mine(problem):
        return baselines.bootstrap(problem) if problem.seed != 2 else 1 / 0

    evaluate = partial(oracle.evaluate, {"<b>mine</b>": mine}, seeds=4, isolate=False, progress=False)
    runs = evaluate(tasks="cells", sizes=[10, 2000]).runs

    def graded(size):
        error = error_of(runs[runs["size"] == size])
        expect(page.locator(FINDING)).to_contain_text(f"'<b>mine</b>' misses it by {error} nats over 3 seeds")
        expect(page.locator(".plot").first).to_contain_text("<b>mine</b> (yours)")

    visit(page, light(server, "testbed"))
    press(page, "Add your own runs")
    upload(page, {"runs.csv": runs})
    graded(10)
    assert [query(page)[key] for key in ("task", "size", "seeds")] == ["cells", "10", "4"]
    expect(page.get_by_text("seed 2 (ZeroDivisionError")).to_be_visible()
    expect(page.locator(".plot").first).to_contain_text("Exact draws")
    choose(page, "Task and size of your runs", "cells at size 2000")
    graded(2000)
    history(page, "history.back()")
    graded(10)
    open_drawers(page)
    page.locator(".st-key-settings").get_by_text("Exact draws", exact=True).click()
    expect(page.locator(".plot > svg")).to_have_count(2)
    graded(10)
    choose(page, "Preset", "Too few members")
    graded(10)
    expect(page.get_by_text("The built-in methods, on gap at size 30")).to_be_visible()
    follow(page, "")
    follow(page, "Testbed")
    graded(10)
    upload(page, {"runs.csv": runs.drop(columns="seed")})
    expect(page.get_by_text("it lacks the columns 'seed'")).to_be_visible()
    expect(page.locator(FINDING)).not_to_contain_text("mine")
    press(page, "Clear")
    expect(page.get_by_text("it lacks the columns")).to_have_count(0)


def test_the_pages_program_runs_as_pasted_and_leads_back_to_the_page(server, page, tmp_path):
    visit(page, light(server, "testbed"))
    expect(page.get_by_text("This page measures how far")).to_be_in_viewport()
    expect(page.locator(".values").last).to_contain_text("mc-dropout")
    for name in ("Check your own model", "Watch a network's two terms"):
        expect(page.get_by_role("link", name=name)).to_have_count(1)
    (tmp_path / "mine.py").write_text(page.locator(".stMain pre code", has_text="def mine").text_content())
    printed = subprocess.check_output(
        [sys.executable, "mine.py"], cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(ROOT)}, text=True
    )
    press(page, "Add your own runs")
    upload(page, {"runs.csv": (tmp_path / "runs.csv").read_bytes()})
    error = error_of(pd.read_csv(tmp_path / "runs.csv"))
    assert error in printed
    expect(page.locator(FINDING)).to_contain_text(f"'mine' misses it by {error} nats")
