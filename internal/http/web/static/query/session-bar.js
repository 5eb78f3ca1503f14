/** @import { Session } from "./session.js" */
/** @import { Endings } from "../engines.js" */
import { button, h } from "../ui/dom.js";

/**
 * Says what a tab must know of its session, if anything.
 * @param {Session} session
 * @param {{ holder?: string, endings?: Endings, doomed?: boolean, run: (text: string) => unknown }} tab holder is the tab that holds the lock that it waits for.
 * doomed says that its transaction can no longer be committed.
 */
export function sessionBar({ ended, lostTransaction, inTransaction, blockedBy }, { holder, endings, doomed, run }) {
  if (blockedBy)
    return h("p", "note warn", `Waiting for a lock that ${holder ? `the tab ${holder}` : "another of this sandbox's connections"} holds.`);
  if (ended) {
    const lost = lostTransaction ? "What it had not committed was rolled back." : "Its variables and temporary tables are gone.";
    return h("p", "note warn", h("strong", {}, "This tab's session has ended. "), `${lost} The next run starts a new one.`);
  }
  if (!inTransaction) return undefined;
  const [tone, state, advice] = doomed
    ? ["warn", "The transaction has failed. ", "Nothing more runs in it until you roll back, wholly or to a savepoint."]
    : ["info", "A transaction is open. ", "Its changes count only once you commit."];
  const buttons = endings && [!doomed && button("Commit", () => run(endings.commit)), button("Roll back", () => run(endings.rollback))];
  return h("div", `note ${tone} bar`, h("p", {}, h("strong", {}, state), advice), h("div", "bar end", buttons));
}
