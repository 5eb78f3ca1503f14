/** @import { Workbench } from "./workbench.js" */
import { submissionList } from "../results/submissions.js";
import { verdict } from "../results/verdict.js";
import { bar, button, fill, h } from "../ui/dom.js";

/** A verdict is late when the gate is busy, as at a deadline, so each look waits longer than the last. */
const pauses = { first: 2000, longest: 60_000 };

/**
 * Shows a submission's verdict, and waits for one that is still to come.
 * @param {Workbench} bench
 * @param {Api<"Submission">} submission
 * @param {() => unknown} [settled]
 */
export function liveVerdict({ api, id, left }, submission, settled) {
  const dom = h("div", { role: "status" }, verdict(submission));
  const query = { assignment: submission.assignment, exercise: submission.exercise, limit: 200 };
  /** @param {number} pause */
  const wait = (pause) => void setTimeout(poll, pause, Math.min(pauses.longest, pause * 1.5));
  /** @param {number} pause */
  async function poll(pause) {
    if (left.aborted || !(settled || dom.isConnected)) return;
    // The answer is stored, so a look that fails is simply repeated.
    const page = await api.call("GET /v1/sandboxes/{id}/submissions", { id, query }).catch(() => undefined);
    const now = page?.submissions.find((each) => each.id === submission.id);
    if (!page || now?.status === "pending") return wait(pause);
    if (now) fill(dom, verdict(now));
    settled?.();
  }
  if (submission.status === "pending") wait(pauses.first);
  return dom;
}

/** @param {Workbench} bench */
export const submissionsView = (bench) =>
  submissionList(
    (cursor) => bench.api.call("GET /v1/sandboxes/{id}/submissions", { id: bench.id, query: { cursor } }),
    (submission) => {
      const { assignment, exercise, answer } = submission;
      const open = () => bench.openTab({ title: exercise, text: answer, exercise: { assignment, id: exercise } });
      return [liveVerdict(bench, submission), bar(button("Open in a new tab", open))];
    },
  );
