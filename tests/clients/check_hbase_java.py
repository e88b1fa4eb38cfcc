"""`make test-hbase-java`: HBase's Java API reaches widerow through its own ThriftConnection."""

import subprocess


def test_an_ordinary_hbase_program_runs_by_configuration_alone(root, served):
    example = root / "examples" / "hbase-java"
    setting = f"hbase.thrift.server.port={served.port}"
    output = subprocess.check_output(["make", "-sC", example, "run", f"ARGS={setting}"], text=True)
    assert output.endswith((example / "expected.txt").read_text())
