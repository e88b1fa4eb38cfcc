"""The C and C++ APIs under bad input, odd lifetimes and valgrind."""

import platform
import re

import pytest


@pytest.fixture(scope="module")
def misuse(build):
    return build("misuse.c")


@pytest.mark.parametrize(
    "scenario", ["bad_input", "a_value_as_the_next_key", "use_after_close", "free_parents_first"]
)
def test_misuse_is_clean(misuse, valgrind, tmp_path, scenario):
    valgrind(misuse, scenario, tmp_path)


def test_a_server_that_goes_away_is_an_error(misuse, run):
    run(misuse, "server_goes_away", "memory:")


def test_close_under_writers_keeps_what_was_acknowledged(misuse, run, tmp_path):
    acknowledged = run(misuse, "close_under_writers", tmp_path)
    assert run(misuse, "print_counter", tmp_path) == acknowledged


def test_exit_without_close_keeps_every_write(misuse, run, tmp_path):
    run(misuse, "exit_without_close", tmp_path)
    assert run(misuse, "print_counter", tmp_path) == "42\n"


def test_every_call_survives_null_arguments(build, prefix, run, tmp_path):
    header = (prefix / "include/widerow.h").read_text()
    calls = re.findall(r"(?m)^([a-z][\w *]+?)(widerow_\w+)\(([^)]*)\);", header)
    assert len(calls) > 50
    lines = []
    for returns, name, parameters in calls:
        parameters = [] if parameters == "void" else parameters.split(",")
        by_value = re.compile(r"widerow_bytes \w")
        zeros = ["(widerow_bytes){0}" if by_value.search(each) else "0" for each in parameters]
        call = f"{name}({', '.join(zeros)})"
        fallible = "widerow_status" in returns
        lines.append(f'FAILS(INVALID_ARGUMENT, "NULL", {call});' if fallible else f"{call};")
    source = tmp_path / "nulls.c"
    expect = __file__.replace("test_c_api.py", "expect.h")
    source.write_text(f'#include "{expect}"\nint main(void) {{\n' + "\n".join(lines) + "\n}\n")
    run(build(source))


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="it stands in for glibc's malloc")
def test_warm_calls_do_not_allocate(build, run, tmp_path):
    counts = dict(line.split() for line in run(build("allocations.c"), tmp_path).splitlines())
    # Opening a scan and growing its page allocate; its 2,000 rows do not.
    assert 0 < int(counts.pop("scan")) < 100
    assert counts == {"batch_put": "0", "get": "0", "get_cell": "0"}


def test_the_cpp_wrapper(build, valgrind, tmp_path):
    valgrind(build("wrapper.cpp"), tmp_path)
