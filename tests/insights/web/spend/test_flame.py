from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from insights.queries.spend import Sums
from insights.queries.spend_places import Node, Place
from insights.web.spend.address import Address
from insights.web.spend.flame import NARROWEST, ROW_HEIGHT, flame
from insights.web.spend.lines import line_of_node, of_node


def drawn(dollars):
    root = Node(Place(), [(path, Sums(each, 1)) for path, each in dollars.items()])
    return {
        each.screen: each.tiles for each in flame(line_of_node(root, Address()), of_node(root, Address()))
    }


def test_slivers_fold_into_one_tile_that_leads_to_their_table():
    commands = {"rg": 70.0, "sed": 10.0} | {f"tool{number}": 1.0 for number in range(20)}
    tiles = drawn({("result", "Bash", command, ""): each for command, each in commands.items()})
    wide, narrow = (
        [(t.line.term.label, t.x, t.width) for t in tiles[screen][3:]] for screen in ("wide", "narrow")
    )
    assert wide == [("rg", 0, 70), ("sed", 70, 10), ("20 others", 80, 20)]
    assert narrow == [("rg", 0, 70), ("21 others", 70, 30)]
    assert tiles["wide"][-1].line.url == "/spend/?source=result&part=Bash#figures"


names = st.sampled_from(["", "a", "b", "c"])
paths = st.tuples(st.sampled_from(["prefix", "result", "own"]), names, names, names)


@given(st.dictionaries(paths, st.floats(0.01, 100), min_size=1))
def test_tiles_lie_under_their_parents_do_not_overlap_and_have_room_for_labels(dollars):
    for screen, tiles in drawn(dollars).items():
        assert tiles[0].width == pytest.approx(100)
        for tile in tiles[1:]:
            assert tile.is_folded or tile.width >= round(100 * NARROWEST[screen], 2)
            above = [each for each in tiles if each.y == tile.y - ROW_HEIGHT]
            assert any(up.x - 0.03 <= tile.x <= up.x + up.width - tile.width + 0.03 for up in above)
        for left, right in pairwise(sorted(tiles, key=lambda tile: (tile.y, tile.x))):
            assert left.y < right.y or left.x + left.width <= right.x + 0.03
