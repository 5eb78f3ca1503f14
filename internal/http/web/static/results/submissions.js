/** @import { Content } from "../ui/dom.js" */
import { badge, bar, empty, h } from "../ui/dom.js";
import { Feedback } from "../ui/feedback.js";
import { moment } from "../ui/format.js";
import { Loader } from "../ui/loader.js";
import { outcome } from "./verdict.js";

/**
 * Lists submissions a page at a time. The newest starts open.
 * @param {(cursor?: string) => Promise<Api<"SubmissionPage">>} load
 * @param {(submission: Api<"Submission">) => Content} details What follows its answer.
 */
export function submissionList(load, details) {
  /**
   * @param {Api<"Submission">} submission
   * @param {boolean} open
   */
  function line(submission, open) {
    const { assignment, exercise, submitted_at, answer } = submission;
    const head = h(
      "summary",
      "bar",
      h("strong", {}, exercise),
      h("span", "quiet", assignment),
      h("span", "bar end", h("span", "quiet", moment(submitted_at)), badge(...outcome(submission))),
    );
    const item = h("details", { open }, head);
    item.ontoggle = () => item.childElementCount === 1 && item.append(h("div", "stack", h("code", "block", answer), details(submission)));
    return h("li", {}, item);
  }

  return new Loader(async () => {
    let page = await load();
    if (page.submissions.length === 0) return empty("Nothing has been submitted yet.");
    const list = h(
      "ul",
      "card lines",
      page.submissions.map((submission, i) => line(submission, i === 0)),
    );
    const feedback = new Feedback();
    const older = feedback.button("Show older ones", "Loading…", async () => {
      page = await load(page.next_cursor);
      const added = page.submissions.map((submission) => line(submission, false));
      list.append(...added);
      added[0]?.querySelector("summary")?.focus();
      older.hidden = !page.next_cursor;
      return "";
    });
    return [list, page.next_cursor && bar(older, feedback.dom)];
  }).dom;
}
