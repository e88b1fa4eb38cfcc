const latency = (title, operation) => ({
  title,
  format: duration,
  axis: logarithmicAxis,
  series: { median: (at) => at.calls[operation].p50, p99: (at) => at.calls[operation].p99 },
});

const CHARTS = [
  {
    title: 'Calls',
    format: perSecond,
    series: {
      get: (at) => at.calls.get.rate,
      write: (at) => at.calls.write.rate,
      scan: (at) => at.calls.scan.rate,
    },
    note: () => 'From Thrift and REST clients; a scan counts once a page',
  },
  { ...latency('Get latency', 'get'), note: (_, last) => pageLatency(last) },
  {
    ...latency('Write latency', 'write'),
    note: (stats) => stats && `${plural(stats.log_syncs, 'log sync')}, ${plural(stats.write_stalls, 'stalled write')}`,
  },
  {
    title: 'Memstore',
    format: bytes,
    axis: binaryAxis,
    series: { used: (at) => at.store?.memstore },
    note: (stats) => stats && `Budget ${bytes(stats.memstore_budget)}; ${bytes(stats.log_bytes)} of log`,
  },
  {
    title: 'Block cache',
    format: perSecond,
    series: { hits: (at) => at.store?.hits, misses: (at) => at.store?.misses },
    note: (stats) => stats && `${bytes(stats.cache_bytes)} of ${bytes(stats.cache_capacity)} in use`,
  },
  {
    title: 'Compaction',
    format: (value) => `${bytes(value)}/s`,
    axis: binaryAxis,
    series: { flush: (at) => at.store?.flushed, compact: (at) => at.store?.compacted },
    note: (stats) =>
      stats &&
      `${plural(stats.flushes, 'region')} flushed, ${plural(stats.compactions, 'compaction')}, ${plural(stats.splits, 'split')}`,
  },
];

function pageLatency(last) {
  const { p50, p99 } = last?.calls.scan ?? {};
  return p50 ? `A page of a scan: median ${duration(p50)}, p99 ${duration(p99)}` : 'Time spent in the store';
}

// An axis is the values to mark, and how far up the chart a value lies, from 0 to 1.
function linearAxis(top) {
  return { marks: top ? [0, top / 2, top] : [0], height: (value) => value / (top || 1) };
}

function binaryAxis(values) {
  return linearAxis(2 ** Math.ceil(Math.log2(largest(values))));
}

function decimalAxis(values) {
  const peak = largest(values);
  const power = 10 ** Math.floor(Math.log10(peak));
  return linearAxis([1, 2, 3, 4, 6, 10].find((step) => step * power >= peak) * power);
}

// One slow call would flatten a linear chart of latencies.
function logarithmicAxis(values) {
  if (!values.length) return linearAxis(0);
  const low = Math.floor(Math.log10(Math.min(...values)));
  const half = Math.max(1, Math.ceil((Math.log10(largest(values)) - low) / 2));
  const marks = [0, 1, 2].map((step) => 10 ** (low + step * half));
  return { marks, height: (value) => (Math.log10(value) - low) / (2 * half) };
}

function plot(chart, history) {
  const [left, right, top, bottom] = [56, 370, 8, 84];
  const readers = Object.values(chart.series);
  const values = readers.flatMap((read) => history.map(read)).filter((value) => value != null);
  const axis = (chart.axis ?? decimalAxis)(values);
  const [oldest, newest] = [history[0]?.age ?? 0, history.at(-1)?.age ?? 0];
  const span = Math.max(10, oldest - newest);
  const x = (age) => right - ((age - newest) / span) * (right - left);
  const y = (value) => bottom - axis.height(value) * (bottom - top);

  const grid = axis.marks.flatMap((value) => [
    svg('line', { x1: left, x2: right, y1: y(value), y2: y(value) }),
    svg('text', { x: left - 6, y: y(value) + 3, 'text-anchor': 'end' }, value ? chart.format(value) : '0'),
  ]);
  // A second with no calls has no latency: the line breaks there, and a lone point is a dot.
  const lines = readers.map((read, index) => {
    const steps = history.map((at, i) => {
      if (read(at) == null) return '';
      const joined = i > 0 && read(history[i - 1]) != null;
      return `${joined ? 'L' : 'M'}${x(at.age).toFixed(1)} ${y(read(at)).toFixed(1)}h0`;
    });
    return svg('path', { class: `series-${index}`, d: steps.join('') });
  });
  return svg(
    'svg',
    { viewBox: '0 0 372 100', role: 'img', 'aria-label': chart.title },
    ...grid,
    ...lines,
    svg('text', { x: left, y: 98 }, `${Math.round(span)} s ago`),
    svg('text', { x: right, y: 98, 'text-anchor': 'end' }, 'now'),
  );
}

function drawCharts({ history, stats }) {
  const last = history.at(-1);
  const cards = CHARTS.map((chart) => {
    const legend = Object.entries(chart.series).map(([name, read], index) => {
      const value = last && read(last);
      const now = html('b', {}, value == null ? '–' : chart.format(value));
      return html('span', { class: `legend series-${index}` }, `${name} `, now);
    });
    return html(
      'section',
      {},
      html('div', { class: 'title' }, html('h2', {}, chart.title), ...legend),
      plot(chart, history),
      html('div', { class: 'quiet' }, chart.note(stats, last) ?? 'This store reports no such figures'),
    );
  });
  byId('charts').replaceChildren(...cards);
}
