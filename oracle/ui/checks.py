"""Running the checks once for a page, and showing each residual beside its tolerance."""

import html
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import groupby

from oracle.checks import suite
from oracle.checks.result import Check, Finding
from oracle.experiments import checks
from oracle.scenarios.scenario import Scenario
from oracle.scenarios.units import number
from oracle.ui import running, scene, words

_STYLE = """<style>
.checks details { border-bottom: 1px solid #80848f40; }
.checks summary { cursor: pointer; padding: 0.45rem 0; overflow-wrap: anywhere; }
.checks summary small { opacity: 0.75; margin-left: 0.5rem; }
.checks table { width: 100%; border-collapse: collapse; font-size: 0.85rem; margin-bottom: 0.8rem; }
.checks th, .checks td { padding: 0.25rem 0.5rem; text-align: right; white-space: nowrap; }
.checks th:first-child, .checks td:first-child { text-align: left; white-space: normal; width: 100%; }
.checks td { border-top: 1px solid #80848f26; font-variant-numeric: tabular-nums; }
.checks .holds { color: #009670; }
.checks .fails { color: #e5383b; }
.checks tr:has(.fails) { background: #e5383b1f; }
@media (max-width: 900px) { .checks td:nth-child(2), .checks td:nth-child(3),
  .checks th:nth-child(2), .checks th:nth-child(3) { display: none; } }
</style>"""
_HEAD = "".join(f"<th>{title}</th>" for title in ("Check", "First", "Second", "Residual", "Tolerance"))
_group = cache(suite.run_group)


def standing(fault: bool) -> list[Finding]:
    """The checks that are the same for everyone. A run that is interrupted keeps the groups it finished."""
    return running.once(
        ("checks", fault),
        None,
        lambda: [each for title in suite.GROUPS for each in _group(title, fault)],
        "long",
    )


def own(scenario: Scenario, fault: bool) -> list[Finding]:
    name = "checks", scenario.experiment, fault
    return running.once(name, scenario, lambda: checks.check_scenario(scenario, fault), "short")


def _mark(passed: bool) -> str:
    kind, sign = ("holds", "✓") if passed else ("fails", "✗")
    return f'<b class="{kind}" role="img" aria-label="{kind}">{sign}</b>'


def _row(check: Check) -> str:
    value = number(check.value, 12)
    if check.standard_error is not None:
        value = f"{number(check.value, 5)} ± {number(check.standard_error, 2)}"
    cells = (
        f"{_mark(check.passed)} {html.escape(check.name)}",
        value,
        number(check.reference, 12),
        *(f"{size:.1e}".replace("-", "−") if size else "0" for size in (check.residual, check.tolerance)),
    )
    return f"<tr>{''.join(f'<td>{cell}</td>' for cell in cells)}</tr>"


@lru_cache(maxsize=64)
def _tables(checks: tuple[Check, ...], opened: int) -> str:
    parts = []
    for index, (title, members) in enumerate(groupby(checks, lambda check: check.group)):
        group = list(members)
        failed = sum(not check.passed for check in group)
        tally = f"{failed} of {len(group)} fail" if failed else f"all {len(group)} hold"
        parts.append(
            f"<details{' open' * (index < opened)}><summary>{_mark(not failed)} {html.escape(title)} "
            f"<small>{tally}</small></summary><table><tr>{_HEAD}</tr>{''.join(map(_row, group))}</table></details>"
        )
    return _STYLE + "".join(parts)


def show(findings: Sequence[Finding], opened: int = 0) -> None:
    """A drawer for each group of checks, the first `opened` of them open, then what had to be left out."""
    if checks := tuple(each for each in findings if isinstance(each, Check)):
        scene.text("div", 'class="checks"', _tables(checks, opened))
    for reason in dict.fromkeys(each for each in findings if isinstance(each, str)):
        words.note(reason)
