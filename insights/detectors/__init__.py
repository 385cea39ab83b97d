"""A package for each kind of insight: pure functions, with no Django. `registry` lists them.

| File in a kind's package | Holds |
|---|---|
| `__init__.py` | The help page, as its docstring, and `DETECTOR` (see `base.Detector`) |
| `finding.py` | `Thresholds`, `Facts`, and `find`, or `extract` and `compare` |
| `wording.py` | `word`, which writes an insight's title, body and suggestion |
| `fix.py` | `make`, from `fix.Evidence` to a `fix.Fix`. Without this file, the fix is the suggestion |

Kinds do not import each other. What they share is in `shared/`, or in `insights.timeline` if it is a view
of a run. The hook loads a few kinds, so this file imports nothing, and no `__init__.py` imports its fix.
"""
