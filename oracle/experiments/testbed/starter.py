"""The program that the page offers to a visitor who wants to grade a method."""

from oracle.scenarios.scenario import Scenario
from oracle.testbed import tasks

_CLASSIFICATION = '''\
import oracle
from sklearn.ensemble import RandomForestClassifier


def mine(problem):
    """Your method: each member's class probabilities at each test input."""
    forest = RandomForestClassifier(20, min_samples_leaf=5, random_state=problem.seed)
    forest.fit(problem.x, problem.y)
    probabilities = [tree.predict_proba(problem.x_test) for tree in forest.estimators_]
    return oracle.Ensemble(probabilities, "member item class")
'''
_REGRESSION = '''\
import numpy as np
import oracle
from sklearn.ensemble import RandomForestRegressor


def mine(problem):
    """Your method: each member's mean and noise variance at each test input."""
    forest = RandomForestRegressor(20, min_samples_leaf=5, random_state=problem.seed)
    forest.fit(problem.x, problem.y)
    means = [tree.predict(problem.x_test) for tree in forest.estimators_]
    noise = np.mean((problem.y - forest.predict(problem.x)) ** 2)
    return oracle.Draws.gaussian(means, noise, "member item")
'''


def program(scenario: Scenario) -> str:
    """It grades a forest on the page's problems, and saves the runs."""
    task, first = scenario["task"], scenario["seed"]
    seeds = f"range({first}, {first + scenario['seeds']})" if first else scenario["seeds"]
    return (
        f"{_CLASSIFICATION if tasks(task)[0].kind == 'classification' else _REGRESSION}\n\n"
        f'result = oracle.evaluate({{"mine": mine}}, tasks="{task}", sizes=[{scenario["size"]}], seeds={seeds})\n'
        'print(result.summary())\nresult.runs.to_csv("runs.csv", index=False)\n'
    )
