import json

from tests.price_lists import model, price_list
from tests.services import file_server

NEW = "claude-ode-1"


def log_of(folder, name):
    """Write a run that sends a million tokens to a model which the installed list lacks."""
    reply = {"role": "assistant", "content": "Hello.", "usage": {"input_tokens": 10**6, "output_tokens": 0}}
    run = {"id": name, "model": NEW, "messages": [{"role": "user", "content": "Hello."}, reply]}
    (path := folder / f"{name}.jsonl").write_text(json.dumps(run) + "\n")
    return path


def test_an_update_prices_history_and_scans_and_is_backed_up_and_can_be_undone(wheelspin, tmp_path):
    log = log_of(tmp_path, "first")

    def cost(*command):
        return wheelspin.json(*command)["totals"]["cost_usd"]

    wheelspin("import", log)
    with file_server(price_list(model(NEW, 7))) as server:
        assert "now cost $7.00" in wheelspin("prices", "update", "--from", server.url).stdout
        server.body = price_list(model(NEW, 9))[:-1]
        assert "not updated" in wheelspin("prices", "update", "--from", server.url, status=2).stderr
    assert (cost("report"), cost("scan", log)) == (7, 7)

    wheelspin("backup", tmp_path / "backup")
    assert "No price is known for 1 model call" in wheelspin("prices", "reset").stdout
    assert cost("scan", log) is None
    wheelspin("restore", tmp_path / "backup", "--force")
    assert (cost("report"), cost("scan", log)) == (7, 7)
