import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";

import { Cluster, Snapshot } from "poolwright";
import { root } from "./shared.mjs";

test("usage is read into a copy of a snapshot", async (t) => {
  const queries = [];
  const server = createServer((request, response) => {
    queries.push(new URL(request.url, "http://any").searchParams.get("query"));
    response.setHeader("connection", "close").end(JSON.stringify({ status: "success", data: { result: [] } }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());

  const saved = await Snapshot.load(`${root}/docs/examples/cluster.json`);
  const address = `http://127.0.0.1:${server.address().port}`;
  const read = await saved.withUsage({ address, history: "1h", matchers: ["cluster=prod"] });
  assert.match(queries[0], /cluster="prod"/);
  assert.deepEqual([(await read.rightsize()).nodes_saved, (await saved.rightsize()).nodes_saved], [0, 1]);
  const cluster = await Cluster.connect({ server: address });
  for (const certificateAuthority of ["/nonexistent", Buffer.from("/nonexistent")]) {
    const prometheus = { address, certificateAuthority };
    await assert.rejects(saved.withUsage(prometheus), /certificate authority/);
    await assert.rejects(cluster.snapshot({ prometheus }), /certificate authority/);
  }
});
