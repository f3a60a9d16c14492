import json

from confscreen.cli.main import main


def test_plan_gives_the_most_that_a_judge_could_need(tmp_path, capsys):
    (tmp_path / "items.csv").write_text("question,answer\nWho?,Ann\nWhere?,Lima\n")
    (tmp_path / "old.csv").write_text("gold,prediction,confidence\nLima,Lima,0.9\nLima,a big city,0.4\n")
    server = {"url": "http://127.0.0.1:1/v1", "model": "m"}  # a plan asks no server
    config = {
        "items": {"path": "items.csv"},
        "models": {"a": server, "b": server | {"model": "b"}},
        "conditions": ["agreement", "numeric"],
        "imports": {"old": {"path": "old.csv"}},
        "judge": "j",
        "judges": {"j": server},
    }
    (tmp_path / "config.yaml").write_text(json.dumps(config))
    assert main(["plan", str(tmp_path)]) == 0
    assert capsys.readouterr().out.endswith("28 replies to generate, and at most 9 by the judge j.\n")
