"""What a user does after `make install`: the examples and guides, with pkg-config and CMake."""

import re
import shutil

import pytest

LINKS = "home docs\nhome blog\ndocs api\nblog api\napi home\nisland api\nhome docs\n"
WALK = "0: home\n1: blog docs\n2: api\nmost linked: api (3)\n"


def needs_the_library(program):
    return re.search(rb"libwiderow\.(so\.)?\d", program.read_bytes()) is not None


def test_the_command_and_the_package_agree_on_the_version(prefix, pkg_config, run):
    assert run(prefix / "bin/widerow", "--version").split()[1:] == pkg_config("--modversion")


@pytest.mark.parametrize("static", [False, True], ids=["shared", "static"])
def test_the_c_example_with_pkg_config(build, root, run, valgrind, tmp_path, static):
    program = build(root / "examples/c/leaderboard.c", static=static)
    assert needs_the_library(program) != static
    run(program, tmp_path, "ada", "310", "bob", "120", "ada", "95")
    assert valgrind(program, tmp_path, "bob", "480").splitlines() == [
        "480 bob (best 480)",
        "310 ada (best 310)",
        "120 bob (best 480)",
        "95 ada (best 310)",
    ]


def test_the_cpp_example_with_cmake(prefix, require, root, run, valgrind, tmp_path):
    project = shutil.copytree(root / "examples/cpp", tmp_path / "project")
    built = tmp_path / "built"
    run(require("cmake"), "-S", project, "-B", built, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", built)
    shared, static = built / "link_graph", built / "link_graph_static"
    assert needs_the_library(shared) and not needs_the_library(static)
    assert valgrind(shared, tmp_path / "graph", "home", input=LINKS) == WALK
    assert run(static, tmp_path / "graph", "home", input="") == WALK


@pytest.mark.parametrize("language", ["c", "cpp"])
def test_the_guide(build, root, run, tmp_path, language):
    """A guide's first block is a program, and its later blocks continue it at `// More`."""
    guide = (root / f"docs/{language}.md").read_text()
    program, *more = re.findall(rf"(?s)```{language}\n(.*?)```", guide)
    source = tmp_path / f"guide.{language}"
    source.write_text(re.sub(r"// More.*", lambda _: "\n".join(more), program))
    printed = "".join(re.findall(r"(?s)```text\n(.*?)```", guide))
    assert run(build(source), cwd=tmp_path) == printed
