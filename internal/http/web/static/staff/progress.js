// The grid of learners by exercises.

/** @import { Class } from "./class.js" */
import { amend, here } from "../place.js";
import { submissionList } from "../results/submissions.js";
import { verdict } from "../results/verdict.js";
import { show } from "../ui/dialog.js";
import { badge, bar, button, clipped, empty, h, quiet, scroller } from "../ui/dom.js";
import { Feedback } from "../ui/feedback.js";
import { options } from "../ui/form.js";
import { counted, day, deadline, number } from "../ui/format.js";
import { Loader } from "../ui/loader.js";
import { download } from "../ui/transfer.js";
import { extend } from "./extension.js";
import { showMistakes } from "./mistakes.js";
import { learnerName, PagedList, viewLink } from "./paging.js";

const statuses = /** @type {const} */ ({
  not_started: { label: "Not started", sign: "–", tone: "plain" },
  stuck: { label: "Stuck", sign: "!", tone: "bad" },
  working: { label: "Working", sign: "", tone: "warn" },
  done: { label: "Done", sign: "✓", tone: "good" },
});

const statusNames = /** @type {(keyof typeof statuses)[]} */ (Object.keys(statuses));

class Grid {
  #group;
  #assignment;
  #key;
  /** @type {PagedList} */
  list;

