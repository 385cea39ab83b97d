"""Ordinary, healthy work: look around, edit, test, and answer a follow-up."""

from insights.demo.logs import ClaudeCodeLog, Log
from insights.demo.prompts import Prompts

_WORDS = [
    "amount",
    "status",
    "window",
    "region",
    "currency",
    "limit",
    "owner",
    "period",
    "total",
    "cursor",
    "offset",
    "draft",
    "batch",
]
_REPLIES = [
    "Done. {path} now checks `{a}` before it uses `{b}`, and the {topic} tests pass.",
    "The cause was in {path}: `{a}` was read before `{b}` had been set. I fixed that and added a test.",
    "I changed {topic} to derive `{a}` from `{b}` in one place. Nothing in {other} had to change.",
    "That is in. `{a}` falls back to the stored `{b}`, and {n} tests cover {topic}.",
    "The first half is done. {other} has the same problem with `{a}`. Shall I fix it there too?",
]


class Work:
    """One run's work on one topic of a repository."""

    def __init__(self, log: Log, topic: str) -> None:
        self.log, self.topic, self.chance = log, topic, log.chance
        self.seen: set[str] = set()

    def fill(self, template: str) -> str:
        repository, chance = self.log.repository, self.chance
        a, b = chance.sample(_WORDS, 2)
        part, other = chance.choice(repository.parts), chance.choice(repository.topics)
        path = repository.source.format(topic=self.topic, part=part)
        return template.format(
            topic=self.topic, part=part, other=other, path=path, a=a, b=b, n=chance.randint(11, 96)
        )

    def line(self) -> str:
        return self.fill(self.chance.choice(self.log.repository.code))

    def begin(self, prompts: Prompts) -> None:
        task = self.fill(prompts.task())
        self.log.prompt(task[0].upper() + task[1:])
        if isinstance(self.log, ClaudeCodeLog) and self.chance.random() < 0.2:
            question = self.fill("Find everything that reads the {a} of {topic}, and list the files.")
            child = self.log.subagent(question)
            Work(child, self.topic).look(self.chance.randint(4, 8))
            self.log.take_report(child, question, self.fill("`{a}` is set in {path}, and {other} reads it."))
        self.look(self.chance.randint(3, 7))

    def follow_up(self, prompts: Prompts, after: float) -> None:
        self.log.wait(after)
        self.log.prompt(self.fill(prompts.follow_up()))
        self.look(self.chance.randint(0, 2))

    def look(self, times: int) -> None:
        for _ in range(times):
            topic = (
                self.topic if self.chance.random() < 0.6 else self.chance.choice(self.log.repository.topics)
            )
            path = Work(self.log, topic).fill("{path}")
            if path in self.seen or self.chance.random() < 0.25:
                word = self.fill("{a}_{b}")
                hits = (f"{self.fill('{path}:{n}')}: {word}" for _ in range(self.chance.randint(2, 9)))
                self.log.search(word, "\n".join(hits))
            else:
                self.seen.add(path)
                self.log.read(path, [self.line() for _ in range(self.chance.randint(80, 260))])

    def edit(self) -> None:
        for _ in range(self.chance.randint(1, 4)):
            self.log.edit(self.fill("{path}"), self.line(), self.line())

    def test(self) -> None:
        repository = self.log.repository
        command = self.fill(repository.test)
        while self.chance.random() < 0.25:
            self.log.shell(command, self.fill(repository.failed), 1, self.chance.uniform(3, 14))
            self.edit()
        self.log.shell(command, self.fill(repository.passed), 0, self.chance.uniform(3, 14))

    def open_pull_request(self, number: int) -> None:
        link = f"https://example.com/team/{self.log.repository.name}/pull/{number}"
        self.log.shell(f"gh pr create --fill --head {self.log.branch}", link, seconds=2)

    def answer(self) -> None:
        self.log.reply(self.fill(self.chance.choice(_REPLIES)))
