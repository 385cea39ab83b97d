"""What holds for every stage."""

import pickle
import sys

from insights.pipeline import doubles, stage


def test_every_stage_can_be_sent_to_a_child_process():
    modules = [module for name, module in sys.modules.items() if name.startswith("insights.pipeline.")]
    values = [value for module in modules for value in vars(module).values()]
    groups = [value if isinstance(value, tuple) else [value] for value in values]
    stages = [each for group in groups for each in group if isinstance(each, stage.Stage)]
    assert {*doubles.MERGES} < {*stages}
    assert [pickle.loads(pickle.dumps(each)).name for each in stages] == [each.name for each in stages]
