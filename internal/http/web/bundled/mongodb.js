/** @import { CompletionSource } from "@codemirror/autocomplete" */
import { ifNotIn } from "@codemirror/autocomplete";
import { javascriptLanguage } from "@codemirror/lang-javascript";

const words = (/** @type {string} */ text) => text.split(/\s+/).map((label) => ({ label }));

const methods = words(`find findOne aggregate countDocuments distinct insertOne insertMany updateOne updateMany replaceOne deleteOne
  deleteMany findOneAndUpdate findOneAndDelete createIndex getIndexes drop`);
const chained = words("sort limit skip projection count explain toArray");
const operators =
  words(`$eq $ne $gt $gte $lt $lte $in $nin $and $or $not $exists $regex $elemMatch $size $all $expr $set $unset $inc $push $pull
  $addToSet $match $project $group $sort $limit $skip $unwind $lookup $count $addFields $sum $avg $min $max $first $last $cond`);

/** @param {Api<"Object">[]} collections */
export function mongodb(collections) {
  /** @type {CompletionSource} */
  function complete(context) {
    const word = context.matchBefore(/[\w$]*/) ?? { from: context.pos, text: "" };
    const before = context.state.sliceDoc(Math.max(0, word.from - 2000), word.from);
    const offer = (/** @type {{ label: string }[]} */ options) => ({ from: word.from, options, validFor: /^[\w$]+$/ });
    if (/\bdb\s*\.$/.test(before)) return offer(collections.map(({ name }) => ({ label: name })));
    if (/\bdb\s*\.(\w+|getCollection\([^)]*\))\s*\.$/.test(before)) return offer(methods);
    if (/\)\s*\.$/.test(before)) return offer(chained);
    if (!word.text && !context.explicit) return null;
    const named = Array.from(before.matchAll(/\bdb\s*\.(\w+)/g)).at(-1)?.[1];
    const fields = collections.find(({ name }) => name === named)?.columns ?? [];
    return offer(word.text.startsWith("$") ? operators : fields.map(({ name, type }) => ({ label: name, detail: type })));
  }
  return [
    javascriptLanguage,
    javascriptLanguage.data.of({ autocomplete: ifNotIn(["String", "LineComment", "BlockComment", "RegExp"], complete) }),
  ];
}
