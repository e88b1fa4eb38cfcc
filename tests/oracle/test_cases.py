import pytest
from oracle.cases import CASES


@pytest.mark.parametrize("name", CASES)
def test_widerows_answer(ours, name):
    case = CASES[name]
    assert case.run(ours) == (case.hbase if case.widerow is None else case.widerow)
