// Drives `weir sql --listen` with tedious. See run_checks in ../tsql/clients/served_shop.py.
// Usage: node tedious_checks.mjs PORT PASSWORD SAMPLES

import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import process from "node:process";
import { setTimeout } from "node:timers";
import { promisify } from "node:util";

import { Connection, Request, TYPES } from "tedious";

const [port, rightPassword, samplesFile] = process.argv.slice(2);

// Talking to the server

async function withConnection({ password = rightPassword, ...options }, use) {
  const db = new Connection({
    server: "127.0.0.1",
    authentication: { type: "default", options: { userName: "weir", password } },
    options: {
      port: Number(port),
      serverName: "localhost",
      trustServerCertificate: true,
      maxRetriesOnTransientErrors: 0,
      ...options,
    },
  });
  // A broken connection also fails the request that is under way, which is what gets reported.
  db.on("error", () => {});
  try {
    await call(db, "connect");
    return await use(db);
  } finally {
    db.close();
  }
}

function call(db, method) {
  return promisify(db[method]).call(db);
}

// Gathers all that the server says to one request. `send` adds any parameters, and sends it.
function ask(db, sql, send = (request) => db.execSqlBatch(request)) {
  return new Promise((resolve) => {
    const reply = { rows: [], outputs: {} };
    const request = new Request(sql, (error, count) => resolve({ ...reply, error, count }));
    request.on("row", (columns) => reply.rows.push(columns.map((column) => column.value)));
    request.on("returnValue", (name, value) => (reply.outputs[name] = value));
    request.on("doneProc", (count, more, status) => (reply.status = status));
    send(request);
  });
}

async function run(db, sql, send) {
  const reply = await ask(db, sql, send);
  if (reply.error) throw reply.error;
  return reply;
}

async function items(db) {
  return (await run(db, "SELECT list FROM items")).rows[0][0];
}

function bulkLoad(db, table, columns, rows, options = {}) {
  return new Promise((resolve, reject) => {
    const load = db.newBulkLoad(table, options, (error, count) => (error ? reject(error) : resolve(count)));
    for (const column of columns) load.addColumn(...column);
    db.execBulkLoad(load, rows);
  });
}

async function check(name, body) {
  let problem = "";
  try {
    await withConnection({}, async (db) => {
      await run(db, "EXEC dbo.start_over");
      await body(db);
    });
  } catch (error) {
    problem = [error, ...(error.errors ?? [])].join(" ").replace(/\s+/g, " ").slice(0, 600);
  }
  process.stdout.write(`${name}\t${problem}\n`);
}

// Logins and batches

await check("without encryption", async () => {
  assert.equal(await withConnection({ encrypt: false }, items), "pen,ink");
});

await check("a wrong password", () =>
  assert.rejects(withConnection({ password: "mistaken" }, items), { code: "ELOGIN" }));

await check("several results and counts", async (db) => {
  const reply = await run(db, "SELECT id FROM orders ORDER BY id; DELETE orders; SELECT 'a', NULL");
  assert.deepEqual([reply.rows, reply.count], [[[1], [2], ["a", null]], 5]);
});

await check("messages and errors come in order, with their lines", async (db) => {
  const heard = [];
  db.on("infoMessage", (info) => heard.push(info.message));
  db.on("errorMessage", (error) => heard.push([error.number, error.class, error.lineNumber]));
  await ask(db, "PRINT 'before'\nRAISERROR('bad', 16, 1)\nPRINT 'after'");
  assert.deepEqual(heard, ["before", [50000, 16, 2], "after"]);
});

await check("a reset forgets the session", async (db) => {
  await run(db, "CREATE TABLE #mine (n int)");
  await call(db, "reset");
  assert.equal((await ask(db, "SELECT * FROM #mine")).error?.number, 208);
});

// Calls

