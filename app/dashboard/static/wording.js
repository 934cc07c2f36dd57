// The service's messages in a form's own words: its labels and options stand in for the API's names.

// What only a program would do, and sentences that a label alone cannot mend.
const PHRASES = [
  [/,? and send it with `--data-binary`| With curl,.*| Send it as the body.*/, ""],
  [/declare (it|them|its value) `missing`(?: in the upload)?/, "count $1 as empty"],
  [/The "log" transform needs targets/, "A logarithmic scale needs values"],
  [/leave out `transform`/, "set `transform=none`"],
  [/"auto", the default, holds labels out, and needs/, "Choosing lambda takes"],
  [/"auto" holds labels out/, "Choosing lambda holds labels out"],
  [/an empty `weight=`(?: for equal weights)?/, "`weight_is=unweighted`"],
  [/`weight=<column>`/, "`weight`"],
  [/"node": null/, "`node=`"],
  [/build the graph from "x" and "y"/, "set `graph=plane`"],
  [/Use it as "graph": \{.*\}/, "Set `graph=polygons`"],
  [/\bPass (?=`)|Send the file with (?=`)/g, "Set "],
  [/\bpass (?=`)|send the file with (?=`)/g, "set "],
  [/\b([Tt]he) dataset\b/g, "$1 table"],
  [/\bInput should be\b/, "This must be"],
  [/List should have at least 1 item.*/, "Choose at least one."],
];
// The field that the API puts in front, such as `nodes[0].values.size: `.
const PATH = /^[a-z_]+(?:[.[][^:]*)?: /;
// `name`, `name=value`, "name": value, or a bare "value".
const TERM = /`(\w+)(?:=([^`]*))?`|"(\w+)": "?(\w+)"?|"(\w+)"/g;
// Lists whose options a message may name without their field.
const NAMED_BY_VALUE = ["loss", "id_match"];

/** `fields` are those of `forms.js`. Without any, only the API's punctuation goes. */
export function inPlainWords(message, fields = []) {
  const fieldOf = (name) =>
    fields.find(({ names }) => names.includes(name) || names.includes(`graph.${name}`));
  const optionOf = (field, value) => [...(field?.control.options ?? [])].find((each) => each.value === value);

  function term(text, name, value, key, setting, bare) {
    if (bare) {
      const option = NAMED_BY_VALUE.map((list) => optionOf(fieldOf(list), bare)).find(Boolean);
      return `“${option?.text ?? bare}”`;
    }
    const field = fieldOf(name ?? key);
    const label = field?.label ?? (name ?? key).replaceAll("_", " ");
    const chosen = optionOf(field, value ?? setting)?.text ?? value ?? setting;
    return chosen ? `“${label}: ${chosen}”` : `“${label}”`;
  }

  // The user's own cells come in single quotes, and stay as they are.
  const phrased = (text) => PHRASES.reduce((done, [pattern, words]) => done.replace(pattern, words), text);
  return message
    .replace(PATH, "")
    .split(/((?<!\w)'[^']*'(?!\w))/)
    .map((part, at) => (at % 2 ? part : phrased(part).replace(TERM, term)))
    .join("");
}
