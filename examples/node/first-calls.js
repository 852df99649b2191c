// The first calls from node-redis. Usage: node first-calls.js URL [--cluster]

import { createClient, createCluster } from "redis";

const url = process.argv[2];
const cluster = process.argv.includes("--cluster") ? createCluster({ rootNodes: [{ url }] }) : null;
const single = createClient({ url });
const client = await (cluster ?? single).connect();

/**
 * A cluster client must be told the key, which is the first argument of every LB command.
 * @template Reply
 * @param {string[]} command
 * @returns {Promise<Reply>}
 */
function call(...command) {
  return cluster ? cluster.sendCommand(command[1], false, command) : single.sendCommand(command);
}

// With an ID, an increment counts once however often it is sent.
for (const [board, member, points] of [
  ["game:0", "zoe", "50"],
  ["game:0", "bob", "50"],
  ["game:1", "ann", "70"],
]) {
  await call("LB.CREATE", board, "DAILY", "7");
  /** @type {[number, string]} */
  const [rank, score] = await call("LB.INCRBY", board, points, member, "ID", "match-1");
  console.log(`${member} has ${score} and is number ${rank} on ${board}`);
}

/** @type {[number, string, string][]} */
const rows = await call("LB.TOP", "game:0", "10", "PERIOD", "daily");
for (const [rank, member, score] of rows) {
  console.log(`today ${rank}. ${member} ${score}`);
}

/** @type {number | null} */
const rank = await call("LB.RANK", "game:0", "bob", "BUCKETS", "4");
console.log(`bob is number ${rank} of all`);

await client.close();
