// An inbox with paging and unread counters: node inbox.mjs [TARGET]
//
// Each user is one wide row. A message is a column whose name sorts newest first, so a page is a
// slice of that row. Since a row changes atomically, the unread counter always agrees with the
// unread marks, however many processes deliver and read at once.

import { randomBytes } from "node:crypto";
import { connect, type Connection, type Table } from "widerow";

interface Message {
  from: string;
  subject: string;
  sent: number;
}

interface Page {
  messages: (Message & { id: string; unread: boolean })[];
  /** Give this to `page` for the next one; undefined after the last. */
  next: string | undefined;
}

const LATEST = 2 ** 48 - 1;

class Inbox {
  private constructor(private readonly table: Table) {}

  static async open(db: Connection): Promise<Inbox> {
    const one = { maxVersions: 1 };
    const families = { message: one, unread: one, total: one };
    return new Inbox(await db.createTable("inbox", families, { existOk: true }));
  }

  async deliver(user: string, message: Message): Promise<void> {
    const age = (LATEST - message.sent).toString(16).padStart(12, "0");
    const id = age + randomBytes(6).toString("hex");
    await this.table.mutateRow(user, {
      put: { [`message:${id}`]: JSON.stringify(message), [`unread:${id}`]: "1" },
      increment: { "total:unread": 1 },
    });
  }

  async page(user: string, size: number, after?: string): Promise<Page> {
    const row = await this.table.get(user, {
      columns: ["message"],
      columnAfter: after && `message:${after}`,
      columnLimit: size + 1,
    });
    const found = (row?.entries() ?? []).map(([column, json]) => ({
      ...(JSON.parse(json.toString()) as Message),
      id: column.slice("message:".length),
    }));
    const shown = found.slice(0, size);
    if (shown.length === 0) return { messages: [], next: undefined };

    const marks = await this.table.get(user, { columns: shown.map(({ id }) => `unread:${id}`) });
    return {
      messages: shown.map((m) => ({ ...m, unread: marks?.has(`unread:${m.id}`) ?? false })),
      next: found.length > size ? shown.at(-1)?.id : undefined,
    };
  }

  /** Returns false if the message was read already, and then the counter stays as it is. */
  async markRead(user: string, id: string): Promise<boolean> {
    const { applied } = await this.table.mutateRow(user, {
      check: { column: `unread:${id}`, op: "!=", value: null },
      delete: [`unread:${id}`],
      increment: { "total:unread": -1 },
    });
    return applied;
  }

  unreadCount(user: string): Promise<bigint> {
    return this.table.counter(user, "total:unread");
  }

  async *unreadCounts(): AsyncGenerator<[user: string, unread: bigint]> {
    for await (const row of this.table.scan({ columns: ["total:unread"] })) {
      yield [row.keyText, row.counter("total:unread") ?? 0n];
    }
  }
}

const db = await connect(process.argv[2] ?? "memory:");
const inbox = await Inbox.open(db);

// Deliveries in flight together share one sync of the log.
const now = Date.now();
await Promise.all([
  ...[1, 2, 3, 4, 5].map((n) =>
    inbox.deliver("ada", { from: "builds", subject: `Build ${n} passed`, sent: now + n }),
  ),
  inbox.deliver("bob", { from: "ada", subject: "Lunch?", sent: now }),
]);

// Two devices open the newest message at once. It counts as read once.
for (const { id } of (await inbox.page("ada", 1)).messages) {
  await Promise.all([inbox.markRead("ada", id), inbox.markRead("ada", id)]);
}

console.log(`ada has ${await inbox.unreadCount("ada")} unread`);
let after: string | undefined;
do {
  const { messages, next } = await inbox.page("ada", 2, after);
  console.log(messages.map((m) => (m.unread ? "* " : "") + m.subject).join(" | "));
  after = next;
} while (after !== undefined);

for await (const [user, unread] of inbox.unreadCounts()) console.log(`${user}: ${unread}`);
await db.close();
