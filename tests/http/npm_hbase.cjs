// Drives the gateway on the given port with the npm package `hbase`.
const assert = require('node:assert/strict');
const { promisify } = require('node:util');
const hbase = require('hbase');

const call = (object, method, ...args) => promisify(object[method]).call(object, ...args);
const values = (cells) => cells.map((cell) => cell.$);

async function main(port) {
  const client = hbase({ host: '127.0.0.1', port });
  const table = client.table('pets');
  const row = (key) => table.row(key);
  const scan = async (options) => (await call(table, 'scan', options)).map((cell) => `${cell.key}=${cell.$}`);

  assert.deepEqual(Object.keys(await call(client, 'version')).sort(), ['JVM', 'Jersey', 'OS', 'REST', 'Server']);
  assert.equal(await call(table, 'exists'), false);
  await call(table, 'create', { ColumnSchema: [{ name: 'd', VERSIONS: 5 }] });
  assert.equal(await call(table, 'exists'), true);
  assert.deepEqual(await call(client, 'tables'), [{ name: 'pets' }]);
  assert.equal((await call(table, 'schema')).ColumnSchema[0].VERSIONS, '5');
  assert.equal((await call(table, 'regions')).Region[0].startKey, '');
  assert.equal((await call(client, 'status_cluster')).regions, 1);

  const odd = 'é #?"\'()/,+%';
  await call(row(odd), 'put', `d:${odd}`, odd);
  const [cell] = await call(row(odd), 'get', `d:${odd}`);
  assert.deepEqual([cell.column, cell.$], [`d:${odd}`, odd]);
  await call(row(odd), 'delete');
  assert.equal(await call(row(odd), 'exists'), false);

  await call(row(), 'put', [
    { key: 'cat1', column: 'd:name', timestamp: 10, $: 'Tom' },
    { key: 'cat1', column: 'd:name', timestamp: 20, $: 'Thomas' },
    { key: 'cat2', column: 'd:name', $: 'Kit' },
    { key: 'dog1', column: 'd:name', $: 'Rex' },
  ]);
  await call(row('dog1'), 'put', ['d:age', 'd:toy'], ['3', 'ball']);
  assert.deepEqual(await call(row('cat1'), 'get', 'd:name', { v: 5 }), [
    { column: 'd:name', timestamp: 20, $: 'Thomas' },
    { column: 'd:name', timestamp: 10, $: 'Tom' },
  ]);
  assert.deepEqual(values(await call(row('cat1'), 'get', 'd:name', { start: 5, end: 20, v: 5 })), ['Tom']);
  assert.deepEqual(values(await call(row('cat*'), 'get')), ['Thomas', 'Kit']);
  assert.deepEqual(values(await call(row('cat*'), 'get', 'd:name', { v: 3 })), ['Thomas', 'Tom', 'Kit']);
  await assert.rejects(call(row('cow'), 'get'), { code: 404 });
  assert.equal(await call(row('cat1'), 'exists', 'nofamily'), false);

  assert.deepEqual(await scan({ startRow: 'cat2', endRow: 'dog1' }), ['cat2=Kit']);
  assert.deepEqual(await scan({ column: 'd:name', maxVersions: 1 }), ['cat1=Thomas', 'cat2=Kit', 'dog1=Rex']);
  const compare = (type, op, comparator, value) => ({ type, op, comparator: { type: comparator, value } });
  const cats = () => compare('RowFilter', 'EQUAL', 'RegexStringComparator', '^cat\\d$');
  const notKit = compare('ValueFilter', 'NOT_EQUAL', 'BinaryComparator', 'Kit');
  for (const [filter, expected] of [
    [cats(), ['cat1=Thomas', 'cat2=Kit']],
    [{ type: 'FilterList', op: 'MUST_PASS_ALL', filters: [cats(), notKit] }, ['cat1=Thomas']],
    [{ type: 'FirstKeyOnlyFilter' }, ['cat1=Thomas', 'cat2=Kit', 'dog1=3']],
    [{ type: 'PageFilter', value: '2' }, ['cat1=Thomas', 'cat2=Kit']],
    [{ type: 'PageFilter', value: 1 }, ['cat1=Thomas']],
    [{ type: 'ColumnPrefixFilter', value: 'to' }, ['dog1=ball']],
  ]) {
    assert.deepEqual(await scan({ filter, maxVersions: 1 }), expected);
  }
  await assert.rejects(scan({ filter: { type: 'NoSuchFilter' } }), { code: 400 });

  const wide = Array.from({ length: 1000 }, (_, i) => String(i).padStart(3, '0'));
  await call(row('wide'), 'put', wide.map((name) => `d:${name}`), wide);
  assert.deepEqual(await scan({ startRow: 'wide', batch: 10 }), wide.map((name) => `wide=${name}`));

  await call(row('dog1'), 'delete', ['d:age', 'd:toy']);
  await call(row('dog1'), 'put', 'd:age', '4');
  assert.deepEqual(values(await call(row('dog1'), 'get')), ['4', 'Rex']);
  await call(table, 'delete');
  assert.equal(await call(table, 'exists'), false);
}

// A callback that never comes would otherwise end the process with success.
process.exitCode = 1;
main(Number(process.argv[2])).then(() => (process.exitCode = 0));
