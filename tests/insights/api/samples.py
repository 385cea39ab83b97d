from tests.builder import RunBuilder

JSON = "application/json"


def looping(command="make build", tries=6, **fields):
    run = RunBuilder(**fields).prompt(f"Get `{command}` to work")
    return run.repeat(tries, command, f"{command}: No rule to make target", exit_code=2)


def listed(client, path, **query):
    response = client.get(f"/api/v1/{path}/", query)
    assert response.status_code == 200, response.content
    return response.json()["results"]
