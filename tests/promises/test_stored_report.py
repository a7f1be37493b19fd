"""A program that reads the reports of release 0.1.0 can read today's."""

import json


def test_report_keeps_every_key_and_type(run_rigspace, stored):
    run_rigspace("retarget batch/clips/walk.bvh batch/cast/hero.glb -o out.bvh --no-contacts --report new.json", stored)

    before, today = (json.loads((stored / name).read_text()) for name in ("report.json", "new.json"))
    for key in ("format", "version", "action"):
        assert today[key] == before[key]
    assert types_of(today).items() >= types_of(before).items()
    for key, figure in before["figures"].items():
        assert types_of(today["figures"][key]).items() >= types_of(figure).items()
        assert today["figures"][key]["unit"] == figure["unit"]


def types_of(record):
    return {key: type(value) for key, value in record.items()}
