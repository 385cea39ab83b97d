import pytest

from insights.detectors.routine.scripts.paths import portable
from insights.detectors.routine.scripts.words import LIVE, lines_of


@pytest.mark.parametrize(
    "command",
    [
        "scp -r ROOT/out/ web@box.example:/home/dev/public/",
        "scp -i HOME/.ssh/key box:/home/dev/shop/log HOME/logs",
        "rsync -a --rsync-path=/home/dev/bin/rsync ROOT/out/ box:/home/dev/shop/",
        "git push ssh://box/home/dev/shop",
        "curl -o HOME/a https://box.example/?from=/home/dev/a",
        "ssh -i HOME/.ssh/key box sed -i /home/dev/a > ROOT/log",
        "sudo ssh -t box 'cd /home/dev/shop && make' < ROOT/answers",
        "ssh box sh <<'E'\nls /home/dev/shop\nE",
        "docker run --rm -v ROOT:/home/dev/shop -w /home/dev/shop -e A=/home/dev img ls /home/dev",
        "docker run -v /home/dev/cache --env-file ROOT/.env img tail -f /home/dev/log",
        "podman run --mount type=bind,source=ROOT/a,target=/home/dev/a img",
        "docker compose -f ROOT/compose.yml exec -T web rm -f /home/dev/a",
        "docker cp web:/home/dev/a ROOT/a",
        "docker build --build-arg AT=/home/dev -f ROOT/Dockerfile ROOT",
        "kubectl --kubeconfig HOME/kube exec web -- tail -f /home/dev/log",
        "kubectl apply -f ROOT/web.yml",
        "kubectl cp ROOT/a shop/web:/home/dev/a",
        "adb push ROOT/a /home/dev/a",
        "adb -s phone pull /home/dev/a ROOT/a",
        "adb shell ls /home/dev",
        "gcloud compute ssh box --command 'ls /home/dev'",
        "mise exec -- docker exec web ls /home/dev",
        "ssh box cat /home/dev/a | tee ROOT/a",
        "PYTHONPATH=lib:ROOT/src pytest ROOT/a.py::test --basetemp=HOME/tmp",
        "cp ROOT/a /home/web/public",
    ],
)
def test_only_local_paths_become_the_caller_s(command):
    (line,) = lines_of(command.replace("ROOT", "/home/dev/shop").replace("HOME", "/home/dev"))
    (expected,) = lines_of(command)
    made = " ".join(portable(line, ["/home/dev/shop"]))
    for name in ("root", "HOME"):
        made = made.replace(f"{LIVE}${{{name}}}{LIVE}", name.upper())
    assert made == " ".join(expected)
