"""HBase's Java API reaches widerow through its own ThriftConnection."""

import subprocess


def test_an_ordinary_hbase_program_runs_by_configuration_alone(root, require, served):
    require("mvn", "maven")
    example = root / "examples" / "hbase-java"
    setting = f"hbase.thrift.server.port={served.port}"
    output = subprocess.check_output(["make", "-sC", example, "run", f"ARGS={setting}"], text=True)
    assert output.endswith((example / "expected.txt").read_text())
