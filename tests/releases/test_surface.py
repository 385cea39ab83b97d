from pathlib import Path

from tests.releases.surface import surface


def test_every_released_command_flag_setting_route_field_and_library_name_is_still_there():
    files = Path(__file__).parent.glob("*-surface/surface.txt")
    released = {line for file in files for line in file.read_text().splitlines()}
    assert "wheelspin guard hook --on-trip block" in released
    assert sorted(released - surface()) == []
