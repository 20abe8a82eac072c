"""After any sequence of change, preset, upload, leave, Back, Forward and reload, the screen is what `run` gives."""

import random
import re
from urllib.parse import urlsplit

import pandas as pd
import pytest
from browser.browsing import (
    ADDRESS_OF,
    FINDING,
    afresh,
    choose,
    follow,
    give_scenario,
    history,
    needs_chromium,
    open_drawers,
    open_menu,
    press,
    query,
    saved_scenario,
    settings,
    shown,
    upload,
    visit,
)  # fmt: skip

from benchmarks.serving import redrawn
from oracle import experiments
from oracle.ui.state import fits_link, link

pytestmark = needs_chromium
NAMES = (
    "start", "explorer", "regression", "classification", "likelihood", "prior", "out-of-distribution", "reducible",
)  # fmt: skip
TABLES = {"explorer": ["count"], "regression": ["x", "y"], "likelihood": ["value"]}


class Walk:
    def __init__(self, page, chance):
        self.page, self.chance = page, chance
        self.left = {}
        """The link that each page had when it was last seen."""
        self.addresses, self.ahead = [page.url], []
        self.seen = {}
        """The scenario that each address showed, and whether the server can still have its data."""

    @property
    def experiment(self):
        address = urlsplit(self.page.url).path[1:]
        return experiments.find(next(name for name in NAMES if ADDRESS_OF[name] == address))

    def change(self):
        open_drawers(self.page)
        control = self.chance.choice(
            self.page.locator(".slider input, .st-key-settings [role=combobox]").all()
        )
        if control.get_attribute("type") == "range":
            with redrawn(self.page):
                control.press("ArrowRight" if control.input_value() == "0" else "ArrowLeft")
        else:
            others = open_menu(self.page, control).and_(self.page.locator('[aria-selected="false"]'))
            with redrawn(self.page):
                self.chance.choice(others.all()[:4]).click()

    def preset(self):
        if len(self.experiment.presets) > 1:
            choose(self.page, "Preset", self.chance.choice(self.experiment.presets[:5]).title)

    def upload(self, size=15):
        """A table, on a page that takes one."""
        if self.experiment.name not in TABLES:
            follow(self.page, ADDRESS_OF[self.chance.choice(list(TABLES))])
            self.check()
        if query(self.page)["source"] != "own":
            source = next(field for field in self.experiment.fields if field.name == "source")
            own = source.options["own"].label
            choose(self.page, source.label, own) if len(source.options) > 3 else press(self.page, own)
            self.check()
        columns = TABLES[self.experiment.name]
        rows = [[self.chance.randrange(4 * size) for _ in columns] for _ in range(size)]
        upload(self.page, {"mine.csv": pd.DataFrame(rows, columns=columns)})

    def upload_large(self):
        """Too large for the address. Back and Forward must then find it, and the state before it."""
        self.upload(1000)
        for step in (self.back, self.forward):
            self.check()
            step()

    def open_file(self):
        """A scenario file, for this page or another."""
        experiment = experiments.find(self.chance.choice([self.experiment.name, *NAMES[1:3]]))
        preset = self.chance.choice(experiment.presets)
        scenario = experiment.scenario({**preset.settings, "n": self.chance.randrange(20, 90)})
        press(self.page, "Link, file and Python")
        with redrawn(self.page):
            give_scenario(self.page, scenario.to_json().encode())
            self.page.wait_for_url(lambda _: settings(self.page) == link(scenario))
        if self.page.locator(".st-key-share details[open]").count():
            press(self.page, "Link, file and Python")

    def leave(self):
        name = self.chance.choice([name for name in NAMES if name != self.experiment.name])
        follow(self.page, ADDRESS_OF[name])
        assert query(self.page) == self.left.get(name, link(experiments.find(name).scenario()))

    def back(self):
        if len(self.addresses) > 1:
            self.ahead.append(self.addresses.pop())
            with redrawn(self.page):
                self.page.evaluate("history.back()")
            assert self.page.url == self.addresses[-1]

    def forward(self):
        if self.ahead:
            self.addresses.append(self.ahead.pop())
            history(self.page, "history.forward()")
            assert self.page.url == self.addresses[-1]

    def reload(self):
        self.left.clear()
        self.seen = {url: (scenario, fits_link(scenario)) for url, (scenario, _) in self.seen.items()}
        with redrawn(self.page):
            self.page.evaluate("location.reload()")
        assert self.page.url == self.addresses[-1]

    def check(self):
        page, experiment = self.page, self.experiment
        screen = page.locator(
            f"{FINDING}, .slot .sentence, .st-key-static-0 [role=alert]"
        ).all_text_contents()
        scenario, problems = experiments.load(saved_scenario(page))
        before, kept = self.seen.setdefault(page.url, (scenario, True))
        gone = page.get_by_text("did not come back").count()
        assert not problems and (scenario == before if kept else gone)
        if gone:
            assert not any(value for value in scenario.under("source").values() if isinstance(value, tuple))
        else:
            assert settings(page) == link(scenario)
        try:
            findings = experiment.run(scenario).findings
        except ValueError as error:
            said = [
                re.sub(r"Row \d+|\u2060", "", text) for text in (str(error), *screen)
            ]  # a link renumbers rows
            assert said[0] in said[1:]
        else:
            assert findings["answer"] in screen
            rest = " ".join(screen)
            for sentence in sorted(findings.values(), key=len, reverse=True):
                rest = rest.replace(sentence, "")
            assert not re.search(r"\d", rest)
        self.left[experiment.name] = query(page)
        if page.url != self.addresses[-1]:
            self.addresses.append(page.url)
            self.ahead.clear()


@pytest.mark.parametrize(
    ("browser", "seed", "first"),
    [("chromium", 0, "reducible"), ("chromium", 1, "regression"), ("firefox", 2, "classification")],
    indirect=["browser"],
)
def test_the_screen_is_what_run_gives_for_the_saved_scenario(page, server, seed, first):
    chance = random.Random(seed)
    visit(page, f"{server.url}/{ADDRESS_OF[first]}")
    walk = Walk(page, chance)
    steps = [walk.change, walk.preset, walk.upload, walk.open_file, walk.leave, walk.back, walk.reload] * 2
    steps += [walk.upload_large, walk.upload_large, walk.forward]
    chance.shuffle(steps)
    for step in (walk.change, *steps):
        print(step.__name__, "from", page.url)
        step()
        walk.check()
    (figures, controls), fresh = shown(page), afresh(page)
    assert figures == fresh[0] or not fits_link(walk.seen[page.url][0])
    assert controls == fresh[1] or query(page).get("source") == "own"  # a link holds no file to read anew
