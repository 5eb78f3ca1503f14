/** @import { Workbench } from "./workbench.js" */
import { badge, bar, button, empty, h } from "../ui/dom.js";
import { counted, deadline, number } from "../ui/format.js";
import { Loader } from "../ui/loader.js";

/** @param {Api<"LearnerAssignment">} assignment */
export const dueBadge = ({ due, closed }) =>
  due && (closed ? badge(`Closed ${deadline(due)}`, "bad") : badge(`Due ${deadline(due)}`, "info"));

/**
 * @param {Api<"LearnerAssignment">} assignment
 * @param {Api<"LearnerExercise">} exercise
 */
export function exerciseFacts({ attempts }, { points, best_score, attempts_left }) {
  const won = `${number((best_score ?? 0) * points)} of ${counted(points, "point")}`;
  // Without a limit of the assignment's own, the count matters only near the end.
  const limited = Boolean(attempts) || attempts_left < 10;
  return [
    limited && h("span", "quiet", `${counted(attempts_left, "attempt")} left`),
    best_score === undefined ? badge(counted(points, "point")) : badge(won, best_score === 1 ? "good" : "warn"),
  ];
}

/**
 * Goes to the tab of an exercise.
 * @param {Workbench} bench
 * @param {string} assignment
 * @param {string} id
 */
const work = (bench, assignment, id) =>
  bench.openTab({ title: id, exercise: { assignment, id } }, ({ exercise }) => exercise?.assignment === assignment && exercise.id === id);

/**
 * @param {Workbench} bench
 * @param {Api<"LearnerAssignment">} assignment
 */
function assignmentCard(bench, assignment) {
  const lines = assignment.exercises.map((exercise) => {
    const open = button("Open", () => work(bench, assignment.name, exercise.id), {
      ariaLabel: `Open ${exercise.id} of ${assignment.title}`,
    });
    const head = bar(h("h3", {}, exercise.id), h("div", "bar end", exerciseFacts(assignment, exercise), open));
    return h("li", "stack tight", head, bench.libraries.renderMarkdown(exercise.prompt));
  });
  return h("section", "stack", bar(h("h2", {}, assignment.title), dueBadge(assignment)), h("ul", "card lines", lines));
}

/** @param {Workbench} bench */
export const assignmentsView = (bench) =>
  new Loader(async () => {
    const { assignments } = await bench.api.call("GET /v1/sandboxes/{id}/assignments", { id: bench.id });
    if (assignments.length === 0) return empty("No assignment has opened yet.");
    const urgency = (/** @type {Api<"LearnerAssignment">} */ { due }) => (due ? Date.parse(due) : Number.MAX_SAFE_INTEGER);
    const sorted = assignments.toSorted((a, b) => Number(a.closed) - Number(b.closed) || urgency(a) - urgency(b));
    return h(
      "div",
      "stack roomy",
      sorted.map((assignment) => assignmentCard(bench, assignment)),
    );
  }).dom;
