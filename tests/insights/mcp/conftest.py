import pytest

from insights.disk.home import data_folder
from insights.mcp import local
from insights.mcp.server import server_for
from tests.insights.mcp.agent import connected


@pytest.fixture
def agent(transactional_db, monkeypatch, tmp_path):
    """Asks the tools in this process, about the test database, from a folder of no project."""
    monkeypatch.setattr(local, "_open_once", lambda: None)  # the suite has set Django up
    data_folder()  # without one, the tools take the store for empty
    monkeypatch.chdir(tmp_path)
    with connected(server_for(local.API)) as agent:
        yield agent
