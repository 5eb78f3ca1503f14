/** @import { Class } from "./class.js" */
import { engineOf } from "../engines.js";
import { ask } from "../ui/dialog.js";
import { badge, bar, button, clipped, h, quiet } from "../ui/dom.js";
import { checkbox, field, nameInput } from "../ui/form.js";
import { counted, number, shorten } from "../ui/format.js";
import { Loader } from "../ui/loader.js";
import { records } from "../ui/table.js";
import { engineChooser, noteList, sending, showProgress } from "./upload.js";

/** @param {Api<"Dataset">} dataset */
const contents = ({ counts }) => shorten(counts.map(({ name, rows }) => `${name} (${number(rows)})`).join(", "), 160);

/** @param {Api<"Dataset">} dataset */
function outcome(dataset) {
  const rows = dataset.counts.reduce((sum, count) => sum + count.rows, 0);
  return [
    h("p", { className: "note good", role: "status" }, `Loaded ${dataset.name}, with ${counted(rows, "row")}.`),
    quiet(contents(dataset)),
    noteList(dataset.notes),
  ];
}

/**
 * @param {Class} group
 * @param {Api<"Dataset">[]} datasets
 */
function upload({ api, course }, datasets) {
  const file = h("input", { type: "file", required: true });
  const name = nameInput({ required: true });
  const engine = engineChooser(datasets);
  const encoding = nameInput({ placeholder: "utf-8" });
  const hidden = h("input");
  const replaces = h(
    "p",
    { className: "note warn", role: "status", hidden: true },
    "This replaces the dataset of that name. Sandboxes get it at their next reset.",
  );
  function warn() {
    replaces.hidden = !datasets.some((each) => each.name === name.value.trim() && each.engine === engine.value);
  }
  name.oninput = engine.onchange = warn;
  file.onchange = () => {
    name.value ||= (file.files?.[0]?.name.split(".")[0] ?? "").toLowerCase().replace(/[^a-z0-9]+/g, "_");
    warn();
  };
  return ask({
    title: "Upload a dataset",
    content: [
      field("File", file, "A SQL dump, a CSV, JSON, Excel or SQLite file, or a zip of several."),
      h("div", "side-by-side", field("Name", name), field("Engine", engine)),
      field("Encoding", encoding, "For an older file, try windows-1252."),
      checkbox("Keep it from learners, for grading", hidden),
      replaces,
    ],
    verb: "Upload",
    stoppable: true,
    async submit(feedback, signal) {
      const sent = await sending(file, feedback, signal);
      const query = { course, filename: sent.file.name, hidden: hidden.checked, encoding: encoding.value.trim(), progress: true };
      /** @param {Api<"LoadEvent">} line */
      function read({ file, done = 0, total = 0, dataset }) {
        if (file) showProgress(feedback, `Loading ${file}…`, done, total);
        return dataset;
      }
      return outcome(
        await api.upload("PUT /v1/datasets/{engine}/{name}", { engine: engine.value, name: name.value.trim(), query }, { ...sent, read }),
      );
    },
  });
}

/** @param {Class} group */
export function datasetsView(group) {
  const { api, course, manages, identity } = group;

  /** @param {Api<"Dataset">} dataset */
  function removeButton({ engine, name, course: owner }) {
    if (!manages || (!owner && identity.course)) return undefined;
    const submit = () => api.call("DELETE /v1/datasets/{engine}/{name}", { engine, name, query: { course: owner } });
    const question = {
      title: `Remove ${name}?`,
      content: h("p", {}, "That works only if no sandbox or assignment uses it."),
      verb: "Remove",
      danger: true,
      submit,
    };
    return button("Remove", () => ask(question).then(() => list.reload()), {
      className: "small danger",
      ariaLabel: `Remove ${name} for ${engine}`,
    });
  }

  /** @type {Loader} */
  const list = new Loader(async () => {
    const { datasets } = await api.call("GET /v1/datasets", { query: { course } });
    const add = manages && button("Upload a dataset", () => upload(group, datasets).then(() => list.reload()), { className: "primary" });
    const table = records("Datasets", datasets, [
      ["Dataset", ({ name, hidden }) => bar(h("strong", {}, clipped(name)), hidden && badge("Hidden", "warn"))],
      ["Engine", ({ engine }) => engineOf(engine).title],
      ["Course", ({ course }) => (course ? clipped(course) : h("span", "quiet", "all courses"))],
      ["Contents", contents, "main"],
      manages && ["Actions", removeButton, "actions"],
    ]);
    return [bar(quiet("A new sandbox starts as a copy of a dataset."), h("div", "bar end", add)), table];
  });
  return list.dom;
}
