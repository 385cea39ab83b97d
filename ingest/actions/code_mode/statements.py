"""Follow a script from its first statement to its last, as far as its text tells."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from tree_sitter import Node

from ingest.actions.code_mode.expressions import Expressions, children, written
from ingest.actions.code_mode.library import Jump
from ingest.actions.code_mode.parsing import parse
from ingest.actions.code_mode.script import SPREAD, Script
from ingest.actions.code_mode.values import Function, Scope, TooLong, is_primitive, truth

# The work allowed for a script, which grows with its length. One that loops without end is left there.
STEPS = 5_000
_BYTES_A_STEP = 2


def follow(text: str, steps: int = STEPS) -> Script:
    program, is_whole = parse(text)
    statements = _Statements(steps + program.end_byte // _BYTES_A_STEP)
    try:
        with suppress(Jump):
            statements.value(program, Scope())
    except (TooLong, RecursionError):
        statements.script.followed = False
    statements.script.followed &= is_whole
    return statements.script


class _Statements(Expressions):
    def statement(self, node: Node, scope: Scope) -> Any:
        match node.type:
            case "program" | "statement_block" | "else_clause":
                self._block(children(node), scope.new_child())
            case "lexical_declaration" | "variable_declaration":
                for each in children(node):
                    self._declare(each.child_by_field_name("name"), self.part(each, "value", scope), scope)
            case "if_statement":
                self.choose(node, scope)
            case "for_in_statement":
                self._for_each(node, scope)
            case "for_statement" | "while_statement":
                self._while(node, scope.new_child())
            case "try_statement":
                self.part(node, "body", scope)
                self.part(node, "handler", scope)
                if finalizer := node.child_by_field_name("finalizer"):
                    self.part(finalizer, "body", scope)
            case "return_statement":
                raise Jump("return", self.value(next(iter(children(node)), None), scope))
            case "break_statement" | "continue_statement":
                raise Jump(node.type.removesuffix("_statement"))
            case "throw_statement":
                raise Jump("exit")
            case "function_declaration" | "empty_statement":
                pass
            case _:
                results = []
                with self.perhaps():
                    for child in children(node):
                        results.append(self.value(child, scope))
                return self.unknown(results)
        return None

    def _block(self, statements: list[Node], scope: Scope) -> None:
        for each in statements:
            if each.type == "function_declaration":
                scope[written(each.child_by_field_name("name"))] = Function(each, scope)
        for each in statements:
            self.value(each, scope)

    @contextmanager
    def _end_of(self, kind: str) -> Iterator[list[Jump]]:
        """End the jumps of this kind here. The list then holds those that may have been made."""
        ended: list[Jump] = []
        start = len(self.possible_jumps)
        try:
            yield ended
        except Jump as jump:
            if jump.kind != kind:
                raise
            ended.append(jump)
        finally:
            possible = self.possible_jumps[start:]
            self.spend(len(possible))
            ended += [jump for jump in possible if jump.kind == kind]
            self.possible_jumps[start:] = [jump for jump in possible if jump.kind != kind]

    def enter(self, function: Function, arguments: list[Any]) -> Any:
        node, scope = function.node, function.scope.new_child()
        self.spend(0, node.end_byte - node.start_byte)
        single = node.child_by_field_name("parameter")
        self._declare_each(
            [single] if single else children(node.child_by_field_name("parameters")), arguments, scope
        )
        with self._end_of("return") as returns:
            result = self.part(node, "body", scope)
            if not self.certain or result is not None:
                returns.append(Jump("return", result))
        values = [jump.value for jump in returns] or [None]
        return values[0] if len(values) == 1 else self.unknown(values)

    def _for_each(self, node: Node, scope: Scope) -> None:
        items = self.part(node, "right", scope)

        def visit(item: Any) -> None:
            inner = scope.new_child()
            self._declare(node.child_by_field_name("left"), item, inner)
            with self._end_of("continue"):
                self.part(node, "body", inner)

        with self._end_of("break"):
            if isinstance(items, list) and written(node.child_by_field_name("operator")) == "of":
                for item in items:
                    visit(item)
            else:
                with self.perhaps():
                    visit(self.unknown(items))

    def _while(self, node: Node, scope: Scope) -> None:
        def visit() -> None:
            with self._end_of("continue"):
                self.part(node, "body", scope)
            self.part(node, "increment", scope)

        self.part(node, "initializer", scope)
        condition = node.child_by_field_name("condition")
        endless = condition is None or condition.type == "empty_statement"
        with self._end_of("break"):
            while (holds := endless or truth(self.value(condition, scope))) and self.certain:
                visit()
            if holds is not False:
                with self.perhaps():
                    visit()

    def _declare(self, pattern: Node | None, value: Any, scope: Scope) -> None:
        self.spend()
        if pattern is None:
            return
        match pattern.type:
            case "assignment_pattern" | "object_assignment_pattern":
                given = self.part(pattern, "right", scope) if value is None else value
                self._declare(pattern.child_by_field_name("left"), given, scope)
            case "array_pattern":
                self._declare_each(_places(pattern), value, scope)
            case "object_pattern":
                self._declare_fields(children(pattern), value, scope)
            case _:
                scope[written(pattern)] = value

    def _declare_each(self, patterns: list[Node] | list[Node | None], items: Any, scope: Scope) -> None:
        for n, pattern in enumerate(patterns):
            if pattern and pattern.type == "rest_pattern":
                rest = items[n:] if isinstance(items, list) else self.unknown(items)
                self._declare(pattern.named_child(0), rest, scope)
            else:
                self._declare(pattern, self.field(items, n), scope)

    def _declare_fields(self, patterns: list[Node], value: Any, scope: Scope) -> None:
        taken = []
        for each in patterns:
            if each.type == "rest_pattern":
                rest = (
                    {key: value[key] for key in value if key not in taken}
                    if isinstance(value, dict)
                    else value
                )
                self._declare(each.named_child(0), rest, scope)
                continue
            renamed = each.type == "pair_pattern"
            taken.append(
                self.name_of(each, scope) if renamed else written(each.child_by_field_name("left") or each)
            )
            self._declare(each.child_by_field_name("value") or each, self.field(value, taken[-1]), scope)

    def assign(self, target: Node | None, value: Any, scope: Scope) -> None:
        if target is None or target.type not in ("member_expression", "subscript_expression"):
            names = Scope()
            self._declare(target, value, names)
            for name, each in names.items():
                holder = next((level for level in scope.maps if name in level), scope.maps[-1])
                holder[name] = each if self.certain else self.unknown(holder.get(name), each)
            return
        owner, key = self.part(target, "object", scope), self.key_of(target, scope)
        if isinstance(owner, dict):
            name = str(key) if is_primitive(key) else SPREAD
            owner[name] = value if self.certain and name != SPREAD else self.unknown(owner.get(name), value)
        elif isinstance(owner, list):
            if self.certain and type(key) is int and 0 <= key <= len(owner):
                owner[key : key + 1] = [value]
            else:
                self.spoil(owner, value)


def _places(pattern: Node) -> list[Node | None]:
    """List the places of an array pattern, with None for one that is skipped, as in `[, second]`."""
    places: list[Node | None] = [None]
    for child in pattern.children:
        if child.type == ",":
            places.append(None)
        elif child.is_named and child.type != "comment":
            places[-1] = child
    return places
