import json
import os
import re
import shutil

import pytest

from tests.helpers import run
from tests.mock_server import fails, says
from tests.scripted_model import ScriptedModel, python_tool, turn_of
from vhd import generate

MARKUP = '</script><script>document.title="ran"</script><img src=x onerror="alert(1)">{{7*7}}<!--'


def episodes_in(page):
    return json.loads(re.search(r'<script id="episodes"[^>]*>(.*?)</script>', page.read_text())[1])


@pytest.fixture
def page(dataset, evaluated, tmp_path):
    """A report on a model that writes markup and plays at random, and on the optimal player."""
    model = ScriptedModel(dataset, "random")

    def respond(request):
        instance = model.instance(request)
        if instance.id == "inventory-train-1":
            return fails(500, MARKUP)
        calls = [(MARKUP, MARKUP), (python_tool(instance), {"code": f"print({MARKUP!r})"})]
        first = says(MARKUP + "\ud800", calls, reasoning=MARKUP)
        return model(request, 1) if turn_of(request) else first

    folder = evaluated(respond, "--model", MARKUP, "--form", "written", "agentic", "-n", 2).folder
    run("eval", dataset.folder, "--player", "optimal", "-n", 2, "-o", tmp_path / "best")
    path = tmp_path / "pages" / "report.html"
    result = run("report", folder, tmp_path / "best", "-o", path, "--references", 2)
    assert result.exit_code == 0, result.output
    return path


def test_the_regrets_shown_add_up_to_each_shortfall(page):
    finished = [each for each in episodes_in(page) if each["ending"] == "finished"]
    assert {(each["run"], each["form"]) for each in finished} == {
        (0, "written"),
        (0, "agentic"),
        (1, "agentic"),
    }
    for episode in finished:
        moves = [step["move"] for step in episode["steps"] if "move" in step]
        costs = sum(step.get("cost", 0) for step in episode["steps"])
        lost = sum(move["regret"] for move in moves) + costs
        assert lost == pytest.approx(episode["optimum"] - episode["objective"], abs=1e-6)
        assert all(bool(move["regret"]) == bool(move["changes"]) for move in moves)
    assert "<img" not in page.read_text()


def test_levels_get_their_own_rows_and_nothing_is_overwritten(dataset, tmp_path):
    generate(dataset.family("knapsack"), 1, tmp_path / "envs", seed=1, level="medium")
    for name, folder in [("a", dataset.folder), ("b", tmp_path / "envs")]:
        run("eval", folder, "--player", "default", "-o", tmp_path / name)
    path = tmp_path / "report.html"
    command = "report", tmp_path / "a", tmp_path / "b", "-o", path, "--references", 0
    path.write_text("mine")
    assert "--overwrite" in run(*command).stderr and path.read_text() == "mine"
    assert "no run has played" in run(*command, "--overwrite", "--id", "nothing").stderr
    run(*command, "--overwrite", "--id", "inventory-train-2")
    rows = re.findall(r"(\w+)<br><small>(\w+) level", path.read_text())
    assert rows == [("inventory", "default"), ("knapsack", "default"), ("knapsack", "medium")]
    assert [each["id"] for each in episodes_in(path)] == ["inventory-train-2"]


@pytest.fixture
def tab():
    names = os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"
    chromium = next(filter(None, map(shutil.which, names)), None) or pytest.skip("no Chromium")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser.new_page()
        browser.close()


def test_the_viewer_steps_through_an_episode_and_text_stays_text(page, tab):
    faults, requests = [], []
    tab.on("pageerror", lambda error: faults.append(error))
    tab.on("console", lambda message: faults.append(message.text))
    tab.on("request", lambda request: requests.append(request.url))
    tab.goto(page.as_uri())
    assert MARKUP in tab.inner_text("header") and "2 without a score" in tab.inner_text("header")
    assert "Probing player" in tab.inner_text("#scores")
    assert "1 server_error" in tab.inner_text("#endings")

    for name, value in [("run", "0"), ("family", "knapsack"), ("form", "agentic")]:
        tab.select_option(f"[name={name}]", value)
    assert tab.locator("#list button").count() == 2
    [episode] = [
        each
        for each in episodes_in(page)
        if tab.inner_text("#title").startswith(f"{each['id']}, {each['form']}") and not each["run"]
    ]
    worst = max(step["move"]["regret"] for step in episode["steps"] if "move" in step)
    assert f"Regret {worst:.6g}," in tab.inner_text("#step")
    assert "Optimal move" in tab.inner_text("#step")

    tab.locator("#timeline button").first.click()
    assert tab.inner_text("#step").count(MARKUP) >= 4  # reasoning, message, tool and arguments
    tab.keyboard.press("ArrowRight")
    assert tab.inner_text("#position").startswith("Step 2 of")
    tab.click("#previous")
    tab.click("#previous")
    assert tab.text_content("#step pre") == episode["prompt"]

    tab.reload()
    for button in tab.locator("#list button").all():
        button.click()
    assert MARKUP in tab.inner_text("#note")  # the server's failure, which is listed last
    assert tab.locator("img").count() == 0 and tab.title() != "ran"
    assert not faults and set(requests) == {page.as_uri()}
