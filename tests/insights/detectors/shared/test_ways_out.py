from insights.detectors.shared.ways_out import tools_first


def test_a_rule_on_the_order_of_tools_holds_nothing_of_one_run():
    rule = tools_first(('quote {"items": 3}', 'quote {"items": 4}'), "pay", "Error: owed 30.5, paid 25")
    assert rule == "Call `quote` before `pay`: otherwise it fails with `Error: owed N, paid N`."
