"""Large imports run without the garbage collector."""

import gc
import sys

from common.runner import process


def test_objects_are_frozen_only_after_a_real_import_in_our_own_process(monkeypatch):
    frozen = []
    monkeypatch.setattr(gc, "freeze", lambda: frozen.append(case))
    for case in ((True, True), (True, False), (False, True)):
        ours, imports = case
        monkeypatch.setattr(process, "_is_ours", ours)
        with process.importing():
            assert not gc.isenabled()
            if imports:
                monkeypatch.setitem(sys.modules, f"new_{ours}", sys)
        assert gc.isenabled()
    assert frozen == [(True, True)]
