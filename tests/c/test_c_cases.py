"""The shared behaviour cases, through the C API."""

import os
import re
from pathlib import Path

import pytest

FILES = sorted((Path(__file__).parent.parent / "cases").glob("*.cases"))


@pytest.fixture(scope="module")
def runner(build):
    return build("cases.c")


@pytest.fixture(params=["folder", "thrift"])
def target(request, tmp_path):
    if request.param == "folder":
        return tmp_path / "store"
    return os.environ.get("WIDEROW_CASES_TARGET") or request.getfixturevalue("served").target


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_cases(runner, run, target, file):
    cases = re.split(r"(?m)^(?=case )", file.read_text())[1:]
    if os.environ.get("WIDEROW_CASES_HBASE"):
        cases = [case for case in cases if not re.match(r"case \S+ widerow", case)]
    script = "".join(cases)
    assert "\n> " in script
    commands = re.sub(r"(?m)^> .*\n", "", script)
    assert run(runner, target, input=commands).splitlines() == script.splitlines()
