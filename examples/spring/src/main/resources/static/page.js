/**
 * @typedef {{rank: number, player: string, score: string, was: ?number, cursor: string}} Row
 * @typedef {{source: string, period: string, players: number, rows: Row[]}} Page
 */

const PERIODS = ["total", "weekly", "daily"];

/** @type {{period: string, rows: Row[]}} */
let shown = { period: "total", rows: [] };
let loading = new AbortController();

/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {Row} row */
function tableRow({ rank, player, score, was }) {
  const climb = (was ?? rank) - rank;
  const arrow = climb === 0 ? "" : `${climb > 0 ? "▲" : "▼"}${Math.abs(climb)}`;
  const tr = document.createElement("tr");
  for (const text of [String(rank), arrow, player, score]) {
    // As textContent, a name is never read as HTML.
    tr.insertCell().textContent = text;
  }
  tr.cells[1].className = climb > 0 ? "up" : "down";
  return tr;
}

/**
 * @param {string} period
 * @param {Page} page
 */
function render(period, { source, players, rows }) {
  shown = { period, rows };
  element("rows").replaceChildren(...rows.map(tableRow));
  for (const tab of PERIODS) {
    element(tab).ariaPressed = String(tab === period);
  }
  element("previous").toggleAttribute("disabled", (rows.at(0)?.rank ?? 1) === 1);
  element("next").toggleAttribute("disabled", (rows.at(-1)?.rank ?? players) === players);
  const note = source === "redis" ? "" : " · from MariaDB, without arrows";
  element("status").textContent = `${players} ${players === 1 ? "player" : "players"}${note}`;
}

/**
 * @param {string} period
 * @param {{after: string} | {before: string}} [cursor]
 */
async function load(period, cursor) {
  // A slow reply must not replace the one to a later click.
  loading.abort();
  loading = new AbortController();
  const { signal } = loading;
  try {
    const reply = await fetch(`api/page?${new URLSearchParams({ period, ...cursor })}`, { signal });
    if (!reply.ok) throw new Error(`status ${reply.status}`);
    render(period, await reply.json());
  } catch (error) {
    if (!signal.aborted) element("status").textContent = `Could not load the scores (${error})`;
  }
}

for (const period of PERIODS) {
  element(period).onclick = () => load(period);
}
element("top").onclick = () => load(shown.period);
element("previous").onclick = () => load(shown.period, { before: shown.rows[0].cursor });
element("next").onclick = () => load(shown.period, { after: shown.rows.at(-1)?.cursor ?? "" });
element("bottom").onclick = () => load(shown.period, { before: "end" });
load(shown.period);