await check("parameters in and out", async (db) => {
  const reply = await run(db, "SELECT @found = item FROM orders WHERE id = @id", (request) => {
    request.addParameter("id", TYPES.Int, 2);
    request.addOutputParameter("found", TYPES.NVarChar, null, { length: 20 });
    db.execSql(request);
  });
  assert.deepEqual(reply.outputs, { found: "ink" });
});

await check("prepare, execute and unprepare", async (db) => {
  const request = new Request("INSERT orders VALUES (@id, 'cap')", (error) => request.emit("ended", error));
  request.addParameter("id", TYPES.Int);
  db.prepare(request);
  await once(request, "prepared");

  for (const id of [3, 4]) {
    db.execute(request, { id });
    assert.ifError((await once(request, "ended"))[0]);
  }
  db.unprepare(request);
  assert.ifError((await once(request, "ended"))[0]);
  assert.equal(await items(db), "pen,ink,cap,cap");
});

await check("a procedure called by name", async (db) => {
  const note = "世".repeat(9000);
  const reply = await run(db, "dbo.add_order", (request) => {
    request.addParameter("item", TYPES.NVarChar, "cap");
    request.addParameter("id", TYPES.Int, 3);
    request.addOutputParameter("total", TYPES.Int);
    request.addOutputParameter("note", TYPES.NVarChar, note);
    db.callProcedure(request);
  });
  assert.deepEqual([reply.rows, reply.status, reply.outputs], [[["cap"]], 7, { total: 3, note: `${note}!` }]);
});

await check("a call that cannot be made", async (db) => {
  const failure = async (name) => (await ask(db, name, (request) => db.callProcedure(request))).error?.number;
  assert.deepEqual([await failure("nothing"), await failure("add_order")], [2812, 201]);
});

await check("table-valued parameters, full and empty", async (db) => {
  const columns = [
    { name: "id", type: TYPES.Int },
    { name: "item", type: TYPES.NVarChar, length: 20 },
  ];
  for (const rows of [[[3, "cap"], [4, "世界"]], []]) {
    await run(db, "add_orders", (request) => {
      request.addParameter("orders", TYPES.TVP, { name: "order_list", columns, rows });
      db.callProcedure(request);
    });
  }
  assert.equal(await items(db), "pen,ink,cap,世界");
});

// Transactions, which tedious asks for in messages of their own rather than in SQL

await check("commit and rollback", async (db) => {
  await call(db, "beginTransaction");
  await run(db, "INSERT orders VALUES (3, 'cap')");
  assert.deepEqual([db.inTransaction, await withConnection({}, items)], [true, "pen,ink"]);
  await call(db, "commitTransaction");

  await call(db, "beginTransaction");
  await run(db, "DELETE orders");
  await call(db, "rollbackTransaction");
  assert.deepEqual([db.inTransaction, await withConnection({}, items)], [false, "pen,ink,cap"]);
});

await check("savepoints", async (db) => {
  const atPoint = (method) => promisify((done) => db[method](done, "point"))();
  await call(db, "beginTransaction");
  await run(db, "INSERT orders VALUES (3, 'kept')");
  await atPoint("saveTransaction");
  await run(db, "INSERT orders VALUES (4, 'undone')");
  await atPoint("rollbackTransaction");
  await call(db, "commitTransaction");
  assert.equal(await withConnection({}, items), "pen,ink,kept");
});

await check("the client hears of a transaction that an error ends", async (db) => {
  await run(db, "SET XACT_ABORT ON; BEGIN TRAN");
  assert.equal(db.inTransaction, true);
  await ask(db, "INSERT orders VALUES (1, 'again')");
  assert.equal(db.inTransaction, false);
});

await check("a cancel stops a loop, and keeps the transaction", async (db) => {
  await run(db, "BEGIN TRAN; INSERT orders VALUES (3, 'cap')");
  setTimeout(() => db.cancel(), 200);
  const reply = await ask(db, "DECLARE @n int; WHILE 1 = 1 BEGIN SET NOCOUNT ON; SET @n = 1 END");
  assert.equal(reply.error?.code, "ECANCEL");
  await run(db, "COMMIT");
  assert.equal(await items(db), "pen,ink,cap");
});

