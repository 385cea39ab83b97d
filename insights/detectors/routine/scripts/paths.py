"""Make a command's local paths the caller's. A path on another machine or in a container stays as it is."""

import re
from collections.abc import Sequence

from ingest.actions.shapes import names, program
from ingest.lazy import lazy
from insights.detectors.routine.scripts.words import INPUT, ROOT, Words, command_in, segments, variable
from insights.text.quoting import HOME, with_folders_as

# Programs whose arguments are for another machine or a container, with the options that take a local path.
_CONTAINER = names("""
    -f --file --env-file --project-directory --cidfile --config -v --volume --mount -B --bind
    --workspace-folder
""")
_CLUSTER = names("-f --filename -k --kustomize --kubeconfig --from-file --from-env-file --values")
_ELSEWHERE = {
    **dict.fromkeys(names("ssh autossh mosh sftp"), names("-i -F -E -S -b")),
    **dict.fromkeys(
        names("docker podman nerdctl finch docker-compose podman-compose apptainer singularity devcontainer"),
        _CONTAINER,
    ),
    **dict.fromkeys(names("kubectl oc"), _CLUSTER),
    **dict.fromkeys(names("ansible ansible-playbook"), names("-i --inventory --private-key")),
    **dict.fromkeys(
        names("""
            adb vagrant lxc incus multipass limactl lima colima minikube orb wsl chroot nsenter machinectl
            distrobox toolbox fly flyctl heroku ftp lftp smbclient hdfs hadoop tsh sshpass
        """),
        frozenset[str](),
    ),
}
# With these subcommands, a path that names no host is a local one.
_LOCAL_SUBCOMMANDS = names("cp build buildx save load import export install transfer scp")
# With these, any program reaches another machine: `gcloud compute ssh`, `aws ecs execute-command`.
_REMOTE_SUBCOMMANDS = names("ssh execute-command send-command run-command")
_REMOTE_OPTIONS = names("--build-arg --rsync-path --set --set-string")
# A word's part from its first colon on is the path of a host, a container or a URL, unless it ends a drive.
_PLACED = lazy(r"((?>(?<![^\s='\"])[A-Za-z]:(?=[\\/])|[^:])*+)(:\S*+|\Z)")


def portable(line: Words, folders: Sequence[str]) -> Words:
    """Put `ROOT` for the folders that the runs worked in, and `$HOME` for their users' home folders."""
    return tuple(
        _portable_word(word, folders) if is_local else word
        for segment in segments(line)
        for word, is_local in zip(segment, _local(segment), strict=True)
    )


def portable_path(path: str, folders: Sequence[str]) -> str:
    def as_variable(home: re.Match[str]) -> str:
        homes = {own[0] for folder in folders if (own := HOME.match(folder))}
        return variable("HOME") if home[0] in homes or not homes else home[0]

    return HOME.sub(as_variable, with_folders_as(ROOT, path, folders))


def reaches_elsewhere(text: str) -> bool:
    """Whether a command that cannot be read as words may name a path that is not local."""
    return bool(re.search(r"\w\w:[/~]", text)) or not _ELSEWHERE.keys().isdisjoint(
        re.findall(r"[\w-]+", text)
    )


def _portable_word(word: str, folders: Sequence[str]) -> str:
    if re.match(r"\w*PATH=", word):
        return portable_path(word, folders)
    if mount := re.fullmatch(r"(?s)((?:.*[,=])?(?:source|src)=)([^,]*)(.*)", word):
        return mount[1] + portable_path(mount[2], folders) + mount[3]
    return _PLACED.sub(lambda piece: portable_path(piece[1], folders) + piece[2], word)


def _local(segment: Words) -> list[bool]:
    """Say of each word whether it is meant for this machine."""
    command = command_in(segment)
    if not command:
        return [segment[0] != INPUT] * len(segment)
    return [True] * (len(segment) - len(command) + 1) + _local_arguments(command)


def _local_arguments(command: Sequence[str]) -> list[bool]:
    name, places = program(command[0]), range(1, len(command))
    plain = [at for at in places if not command[at].startswith("-") and not _is_value(command, at)]
    # A runner such as `uv run` or `mise exec` may come first.
    inner = next((at for at in plain if program(command[at]) in _ELSEWHERE), 0)
    if name not in _ELSEWHERE and inner and command[inner - 1] in ("run", "exec", "--"):
        return [True] * inner + _local_arguments(command[inner:])
    verbs = [command[at] for at in plain if command[at] not in ("compose", "container", "image")]
    if name == "adb" and verbs[:1] in (["push"], ["pull"]) and len(plain) > 2:
        return [(at == plain[-1]) == (verbs[0] == "pull") for at in places]
    is_copy = name in _ELSEWHERE and bool(verbs) and verbs[0] in _LOCAL_SUBCOMMANDS and name != "ssh"
    if is_copy or (name not in _ELSEWHERE and _REMOTE_SUBCOMMANDS.isdisjoint(verbs[:3])):
        return [_option_of(command, at) not in _REMOTE_OPTIONS for at in places]
    # The same options mean something else in the command that is sent, as in `ssh box sed -i …`.
    sent = next(
        (at for at in plain if _ELSEWHERE.get(name) is not _CLUSTER and _is_target(command, at)), None
    )
    end = sent or (command.index("--") if "--" in command else len(command))
    return [at < end and _takes_local_path(command, at, _ELSEWHERE.get(name, frozenset())) for at in places]


def _is_value(command: Sequence[str], at: int) -> bool:
    """Whether a word is likely to belong to the option before it."""
    switches = r"-[aAdItTqNn]+|-it|-ti|-dit|-itd|--(rm|detach|interactive|tty|init|privileged|no-deps)?"
    before = command[at - 1]
    return before.startswith("-") and "=" not in before and not re.fullmatch(switches, before)


def _is_target(command: Sequence[str], at: int) -> bool:
    """Whether a word that is no option names the host, image or container."""
    return command[at] not in ("compose", "container", "run", "exec", "create")


def _option_of(command: Sequence[str], at: int) -> str:
    return command[at].partition("=")[0] if command[at].startswith("--") else command[at - 1]


def _takes_local_path(command: Sequence[str], at: int, options: frozenset[str]) -> bool:
    option = _option_of(command, at)
    if option in ("-v", "--volume"):  # with one side only, it is a folder of the container
        return option in options and ":" in command[at]
    return option in options and (option != "--mount" or bool(re.search(r"(source|src)=", command[at])))
