"""The value of each kind of expression."""

from abc import abstractmethod
from contextlib import nullcontext, suppress
from typing import Any

from tree_sitter import Node

from ingest.actions.code_mode.library import Library
from ingest.actions.code_mode.script import ALL_TOOLS, SPREAD, Returned, Unknown
from ingest.actions.code_mode.values import Function, Global, Scope, is_primitive, number, truth, unescaped

_CONSTANTS = {"true": True, "false": False, "null": None, "undefined": None}


def written(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def children(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"] if node else []


class Expressions(Library):
    @abstractmethod
    def statement(self, node: Node, scope: Scope) -> Any:
        """Follow what is no expression, or none that is known here."""

    @abstractmethod
    def assign(self, target: Node | None, value: Any, scope: Scope) -> None:
        """Change a variable or a field."""

    def part(self, node: Node, name: str, scope: Scope) -> Any:
        return self.value(node.child_by_field_name(name), scope)

    def value(self, node: Node | None, scope: Scope) -> Any:
        if node is None:
            return None
        self.spend(1, node.end_byte - node.start_byte)
        match node.type:
            case "string":
                return unescaped(written(node)[1:-1])
            case "identifier" | "shorthand_property_identifier":
                name = written(node)
                if name in scope:
                    return scope[name]
                return self.tool_list() if name == ALL_TOOLS else Global(name)
            case "number":
                with suppress(ValueError):
                    return number(float(written(node)))
                return Unknown()
            case "true" | "false" | "null" | "undefined":
                return _CONSTANTS[node.type]
            case (
                "await_expression"
                | "parenthesized_expression"
                | "expression_statement"
                | "sequence_expression"
            ):
                return [None, *(self.value(child, scope) for child in children(node))][-1]
            case "call_expression":
                return self._called(node, scope)
            case "member_expression" | "subscript_expression":
                return self.field(self.part(node, "object", scope), self.key_of(node, scope))
            case "object":
                return self._object(node, scope)
            case "array":
                return self._items(node, scope)
            case "template_string":
                return self._template(node, scope)
            case "arrow_function" | "function_expression":
                return Function(node, scope)
            case "binary_expression":
                return self._binary(node, scope)
            case "ternary_expression":
                return self.choose(node, scope)
            case "unary_expression":
                return self._unary(node, scope)
            case "assignment_expression" | "augmented_assignment_expression" | "update_expression":
                return self._assigned(node, scope)
            case "new_expression":
                made, given = self.part(node, "constructor", scope), node.child_by_field_name("arguments")
                arguments = self._items(given, scope)
                if made == Global("Promise") and arguments:
                    return self.unknown(self.call(arguments[0], [Unknown(), Unknown()]))
                return self.unknown(arguments)
        return self.statement(node, scope)

    def key_of(self, member: Node, scope: Scope) -> Any:
        if member.type == "subscript_expression":
            return self.part(member, "index", scope)
        return written(member.child_by_field_name("property"))

    def name_of(self, pair: Node, scope: Scope) -> Any:
        key = pair.child_by_field_name("key")
        if key and key.type == "computed_property_name":
            return self.value(key.named_child(0), scope)
        return self.value(key, scope) if key and key.type == "string" else written(key)

    def choose(self, node: Node, scope: Scope) -> Any:
        """Follow the branch that a condition picks, or both if it is not known."""
        condition = self.part(node, "condition", scope)
        if (holds := truth(condition)) is not None:
            return self.part(node, "consequence" if holds else "alternative", scope)
        results = [condition]
        for branch in ("consequence", "alternative"):
            with self.perhaps():
                results.append(self.part(node, branch, scope))
        return self.unknown(results)

    def _called(self, node: Node, scope: Scope) -> Any:
        function, given = node.child_by_field_name("function"), node.child_by_field_name("arguments")
        if given and given.type == "template_string":
            text = self._template(given, scope, raw=True)
            return text if written(function) == "String.raw" else self.unknown(text)
        if function and function.type == "member_expression":
            owner = self.part(function, "object", scope)
            return self.method(owner, self.key_of(function, scope), self._items(given, scope))
        return self.call(self.value(function, scope), self._items(given, scope))

    def _items(self, node: Node | None, scope: Scope) -> list[Any]:
        items = []
        for child in children(node):
            if child.type != "spread_element":
                items.append(self.value(child, scope))
            elif isinstance(spread := self.value(child.named_child(0), scope), list):
                self.spend(len(spread))
                items += spread
            else:
                items.append(self.unknown(spread))
        return items

    def _object(self, node: Node, scope: Scope) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        for child in children(node):
            if child.type == "pair":
                name, value = self.name_of(child, scope), self.part(child, "value", scope)
                fields |= {str(name): value} if is_primitive(name) else {SPREAD: self.unknown(name, value)}
            elif child.type == "spread_element":
                spread = self.value(child.named_child(0), scope)
                self.spend(len(spread) if isinstance(spread, dict) else 0)
                fields |= spread if isinstance(spread, dict) else {SPREAD: spread} if spread else {}
            else:
                fields[written(child.child_by_field_name("name") or child)] = self.value(child, scope)
        return fields

    def _template(self, node: Node, scope: Scope, raw: bool = False) -> Any:
        source, start, pieces = node.text or b"", 1, []
        for child in node.named_children:
            if child.type == "template_substitution":
                pieces += [
                    source[start : child.start_byte - node.start_byte],
                    self.value(child.named_child(0), scope),
                ]
                start = child.end_byte - node.start_byte
        pieces.append(source[start:-1])
        for n in range(0, len(pieces), 2):
            text = pieces[n].decode(errors="replace")
            pieces[n] = text if raw else unescaped(text)
        return self.text(*pieces)

    def _binary(self, node: Node, scope: Scope) -> Any:
        sign, left = written(node.child_by_field_name("operator")), self.part(node, "left", scope)
        if sign not in ("&&", "||", "??"):
            return self.operate(sign, left, self.part(node, "right", scope))
        holds = truth(left)
        if holds is not None and (left is not None if sign == "??" else holds == (sign == "||")):
            return left
        right = None
        with self.perhaps() if holds is None else nullcontext():
            right = self.part(node, "right", scope)
        if holds is not None:
            return right
        # `result.output ?? ""` shows the output whenever there is one.
        return left if sign != "&&" and isinstance(left, Returned) else self.unknown(left, right)

    def _unary(self, node: Node, scope: Scope) -> Any:
        sign, value = written(node.child_by_field_name("operator")), self.part(node, "argument", scope)
        if sign == "!" and truth(value) is not None:
            return not truth(value)
        return self.operate(sign, 0, value) if sign == "-" else self.unknown(value)

    def _assigned(self, node: Node, scope: Scope) -> Any:
        target = node.child_by_field_name("left") or node.child_by_field_name("argument")
        sign = written(node.child_by_field_name("operator"))
        value = 1 if node.type == "update_expression" else self.part(node, "right", scope)
        before = self.value(target, scope) if sign else None
        after = self.operate(sign[:-1], before, value) if sign else value
        self.assign(target, after, scope)
        return before if node.type == "update_expression" and node.children[0] == target else after
