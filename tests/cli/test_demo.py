from pathlib import Path

import costhull


def test_the_demo_leaves_files_on_which_its_next_steps_work(run):
    lines = run("demo --dir 'my demo'").stdout.splitlines()
    assert any("better than always deciding 'review'" in line for line in lines)
    assert costhull.read_costs("my demo/costs.csv").extra_decisions == ("review",)
    assert "<h1>Decisions on diagnosis</h1>" in Path("my demo/report.html").read_text("utf-8")
    assert costhull.load("my demo/model.json").get_n_leaves() > 1
    fit, predict = (line.removeprefix("  costhull ") for line in lines[-2:])
    run(fit)
    assert set(run.table(predict)["decision"]) == {"benign", "malignant", "review"}


def test_the_demo_keeps_and_uses_an_edited_file(run):
    Path("costhull-demo").mkdir()
    edited = "actual,predicted,cost\nbenign,malignant,1\nmalignant,benign,77\n"
    Path("costhull-demo/costs.csv").write_text(edited)
    Path("costhull-demo/model.json").write_text("mine")
    assert "costs 77" in run("demo").stdout
    assert Path("costhull-demo/model.json").read_text() == "mine"
    assert Path("costhull-demo/costs.csv").read_text() == edited
