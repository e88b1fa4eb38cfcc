import subprocess

import pyarrow as pa
import pytest
from pyarrow import parquet


@pytest.fixture
def run(widerow_binary, db, tmp_path):
    def run(command, *arguments, status=0):
        line = [widerow_binary, command, db.target, "p", *arguments]
        done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done.stdout + done.stderr

    return run


@pytest.mark.parametrize("codec", ["snappy", "zstd", "gzip", "lz4"])
def test_every_type_goes_in_and_out(run, db, every_type, tmp_path, codec):
    parquet.write_table(every_type, tmp_path / "in.parquet", compression=codec, row_group_size=2)
    assert "imported 3 rows" in run("import", "in.parquet", "--key", "id")
    assert pa.table(db.table("p").to_arrow()) == every_type
    assert "exported 3 rows" in run("export", "out.parquet")
    assert parquet.read_table(tmp_path / "out.parquet") == every_type


def test_key_templates_and_duplicates(run, db, tmp_path):
    data = pa.table({"n": range(3000), "city": ["Oslo"] * 3000, "tags": [[1]] * 3000})
    parquet.write_table(data, tmp_path / "in.parquet")
    flags = ["in.parquet", "--key", "{city}#{n:04}", "--family", "d"]
    assert "no form as a cell" in run("import", *flags, status=1)
    assert "imported 3,000 rows" in run("import", *flags, "--ignore", "tags")
    assert db.table("p").counter_get("Oslo#2999", "d:n") == 2999
    assert "Nothing was written" in run("import", *flags, "--ignore", "tags", status=1)


def test_bad_files_and_cells(run, db, tmp_path):
    (tmp_path / "in.parquet").write_text("key,d:a\n")
    assert "cannot read it as Parquet" in run("import", "in.parquet", status=1)
    table = db.create_table("p", {"d": {}})
    table.put("odd", {"d:n": "1"})
    table.set_column_types({"d:n": "int64"})
    assert 'row "odd"' in run("export", "out.parquet", status=1)
    assert not (tmp_path / "out.parquet").exists()
