// Puts together the views of one course. An admin can also look at all sandboxes at once, which is the course "".

/** @import { Visitor } from "../frame.js" */
/** @import { Client } from "../api/client.js" */
import { frame } from "../frame.js";
import { amend, go, here } from "../place.js";
import { h } from "../ui/dom.js";
import { options } from "../ui/form.js";
import { datasetsView } from "./datasets.js";
import { learnersView } from "./learners.js";
import { progressView } from "./progress.js";
import { refusalsView } from "./refusals.js";
import { tokensView } from "./tokens.js";

/**
 * @typedef {object} Class
 * @property {Client} api
 * @property {string} course
 * @property {Api<"Identity">} identity
 * @property {boolean} manages Whether the visitor may change things, which an assistant may not.
 */

/** @param {Api<"Course">[]} courses */
const busiest = (courses) => courses.toSorted((a, b) => b.learners - a.learners)[0]?.name;

/**
 * @param {Visitor} visitor
 * @param {AbortSignal} left
 */
export async function openClass(visitor, left) {
  const { api, identity } = visitor;
  const { courses } = await api.call("GET /v1/courses", {});
  left.throwIfAborted();
  const course = identity.course ?? here().course ?? busiest(courses) ?? "";
  amend({ course });

  const names = new Set([...courses.map(({ name }) => name), course, ""]);
  const choices = options(
    Array.from(names, (name) => [name, name || "All sandboxes"]),
    course,
  );
  const chooser = h("select", { ariaLabel: "Course", onchange: () => go({ course: chooser.value, view: here().view }) }, choices);
  /** @type {Class} */
  const group = { api, course, identity, manages: identity.role !== "assistant" };
  return frame(visitor, {
    title: identity.course ?? "Class",
    beside: !identity.course && chooser,
    home: { course },
    views: [
      course !== "" && ["progress", "Progress", () => progressView(group)],
      ["learners", "Learners", () => learnersView(group)],
      ["refusals", "Refusals", () => refusalsView(group)],
      ["datasets", "Datasets", () => datasetsView(group)],
      group.manages && ["tokens", "Staff", () => tokensView(group)],
    ],
  });
}
