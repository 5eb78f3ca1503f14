/** @import { Session } from "./session.js" */
/** @import { Endings } from "../engines.js" */
import { button, h } from "../ui/dom.js";

/**
 * Says what a tab must know of its session, if anything.
 * @param {Session} session
 * @param {{ holder?: string, endings?: Endings, run: (text: string) => unknown }} tab holder is the tab that holds the lock that it waits for.
 */
export function sessionBar({ ended, lostTransaction, inTransaction, blockedBy }, { holder, endings, run }) {
  if (blockedBy)
    return h("p", "note warn", `Waiting for a lock that ${holder ? `the tab ${holder}` : "another of this sandbox's connections"} holds.`);
  if (ended) {
    const lost = lostTransaction ? "Its open transaction was rolled back." : "Its variables and temporary tables are gone.";
    return h("p", "note warn", h("strong", {}, "This tab's session has ended. "), `${lost} The next run starts a new one.`);
  }
  if (!inTransaction) return undefined;
  const buttons = endings && [button("Commit", () => run(endings.commit)), button("Roll back", () => run(endings.rollback))];
  const text = h("p", {}, h("strong", {}, "A transaction is open. "), "Its changes count only once you commit.");
  return h("div", "note info bar", text, h("div", "bar end", buttons));
}
