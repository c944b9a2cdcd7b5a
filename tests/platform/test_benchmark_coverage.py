from benchmarks.everything.groups import untimed


def test_every_route_command_and_label_format_is_timed():
    assert untimed() == []
