"""List what is public, one fact a line. `write.py` saves the list at a release."""

import inspect
import re
from pathlib import Path

import click
from django.urls import URLResolver, get_resolver

from insights import live
from insights.cli.group import wheelspin

_SETTING = re.compile(r'(?:setting\(\s*"|"WHEELSPIN_)([A-Z][A-Z_]*)"')


def surface():
    from drf_spectacular.generators import SchemaGenerator

    schema = SchemaGenerator().get_schema(public=True)
    return {
        *_commands(wheelspin, "wheelspin"),
        *_settings(),
        *_library(),
        *_routes(get_resolver()),
        *_api(schema),
    }


def _commands(command, words):
    yield words
    for parameter in command.params:
        if isinstance(parameter, click.Argument):
            yield f"{words} {parameter.name.upper()}"
            continue
        for flag in (*parameter.opts, *parameter.secondary_opts):
            for value in getattr(parameter.type, "choices", ["" if parameter.is_flag else "VALUE"]):
                yield f"{words} {flag} {value}".strip()
    if isinstance(command, click.Group):
        for name in command.list_commands(None):
            yield from _commands(command.get_command(None, name), f"{words} {name}")


def _settings():
    for file in Path(live.__file__).parent.parent.rglob("*.py"):
        yield from (f"WHEELSPIN_{name}" for name in _SETTING.findall(file.read_text(encoding="utf-8")))


def _library():
    """`EchoTrapCallback` is left to tests/torch, since it loads torch."""
    for name in live.__all__:
        value = getattr(live, name)
        yield from _parameters(f"insights.live.{name}", value)
        for member, method in inspect.getmembers(value, inspect.isfunction):
            if not member.startswith("_"):
                yield from _parameters(f"insights.live.{name}.{member}", method)


def _parameters(name, function):
    for place, parameter in enumerate(inspect.signature(function).parameters):
        yield f"{name}({place}: {parameter})"


def _routes(resolver, start="/"):
    for each in resolver.url_patterns:
        route = start + re.sub(r"<(\w+):\w+>", r"<\1>", str(each.pattern))
        yield from _routes(each, route) if isinstance(each, URLResolver) else [route]


def _api(schema):
    shapes = schema["components"]["schemas"]

    def fields(shape, path):
        if "$ref" in shape:
            shape = shapes[shape["$ref"].rpartition("/")[2]]
        for name, inner in shape.get("properties", {}).items():
            yield f"{path}.{name}"
            yield from fields(inner, f"{path}.{name}")
        for inner in (*shape.get("allOf", ()), *shape.get("oneOf", ()), *shape.get("anyOf", ())):
            yield from fields(inner, path)
        if "items" in shape:
            yield from fields(shape["items"], f"{path}[]")

    for route, operations in schema["paths"].items():
        for method, operation in operations.items():
            call = f"{method.upper()} {route}"
            yield from (f"{call} {each['in']} {each['name']}" for each in operation.get("parameters", ()))
            for status, body in {"body": operation.get("requestBody", {}), **operation["responses"]}.items():
                if status == "body" or status.startswith("2"):
                    for media, content in body.get("content", {}).items():
                        yield f"{call} {status} {media}"
                        yield from fields(content["schema"], f"{call} {status} ")
