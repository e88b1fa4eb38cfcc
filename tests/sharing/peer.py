"""Runs each line of code that it is sent, and prints the value of its last expression."""

import ast
import os
import sys

import widerow


def run(code, names):
    program = ast.parse(code)
    last = program.body.pop().value if isinstance(program.body[-1], ast.Expr) else None
    try:
        exec(compile(program, "<test>", "exec"), names)
        return last and eval(compile(ast.Expression(last), "<test>", "eval"), names)
    except widerow.Error as error:
        return f"{type(error).__name__}: {error}"


def in_child(code):
    """Runs code in a forked child, which then exits normally, and returns its value."""
    reader, writer = os.pipe()
    child = os.fork()
    if child == 0:
        os.write(writer, repr(run(code, NAMES)).encode())
        sys.exit()
    os.close(writer)
    with open(reader) as answer:
        value = answer.read()
    assert os.waitpid(child, 0)[1] == 0
    return ast.literal_eval(value)


NAMES = {"widerow": widerow, "os": os, "in_child": in_child}
for line in sys.stdin:
    print(repr(run(ast.literal_eval(line), NAMES)), flush=True)
