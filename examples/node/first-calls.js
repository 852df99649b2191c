// The first calls from node-redis. Usage: node first-calls.js URL [--cluster]

import { setTimeout as sleep } from "node:timers/promises";
import { crc32 } from "node:zlib";
import { createClient, createCluster } from "redis";

const TRIES = 100;

const url = process.argv[2];
const cluster = process.argv.includes("--cluster") ? createCluster({ rootNodes: [{ url }] }) : null;
const single = createClient({ url });
const client = await (cluster ?? single).connect();
let buckets = 4;

/**
 * A cluster client must be told the key, which is the first argument of every LB command.
 * @param {string[]} command
 */
function send(command) {
  return cluster ? cluster.sendCommand(command[1], false, command) : single.sendCommand(command);
}

/**
 * Sends a command, and repeats it after TRYAGAIN with a longer wait each time.
 * @template Reply
 * @param {string[]} command
 * @returns {Promise<Reply>}
 */
async function call(...command) {
  for (let attempt = 1; ; attempt++) {
    try {
      return /** @type {Reply} */ (await send(command));
    } catch (error) {
      const mayRetry = error instanceof Error && error.message.startsWith("TRYAGAIN");
      if (!mayRetry || attempt === TRIES) throw error;
      await sleep(10 * attempt);
    }
  }
}

/** @param {string} member */
function bucketOf(member) {
  return `game:${crc32(member) % buckets}`;
}

/**
 * Returns the new score. With an ID, an increment counts once however often it is sent.
 * @param {string} member
 * @param {string} points
 * @param {string} match
 */
async function add(member, points, match) {
  for (;;) {
    try {
      /** @type {[null, string]} */
      const [, score] = await call("LB.INCRBY", bucketOf(member), points, member, "ID", match);
      return score;
    } catch (error) {
      if (!(error instanceof Error && error.message.startsWith("WRONGBUCKET"))) throw error;
      // The set has grown, and the error ends with its new count.
      buckets = Number(error.message.split(" ").at(-1));
    }
  }
}

await call("LB.CREATE", "game:0", "BUCKETS", String(buckets), "DAILY", "7");
for (const [member, points] of Object.entries({ zoë: "50", bob: "50", ann: "70" })) {
  console.log(`${member} has ${await add(member, points, "match-1")}`);
}
/** @type {[number, string, string][]} */
const rows = await call("LB.TOP", "game:0", "10", "PERIOD", "daily");
for (const [rank, member, score] of rows) {
  console.log(`today ${rank}. ${member} ${score}`);
}
console.log(`bob is number ${await call("LB.RANK", bucketOf("bob"), "bob")}`);

await client.close();
