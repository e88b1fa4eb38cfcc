// Stored text reaches the page only as text nodes and attribute values, through these two.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

const byId = (id) => document.getElementById(id);
const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
const largest = (numbers) => numbers.reduce((a, b) => Math.max(a, b), 0);
const plural = (number, noun) => `${number.toLocaleString('en')} ${noun}${number === 1 ? '' : 's'}`;

function scaled(value, step, units) {
  let unit = 0;
  for (; value >= Math.min(step, 999.5) && unit < units.length - 1; unit++) value /= step;
  return Number(value.toPrecision(value < 10 ? 2 : 3)) + units[unit];
}
const bytes = (value) => scaled(value, 1024, [' B', ' KiB', ' MiB', ' GiB', ' TiB']);
const perSecond = (value) => `${scaled(value < 10 ? value : Math.round(value), 1000, ['', 'k', 'M'])}/s`;
const duration = (seconds) => scaled(seconds * 1e6, 1000, [' µs', ' ms', ' s']);

async function fetchJson(path, signal) {
  const response = await fetch(path, { signal });
  if (response.ok) return response.json();
  // An error is a title, then often a Java class name for HBase's clients, then the cause.
  const cause = (await response.text()).split('\r\n')[1] ?? response.statusText;
  throw new Error(cause.replace(/^[\w.]+Exception: /, ''));
}
