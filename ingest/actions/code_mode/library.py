"""The functions that a script finds ready: the agent's tools and helpers, and JavaScript's common ones."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ingest.actions.act import TOOL_LIST
from ingest.actions.code_mode.script import SPREAD, Call, Print, Returned, Script, Text, Unknown
from ingest.actions.code_mode.values import Function, Global, TooLong, Values, as_written, is_primitive, truth

_SHOWS_MEDIA = ("image", "audio", "generatedImage")
_REORDERS = ("sort", "reverse", "splice", "shift", "unshift", "pop", "fill")
# Each call can become a step of the run. Real scripts make a dozen at most.
_MOST_CALLS = 100
_WIDEST_INDENT = 10  # as JavaScript has it


class Jump(Exception):
    """Leaves a loop, a function or the script. `kind` is "break", "continue", "return" or "exit"."""

    def __init__(self, kind: str, value: Any = None) -> None:
        self.kind, self.value = kind, value


class Library(Values, ABC):
    """Notes in `script` what each call of a ready function does."""

    def __init__(self, steps: int) -> None:
        super().__init__(steps)
        self.script = Script()
        self._branches = 0  # those of the open ones that may not be taken
        self.possible_jumps: list[Jump] = []  # they may have been made, and would skip the present place

    @abstractmethod
    def enter(self, function: Function, arguments: list[Any]) -> Any:
        """Follow one of the script's own functions, and give what it returns."""

    @property
    def certain(self) -> bool:
        return not self._branches and not self.possible_jumps

    @contextmanager
    def perhaps(self) -> Iterator[None]:
        """Follow code that may run any number of times, or never."""
        self._branches += 1
        try:
            yield
        except Jump as jump:
            self.possible_jumps.append(jump)
        finally:
            self._branches -= 1

    def call(self, function: Any, arguments: list[Any]) -> Any:
        self.spend()
        if isinstance(function, Function):
            return self.enter(function, arguments)
        if isinstance(function, Global):
            return self._global(function.path.removeprefix("globalThis."), arguments)
        return self._opaque(function, arguments)

    def _opaque(self, owner: Any, arguments: list[Any]) -> Unknown:
        """Call what is not known. It may call any function that it is given."""
        results = []
        given = self.unknown(owner, arguments)
        for function in arguments:
            if isinstance(function, Function) or function == Global("text"):
                with self.perhaps():
                    results.append(self.call(function, [given, Unknown(), given]))
        return self.unknown(given, results)

    def _global(self, path: str, arguments: list[Any]) -> Any:
        first, second, third = [*arguments, None, None, None][:3]
        match path:
            case _ if path.startswith("tools."):
                return self._tool(path.removeprefix("tools."), first if arguments else {})
            case "text":
                self._print(self.json(first) if isinstance(first, list | dict) else first)
            case _ if path in _SHOWS_MEDIA:
                self._print(self.unknown(first))
            case "exit":
                raise Jump("exit")
            case "setTimeout":
                if second:
                    self._tool("sleep", {"duration_ms": second})
                self._opaque(None, [first])
            case "JSON.stringify" if second is None:
                return self.json(first, min(third, _WIDEST_INDENT) if type(third) is int else None)
            case "String":
                return self.text(first)
            case "Promise.all" | "Promise.resolve":
                self.script.concurrent = True
                return first
            case "Promise.allSettled" if isinstance(first, list):
                self.script.concurrent = True
                self.spend(len(first))
                return [{"status": "fulfilled", "value": each} for each in first]
            case "Object.entries" | "Object.keys" | "Object.values" if (
                isinstance(first, dict) and SPREAD not in first
            ):
                self.spend(len(first))
                pairs = [[key, value] for key, value in first.items()]
                return (
                    pairs if path == "Object.entries" else [pair[path == "Object.values"] for pair in pairs]
                )
            case _:
                return self._opaque(None, arguments)
        return None

    def _tool(self, name: str, given: Any) -> Returned:
        if len(self.script.calls) == _MOST_CALLS:
            raise TooLong
        # Called directly, Codex's own tools go without their namespace. The web's is named just `run`.
        tool = name if name.startswith(("mcp__", "web__")) else name.rpartition("__")[2]
        exact = self.is_known(given)
        self.script.calls.append(Call(tool, as_written(given), exact, self.certain))
        return Returned(len(self.script.calls) - 1)

    def tool_list(self) -> Unknown:
        """Count a look at the list of tools as a call. What is sought there is code, and not an argument."""
        return self.unknown(self._tool(TOOL_LIST, Unknown()))

    def _print(self, value: Any) -> None:
        text = Text((value,)) if isinstance(value, Returned) else self.text(value)
        parts = text.parts if isinstance(text, Text) else (text,)
        self.script.prints.append(Print(parts, self.unknown(parts).calls, self.certain))

    def method(self, owner: Any, name: str, arguments: list[Any]) -> Any:
        if isinstance(owner, Global | dict):
            return self.call(self.field(owner, name), arguments)
        if name == "then" and arguments:
            return self.call(arguments[0], [owner])
        if name in ("catch", "finally"):
            self._opaque(owner, arguments)
            return owner
        if isinstance(owner, list):
            self.spend(len(owner))
            return self._of_list(owner, name, arguments)
        if isinstance(owner, str) and all(map(is_primitive, arguments)):
            self.spend(0, len(owner))
            return self._of_string(owner, name, arguments)
        return self._opaque(owner, arguments)

    def _of_list(self, items: list[Any], name: str, arguments: list[Any]) -> Any:
        match name, arguments:
            case "map" | "forEach" | "filter", [function]:
                results = [self.call(function, [item, n, items]) for n, item in enumerate(list(items))]
                if name != "filter":
                    return results
                if None not in map(truth, results):
                    return [item for item, kept in zip(items, results, strict=False) if truth(kept)]
                return self.unknown(items)
            case "join", [] | [str()]:
                between = arguments[0] if arguments else ","
                return self.text(*[each for item in items for each in (between, item)][1:])
            case "entries", []:
                return [[n, item] for n, item in enumerate(items)]
            case "slice", [int()] | [int(), int()]:
                return items[slice(*[*arguments, None][:2])]
            case "push", _ if self.certain:
                items += arguments
                return len(items)
        if name == "push" or name in _REORDERS:
            self.spoil(items, arguments)
        return self._opaque(items, arguments)

    def _of_string(self, text: str, name: str, arguments: list[Any]) -> Any:
        match name, arguments:
            case "trim", []:
                return text.strip()
            case "split", [str(between)] if between:
                self.spend(text.count(between))
                return text.split(between)
            case "replace" | "replaceAll", [str(old), str(new)] if old and "$" not in new:
                self.spend(0, text.count(old) * len(new))
                return text.replace(old, new, 1 if name == "replace" else -1)
            case "slice", [int()] | [int(), int()]:
                return text[slice(*[*arguments, None][:2])]
        return Unknown()

    def spoil(self, items: list[Any], added: Any) -> None:
        """Forget what a list holds, once it has changed in a way that cannot be followed."""
        items[:] = [self.unknown(items, added)]
        self.script.followed = False
