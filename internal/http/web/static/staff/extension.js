/** @import { Class } from "./class.js" */
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { field } from "../ui/form.js";
import { deadline } from "../ui/format.js";

const week = 7 * 24 * 3600_000;

/**
 * Writes a time as a datetime-local field takes it.
 * @param {number} time
 */
const local = (time) => new Date(time - new Date(time).getTimezoneOffset() * 60_000).toISOString().slice(0, 16);

/**
 * Asks for one learner's own due time.
 * @param {Class} group
 * @param {Api<"PublishedAssignment">} assignment
 * @param {Api<"LearnerProgress">} who
 */
export function extend({ api, course }, { name: assignment, title, due = "" }, { learner, name, due: own }) {
  const key = { course, assignment, learner };
  const time = h("input", { type: "datetime-local", required: !own, value: local(own ? Date.parse(own) : Date.parse(due) + week) });
  const hint = `In your own time zone. ${own ? "Empty the field to take the extension back." : ""}`;
  return ask({
    title: `More time for ${name || learner}`,
    content: [h("p", {}, `${title} is due for the class at ${deadline(due)}.`), field("Their due time", time, hint)],
    verb: "Save",
    async submit() {
      if (!time.value) return api.call("DELETE /v1/courses/{course}/assignments/{assignment}/extensions/{learner}", key);
      await api.call("PUT /v1/courses/{course}/assignments/{assignment}/extensions/{learner}", {
        ...key,
        body: { due: new Date(time.value).toISOString() },
      });
      return undefined;
    },
  });
}
