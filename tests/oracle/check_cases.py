import pytest
from oracle.cases import CASES


@pytest.mark.parametrize("name", CASES)
def test_hbases_answer(theirs, name):
    assert CASES[name].run(theirs) == CASES[name].hbase