  /**
   * @param {Class} group
   * @param {Api<"PublishedAssignment">} assignment
   */
  constructor(group, assignment) {
    this.#group = group;
    this.#assignment = assignment;
    this.#key = { course: group.course, assignment: assignment.name };
    this.list = new PagedList(async (query, place) => {
      const status = statusNames.find((name) => name === place.status);
      const progress = await group.api.call("GET /v1/courses/{course}/assignments/{assignment}/progress", {
        ...this.#key,
        query: { ...query, status },
      });
      return { total: progress.total, content: this.#draw(progress, status) };
    });
  }

  /**
   * @param {Api<"ClassProgress">} progress
   * @param {string} [chosen]
   */
  #draw({ counts, exercises, learners, pending, failed }, chosen) {
    const filters = [undefined, ...statusNames].map((status) => {
      const label = status ? statuses[status].label : "All learners";
      const content = [h("strong", {}, number(counts[status ?? "all"])), h("span", {}, label)];
      return button(content, () => this.list.change({ status }), {
        className: `card total ${status ?? ""}`,
        ariaPressed: String(status === chosen),
      });
    });
    const headings = [
      ["Learner", "Status"].map((text) => h("th", { scope: "col" }, text)),
      exercises.map((exercise) => this.#heading(exercise, counts.all)),
      h("th", { scope: "col", className: "number" }, "Points"),
      h("th", { scope: "col", className: "actions" }, h("span", {}, "Actions")),
    ];
    const table = h(
      "table",
      "grid",
      h("thead", {}, h("tr", {}, headings)),
      h(
        "tbody",
        {},
        learners.map((learner) => this.#row(learner, exercises)),
      ),
    );
    return [
      h("div", { className: "totals", role: "group", ariaLabel: "Show only" }, filters),
      pending > 0 && h("p", "note", `Still to be graded: ${counted(pending, "submission")}.`),
      failed > 0 &&
        h("p", "note warn", `${counted(failed, "submission")} could not be graded. Mend the assignment, and add it again with --regrade.`),
      learners.length > 0
        ? scroller("Progress", table)
        : empty(counts.all > 0 ? "No learner matches." : "Nobody is enrolled yet. Enrol a roster under Learners."),
      quiet(
        "A learner is stuck after three wrong answers to one exercise, or the last attempt. Choose an exercise for its commonest mistakes, or a cell for its answers.",
      ),
    ];
  }

  /**
   * @param {Api<"ExerciseProgress">} exercise
   * @param {number} all
   */
  #heading({ id, solved }, all) {
    const open = button(clipped(id), () => showMistakes(this.#group, this.#assignment, id), {
      className: "link",
      ariaLabel: `Mistakes in ${id}`,
    });
    return h("th", { scope: "col", className: "exercise" }, open, h("small", {}, `${number(solved)} of ${number(all)} done`));
  }

  /**
   * @param {Api<"LearnerProgress">} learner
   * @param {Api<"ExerciseProgress">[]} exercises
   */
  #row(learner, exercises) {
    const { label, tone } = statuses[learner.status];
    const extension = async () => (await extend(this.#group, this.#assignment, learner)) && this.list.loader.reload();
    const mayExtend = this.#group.manages && Boolean(this.#assignment.due);
    const links = [
      viewLink(learner, "History"),
      viewLink(learner, "Submissions"),
      mayExtend && button("Extend", extension, { className: "link", ariaLabel: `Extend for ${learner.learner}` }),
    ];
    return h(
      "tr",
      {},
      h("th", { scope: "row" }, learnerName(learner)),
      h("td", {}, badge(label, tone), learner.due && h("small", "quiet", `Due ${day(learner.due)}`)),
      learner.cells.map((cell, i) => h("td", "exercise", this.#cell(learner, exercises[i]?.id ?? "", cell))),
      h("td", "number", number(learner.total)),
      h("td", "actions", bar(links)),
    );
  }

  /**
   * @param {Api<"LearnerProgress">} who
   * @param {string} exercise
   * @param {Api<"ProgressCell">} cell
   */
  #cell({ learner, name }, exercise, { status, attempts }) {
    const { label, sign, tone } = statuses[status];
    if (status === "not_started") return h("span", { className: "quiet", role: "img", ariaLabel: label }, sign);
    const { api, course } = this.#group;
    const load = (/** @type {string | undefined} */ cursor) =>
      api.call("GET /v1/courses/{course}/submissions", { course, query: { assignment: this.#key.assignment, exercise, learner, cursor } });
    const tries = counted(attempts, "try", "tries");
    const open = () => show(`${name || learner}: ${exercise}`, submissionList(load, verdict));
    return button(`${sign} ${tries}`, open, { className: `badge ${tone}`, ariaLabel: `${tries} by ${learner} at ${exercise}: ${label}` });
  }

  gradesButton(/** @type {Feedback} */ feedback) {
    const get = () => this.#group.api.file("GET /v1/courses/{course}/assignments/{assignment}/grades.csv", this.#key);
    return feedback.button("Download grades", "Making the file…", async () => download(await get()));
  }
}

/**
 * The assignment that is due next is the one that a class is working on.
 * @param {Api<"PublishedAssignment">[]} assignments
 */
function current(assignments) {
  const coming = assignments.filter(({ due }) => due && Date.parse(due) > Date.now());
  return coming.sort((a, b) => Date.parse(a.due ?? "") - Date.parse(b.due ?? ""))[0] ?? assignments[0];
}

/** @param {Class} group */
export function progressView(group) {
  const view = new Loader(async () => {
    const { assignments } = await group.api.call("GET /v1/courses/{course}/assignments", { course: group.course });
    const assignment = assignments.find(({ name }) => name === here().assignment) ?? current(assignments);
    if (!assignment)
      return empty("This course has no assignment yet. Publish a folder with ", h("code", {}, "sqlgate assignment add"), ".");
    const chooser = h(
      "select",
      { ariaLabel: "Assignment" },
      options(
        assignments.map(({ name, title }) => [name, title]),
        assignment.name,
      ),
    );
    chooser.onchange = () => {
      amend({ assignment: chooser.value, offset: undefined });
      void view.reload();
    };
    const grid = new Grid(group, assignment);
    const feedback = new Feedback();
    const tools = h("div", "bar end", feedback.dom, grid.list.searchBox(), grid.list.refreshButton(), grid.gradesButton(feedback));
    return [bar(chooser, assignment.due && badge(`Due ${deadline(assignment.due)}`, "info"), tools), grid.list.loader.dom];
  });
  return view.dom;
}
