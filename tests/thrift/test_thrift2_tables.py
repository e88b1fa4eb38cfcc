"""Thrift2's calls about tables, regions and namespaces."""

import pytest
from thrift_clients import t2

Family = t2.TColumnFamilyDescriptor


@pytest.fixture
def split_table(two, name):
    table = t2.TTableName(b"default", name)
    two.createTable(t2.TTableDescriptor(table, [Family(b"f")]), [b"g", b"p"])
    return table


def test_a_tables_life(two, split_table):
    table, name = split_table, split_table.qualifier
    states = [two.tableExists, two.isTableAvailable, two.isTableEnabled, two.isTableDisabled]
    assert [state(table) for state in states] == [True, True, True, False]
    with pytest.raises(t2.TIOError, match="TableExistsException"):
        two.createTable(t2.TTableDescriptor(table, [Family(b"f")]), None)

    two.put(name, t2.TPut(b"r", [t2.TColumnValue(b"f", b"a", b"")]))
    for keep_splits, regions in [(True, 3), (False, 1)]:
        two.disableTable(table)
        two.truncateTable(table, keep_splits)
        assert len(two.getAllRegionLocations(name)) == regions
    assert not two.exists(name, t2.TGet(b"r"))

    two.disableTable(table)
    assert [state(table) for state in states] == [True, False, False, True]
    two.enableTable(table)
    two.disableTable(table)
    two.deleteTable(table)
    assert [state(table) for state in states[:2]] == [False, False]
    assert two.getTableDescriptors([table]) == two.getAllRegionLocations(name) == []
    with pytest.raises(t2.TIOError, match="TableNotFoundException"):
        two.getTableDescriptor(table)


def test_region_locations(served, two, split_table):
    locations = two.getAllRegionLocations(split_table.qualifier)
    bounds = [(place.regionInfo.startKey, place.regionInfo.endKey) for place in locations]
    assert bounds == [(b"", b"g"), (b"g", b"p"), (b"p", b"")]
    server = locations[0].serverName
    assert (server.hostName, server.port) == ("127.0.0.1", served.port)
    assert two.getRegionLocation(split_table.qualifier, b"g", False) == locations[1]
    assert two.isTableAvailableWithSplit(split_table, [b"g", b"p"])
    assert not two.isTableAvailableWithSplit(split_table, [b"g", b"q"])


def test_a_descriptor_comes_back_as_it_was_set(two, name):
    tuned = Family(b"f", {b"owner": b"ada", b"VERSIONS": b"2"}, {"key": "value"}, 4096, 2, 1, 3, 4)
    tuned.maxVersions, tuned.minVersions, tuned.scope, tuned.timeToLive = 9, 2, 1, 600
    tuned.blockCacheEnabled, tuned.compressTags, tuned.cacheDataOnWrite = False, False, True
    table = t2.TTableName(b"default", name)
    attributes = {b"MAX_FILESIZE": b"99999999", b"team": b"x"}
    two.createTable(t2.TTableDescriptor(table, [tuned, Family(b"g")], attributes, 3), None)

    described = two.getTableDescriptor(t2.TTableName(b"", name))
    assert (described.tableName, described.durability) == (table, 3)
    assert attributes.items() <= described.attributes.items()
    f, g = described.columns
    assert f.attributes[b"owner"] == b"ada"
    given = {key: value for key, value in vars(tuned).items() if value is not None}
    assert vars(f) == vars(f) | given | {"attributes": f.attributes}
    assert (g.maxVersions, g.timeToLive, g.bloomnFilterType, g.attributes) == (
        1,
        2**31 - 1,
        1,
        None,
    )

    two.modifyTable(described)
    assert two.getTableDescriptors([table]) == [described]


def test_changing_families(two, split_table):
    def families():
        return {f.name: f.maxVersions for f in two.getTableDescriptor(split_table).columns}

    two.addColumnFamily(split_table, Family(b"g", maxVersions=2))
    two.modifyColumnFamily(split_table, Family(b"f", maxVersions=5))
    assert families() == {b"f": 5, b"g": 2}
    two.deleteColumnFamily(split_table, b"f")
    with pytest.raises(t2.TIOError, match="InvalidFamilyOperationException"):
        two.deleteColumnFamily(split_table, b"g")
    assert families() == {b"g": 2}
    two.modifyTable(t2.TTableDescriptor(split_table, [Family(b"g"), Family(b"h")]))

    with pytest.raises(t2.TIOError, match="InvalidFamilyOperationException"):
        two.addColumnFamily(split_table, Family(b"h"))
    with pytest.raises(t2.TIOError, match="KEEP_DELETED_CELLS is not supported"):
        two.addColumnFamily(split_table, Family(b"i", keepDeletedCells=1))
    with pytest.raises(t2.TIOError, match="enum values"):
        two.addColumnFamily(split_table, Family(b"i", compressionType=99))
    assert families() == {b"g": 1, b"h": 1}


def test_a_pattern_matches_whole_names(two, split_table):
    name = split_table.qualifier.decode()
    assert two.getTableNamesByPattern(f"{name}|other", False) == [split_table]
    assert two.getTableNamesByPattern(name[1:], False) == []
    assert split_table in two.getTableNamesByPattern(None, True)
    [described] = two.getTableDescriptorsByPattern(f"def.*:{name}", False)
    assert described.tableName == split_table
    with pytest.raises(t2.TIOError, match="regular expression"):
        two.getTableNamesByPattern("a)|(b", False)


def test_a_namespaces_life(two, name):
    space = name.decode()
    two.createNamespace(t2.TNamespaceDescriptor(space))
    with pytest.raises(t2.TIOError, match="NamespaceExistException"):
        two.createNamespace(t2.TNamespaceDescriptor(space))
    changed = t2.TNamespaceDescriptor(space, {"owner": "ada"})
    two.modifyNamespace(changed)
    assert two.getNamespaceDescriptor(space) == changed
    assert changed in two.listNamespaceDescriptors()
    assert {"default", space} <= set(two.listNamespaces())

    table = t2.TTableName(name, b"pets")
    two.createTable(t2.TTableDescriptor(table, [Family(b"f")]), None)
    assert not two.exists(name + b":pets", t2.TGet(b"r"))
    assert two.getTableNamesByNamespace(space) == [table]
    assert two.getTableDescriptorsByNamespace(space) == [two.getTableDescriptor(table)]
    two.disableTable(table)
    two.deleteTable(table)
    two.deleteNamespace(space)
    with pytest.raises(t2.TIOError, match="NamespaceNotFoundException"):
        two.getTableNamesByNamespace(space)


def test_quick_calls_stay_out_of_the_slow_log(two):
    assert two.clearSlowLogResponses(None) == [True]
    assert two.getSlowLogResponses(None, t2.TLogQueryFilter()) == []
