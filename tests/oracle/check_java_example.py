"""What examples/hbase-java expects of widerow is what it prints on HBase's native protocol."""

import subprocess

from oracle import apache_hbase


def test_the_expected_output_is_hbases(root, hbase):
    example = root / "examples" / "hbase-java"
    port = f"hbase.zookeeper.property.clientPort={hbase['zookeeper']}"
    command = apache_hbase.java(example / "Students.java", "hbase.zookeeper.quorum=127.0.0.1", port)
    assert subprocess.check_output(command, text=True) == (example / "expected.txt").read_text()
