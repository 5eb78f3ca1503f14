/** @import { Class } from "./class.js" */
import { go } from "../place.js";
import { ask } from "../ui/dialog.js";
import { bar, fill, h, quiet } from "../ui/dom.js";
import { Feedback } from "../ui/feedback.js";
import { field, nameInput, options } from "../ui/form.js";
import { counted, number } from "../ui/format.js";
import { Loader } from "../ui/loader.js";
import { download } from "../ui/transfer.js";
import { engineChooser, noteList, sending, showProgress } from "./upload.js";

/** @param {Api<"Enrolment">} enrolment */
function outcome({ learners, created, notes, logins }) {
  const feedback = new Feedback();
  const file = new File(["\ufeff", logins], "logins.csv");
  return [
    h(
      "p",
      { className: "note good", role: "status" },
      `Enrolled: ${counted(learners, "learner")}, with ${counted(created, "new sandbox", "new sandboxes")}.`,
    ),
    noteList(notes),
    quiet("The logins have each learner's link and password. To get them again, enrol the same roster with the same choices."),
    bar(
      feedback.button("Download the logins", "", async () => download(file), { className: "primary" }),
      feedback.dom,
    ),
  ];
}

/** @param {Class} group */
export async function enrol({ api, course, identity }) {
  const roster = h("input", { type: "file", required: true });
  const courseName = nameInput({ value: course });
  const profile = nameInput({ placeholder: "default" });
  const dataset = h("select");
  let engine = h("select");
  const choices = new Loader(async () => {
    const { datasets } = await api.call("GET /v1/datasets", { query: { course } });
    engine = engineChooser(datasets);
    const offer = () => {
      const names = new Set(datasets.filter((each) => each.engine === engine.value && !each.hidden).map(({ name }) => name));
      fill(dataset, options([...names, ""].map((name) => [name, name || "An empty database"])));
    };
    engine.onchange = offer;
    offer();
    return h("div", "side-by-side", field("Engine", engine), field("Dataset", dataset));
  });
  const done = await ask({
    title: "Enrol a roster",
    content: [
      field("Roster", roster, "A CSV or Excel file with a column such as learner, username or email."),
      !identity.course && field("Course", courseName, "A new name starts a new course."),
      choices.dom,
      field(
        "Profile",
        profile,
        "It says what learners may run. “extended” adds routines and triggers, and “app” adds what frameworks need.",
      ),
    ],
    verb: "Enrol",
    stoppable: true,
    async submit(feedback, signal) {
      if (!engine.value) throw new Error("The engines and datasets have not been loaded yet.");
      const query = { course: courseName.value.trim(), engine: engine.value, dataset: dataset.value, profile: profile.value.trim() };
      /** @param {Api<"EnrolmentLine">} line */
      function read({ done, total, enrolment }) {
        showProgress(feedback, `Made ${number(done)} of ${number(total)} sandboxes…`, done, total);
        return enrolment;
      }
      return outcome(await api.upload("POST /v1/rosters", { query }, { ...(await sending(roster, feedback, signal)), read }));
    },
  });
  const chosen = courseName.value.trim();
  if (done && chosen !== course) go({ course: chosen, view: "learners" });
}