// Bulk loads

await check("a bulk load gives its count", async (db) => {
  const columns = [
    ["id", TYPES.Int, { nullable: false }],
    ["item", TYPES.NVarChar, { length: 20, nullable: false }],
  ];
  const rows = Array.from({ length: 20000 }, (_, n) => [n + 3, `item ${n}`]);
  assert.equal(await bulkLoad(db, "orders", columns, rows), 20000);
  assert.deepEqual((await run(db, "SELECT COUNT(*) FROM orders")).rows, [[20002]]);
});

await check("a bulk load uses defaults unless it keeps NULLs", async (db) => {
  const columns = [["note", TYPES.VarChar, { length: 20, nullable: true }]];
  await bulkLoad(db, "tickets", columns, [[null]]);
  await bulkLoad(db, "tickets", columns, [[null]], { keepNulls: true });
  const reply = await run(db, "SELECT id, note FROM tickets ORDER BY id");
  assert.deepEqual(reply.rows, [[10, "none"], [11, null]]);
});

await check("a bulk load may be larger than any other request", async (db) => {
  await run(db, "CREATE TABLE #large (body varbinary(max))");
  const columns = [["body", TYPES.VarBinary, { length: Infinity, nullable: true }]];
  assert.equal(await bulkLoad(db, "#large", columns, Array(70).fill([Buffer.alloc(2 ** 20)])), 70);
});

// Types

function parse(family, text) {
  if (family === "bit") return text === "1";
  if (family === "bigint") return text;
  if (/int|decimal|numeric|money|real|float/.test(family)) return Number(text);
  if (/binary|image/.test(family)) return Buffer.from(text, "hex");
  if (family === "time") return new Date(`1970-01-01T${text}Z`);
  if (family === "date" || family === "datetimeoffset") return new Date(text);
  if (family.includes("datetime")) return new Date(`${text}Z`);
  return text;
}

function sizeOf(family, [first, second]) {
  if (first === undefined) return {};
  if (second !== undefined) return { precision: Number(first), scale: Number(second) };
  if (family.includes("time")) return { scale: Number(first) };
  return { length: first === "max" ? Infinity : Number(first) };
}

function assertSame(family, found, expected) {
  // tedious reaches a decimal by arithmetic on doubles, which may be out in the last digit.
  if (expected && /decimal|numeric|money/.test(family)) {
    assert.ok(Math.abs(found / expected - 1) < 1e-15, `${found} is not ${expected}`);
  } else {
    assert.deepEqual(found, expected);
  }
}

for (const [number, line] of readFileSync(samplesFile, "utf8").split("\n").entries()) {
  const [kind, ...samples] = line.split("\t");
  const [family, ...sizes] = kind.match(/\w+/g);
  const type = Object.values(TYPES).find(({ name }) => name.toLowerCase() === family);
  const size = sizeOf(family, sizes);
  const values = [...samples.map((text) => parse(family, text)), null];

  await check(`reads ${kind}`, async (db) => {
    const { rows } = await run(db, `SELECT v FROM filled_${number} ORDER BY id`);
    assert.equal(rows.length, values.length);
    rows.forEach(([found], row) => assertSame(family, found, values[row]));
  });

  await check(`binds ${kind}`, async (db) => {
    for (const [row, value] of values.entries()) {
      await run(db, `INSERT bound_${number} VALUES (${row}, @v)`, (request) => {
        request.addParameter("v", type, value, size);
        db.execSql(request);
      });
    }
  });

  await check(`loads ${kind}`, (db) => {
    const columns = [
      ["id", TYPES.Int, { nullable: false }],
      ["v", type, { ...size, nullable: true }],
    ];
    return bulkLoad(db, `loaded_${number}`, columns, [...values.entries()]);
  });
}
