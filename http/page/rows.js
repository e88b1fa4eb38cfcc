const form = byId('browse');
// The page on show, the first keys of those before it, and that of the one after.
let shown = { table: '', start: '', filter: '' };
let earlierStarts = [];
let nextStart = null;
let loading = new AbortController();

// Keys are shown and typed with \xNN for awkward bytes.
const encodeKey = (text) => encodeURIComponent(text).replace(/%5Cx([0-9a-f]{2})/gi, '%$1');

function timestampCell(timestamp) {
  const date = new Date(Number(timestamp));
  const plausible = date.getUTCFullYear() >= 2000 && date.getUTCFullYear() < 2200;
  return html('td', { class: 'quiet', title: timestamp }, plausible ? date.toISOString() : timestamp);
}

function rowGroup(row) {
  const lines = row.cells.map((cell) => {
    const rest = cell.cut ? [html('span', { class: 'quiet' }, ` … ${bytes(cell.size)} in all`)] : [];
    const value = html('td', { class: 'value' }, cell.value, ...rest);
    return html('tr', {}, html('td', {}, cell.column), value, timestampCell(cell.timestamp));
  });
  if (row.cut) {
    const hint = 'More columns follow. Reach them with a filter such as ColumnPrefixFilter.';
    lines.push(html('tr', {}, html('td', { class: 'quiet', colspan: 3 }, hint)));
  }
  lines[0].prepend(html('td', { class: 'key', rowspan: lines.length }, row.key));
  return html('tbody', {}, ...lines);
}

function drawRows(rows, note, failed) {
  byId('rows').replaceChildren(byId('rows').tHead, ...rows.map(rowGroup));
  byId('rows').hidden = !rows.length;
  Object.assign(byId('rows-note'), { textContent: note, hidden: !note });
  byId('rows-note').classList.toggle('failed', failed);
}

async function showRows(page) {
  shown = page;
  for (const [name, value] of Object.entries(page)) form.elements[name].value = value;
  loading.abort();
  const { signal } = (loading = new AbortController());
  byId('next').disabled = true;
  byId('previous').disabled = !earlierStarts.length;
  Object.assign(byId('rows-note'), { textContent: 'Reading…', hidden: !byId('rows').hidden });
  try {
    const query = Object.entries(page).map(([name, value]) => `${name}=${encodeKey(value)}`);
    const { rows, next } = await fetchJson(`/-/rows?${query.join('&')}`, signal);
    nextStart = next;
    byId('next').disabled = next === null;
    drawRows(rows, rows.length ? '' : 'No row matches.', false);
  } catch (error) {
    if (!signal.aborted) drawRows([], error.message, true);
  }
}

function browse(table, start, filter) {
  earlierStarts = [];
  return showRows({ table, start, filter });
}

function listTables({ tables }) {
  const select = form.elements.table;
  const names = tables.map((table) => table.name);
  if (names.join() === [...select.options].map((option) => option.value).join()) return;
  const chosen = select.value;
  select.replaceChildren(...names.map((name) => new Option(name, name, false, name === chosen)));
}

form.addEventListener('submit', (event) => {
  event.preventDefault();
  browse(form.elements.table.value, form.elements.start.value, form.elements.filter.value);
});
form.elements.table.addEventListener('change', () => browse(form.elements.table.value, '', ''));
byId('next').addEventListener('click', () => {
  earlierStarts.push(shown.start);
  showRows({ ...shown, start: nextStart });
});
byId('previous').addEventListener('click', () => showRows({ ...shown, start: earlierStarts.pop() }));
byId('tables').addEventListener('click', async (event) => {
  const chosen = event.target.closest('button')?.dataset;
  if (!chosen) return;
  await browse(chosen.table, chosen.start, '');
  form.parentNode.scrollIntoView({ block: 'nearest' });
});
