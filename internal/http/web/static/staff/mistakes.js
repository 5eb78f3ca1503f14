/** @import { Class } from "./class.js" */
import { loadLibraries } from "../libraries.js";
import { show } from "../ui/dialog.js";
import { badge, bar, h, quiet } from "../ui/dom.js";
import { counted } from "../ui/format.js";
import { Loader } from "../ui/loader.js";

/**
 * @param {string} title
 * @param {Api<"Mistake">[]} mistakes
 */
function list(title, mistakes) {
  const lines = mistakes.map(({ answer, message, learners, submissions }) =>
    h(
      "li",
      "stack tight",
      bar(badge(counted(learners, "learner"), "warn"), h("span", "quiet", counted(submissions, "time"))),
      h("code", "block", answer),
      h("p", {}, message),
    ),
  );
  return h("section", "stack tight", h("h3", {}, title), lines.length > 0 ? h("ol", "card lines", lines) : quiet("None so far."));
}

/**
 * The solution starts folded, since a class may be looking at the screen.
 * @param {Class} group
 * @param {Api<"PublishedAssignment">} assignment
 * @param {string} exercise
 */
export function showMistakes({ api, course }, { name, exercises }, exercise) {
  const { prompt = "", solution } = exercises.find(({ id }) => id === exercise) ?? {};
  const content = new Loader(async () => {
    const [{ answers, errors, truncated }, { renderMarkdown }] = await Promise.all([
      api.call("GET /v1/courses/{course}/assignments/{assignment}/exercises/{exercise}/mistakes", { course, assignment: name, exercise }),
      loadLibraries(),
    ]);
    return [
      renderMarkdown(prompt),
      h("details", {}, h("summary", "bar", "Solution"), h("code", "block", solution)),
      list("Commonest wrong answers", answers),
      list("Commonest errors", errors),
      truncated && quiet("The oldest submissions were not counted."),
    ];
  });
  return show(`Mistakes in ${exercise}`, content.dom);
}
