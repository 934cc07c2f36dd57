// A first choice of columns, from their names and their report.

const LATITUDE = /(^|[^a-z])lat(itude)?($|[^a-z])/i;
const LONGITUDE = /(^|[^a-z])(lon|long|lng|longitude)($|[^a-z])/i;
const ID = /(^|[_ .])(id|node|key|fips)$/i;
const POSTAL_CODE = /zip|postal|postcode/i;
const CLASS = /^(label|class|category|topic)$/i;
const MONEY = /price|income|sales|amount|cost|\brent/i;
// The likeliest first.
const TARGETS = [/^(target|label|class|outcome)$/i, /price|churn/i, /^y$|value|speed|income|score|rating/i];
const TIME = /^(time|year|date|day|month|period|timestamp)$/i;
const MAX_FEATURES = 20;
const MAX_CATEGORIES = 30;
// Up to this share of prices may be 0 or less, and still be taken for mistakes.
const STRAY_SHARE = 0.05;

const named = (pattern, among) => among.find((column) => pattern.test(column.name));

/** The form's values. A few bad cells change none of them: `concerns.js` names those. */
export function guessValues(dataset, hasGraph, earlierTarget) {
  const { columns, n_rows: rows } = dataset;
  const { taken, ...graph } = guessGraph(dataset, hasGraph);
  const isId = (column) => ID.test(column.name) || (column.type === "text" && column.distinct === rows);
  const rest = columns.filter(
    (column) => column.distinct > 1 && column.type !== "geometry" && !isId(column) && !taken.includes(column),
  );
  // Labels are often the column that is least filled in.
  const emptiest = rest.toReversed().toSorted((a, b) => b.missing - a.missing)[0];
  const earlier = rest.find((column) => column.name === earlierTarget);
  const target =
    earlier ?? TARGETS.map((pattern) => named(pattern, rest)).find(Boolean) ?? emptiest ?? columns.at(-1);
  const isUsable = (column) =>
    !POSTAL_CODE.test(column.name) && (column.type !== "text" || column.distinct <= MAX_CATEGORIES);
  const names = (some) => some.map((column) => column.name);
  const id = columns.find((column) => ID.test(column.name) && column.distinct === rows);
  return {
    ...graph,
    // Against an uploaded graph the service finds the ids itself.
    node: (!hasGraph && id?.name) || "",
    target: target.name,
    features: names(rest.filter((column) => column !== target && isUsable(column))).slice(0, MAX_FEATURES),
    categorical: names(columns.filter((column) => POSTAL_CODE.test(column.name))),
    name: dataset.name?.replace(/\.[a-z.]+$/i, "") ?? "",
  };
}

/** The first kind of graph that the table has columns for. `taken` are those that make no features. */
function guessGraph({ columns, n_rows: rows }, hasGraph) {
  const numbers = columns.filter((column) => column.type === "number");
  const reaching = (low, high) =>
    numbers.filter(({ min, max }) => [min, max].some((end) => end >= low && end <= high));
  const date = named(TIME, columns.filter(isTime)) ?? columns.find((column) => column.type === "date");
  const isSeries = ({ name, type, distinct }) =>
    (type === "text" || ID.test(name)) && distinct * date.distinct >= rows && 2 * distinct <= rows;
  const found = {
    polygons: columns.find((column) => column.type === "geometry"),
    latitude: named(LATITUDE, reaching(-90, 90)),
    longitude: named(LONGITUDE, reaching(-180, 360)),
    x: named(/^(x|easting)$/i, numbers),
    y: named(/^(y|northing)$/i, numbers),
    time: date,
    series: date?.distinct < rows ? columns.find(isSeries) : undefined,
  };
  const needs = {
    polygons: ["polygons"],
    globe: ["latitude", "longitude"],
    plane: ["x", "y"],
    time: ["time"],
  };
  const kind = Object.keys(needs).find((each) => needs[each].every((role) => found[role])) ?? "columns";
  const roles = hasGraph ? [] : (needs[kind] ?? []).concat(kind === "time" ? "series" : []);
  return {
    graph: kind,
    ...Object.fromEntries(
      Object.entries(found).flatMap(([role, column]) => (column ? [[role, column.name]] : [])),
    ),
    taken: [...roles, "latitude", "longitude"].map((role) => found[role]),
  };
}

export const isTime = ({ type }) => type === "date" || type === "number";

/** The `loss` and `transform` for a target. An empty loss leaves the choice to the service. */
export function guessScale({ name, type, distinct, missing, zeros, negatives, min, max }, rows) {
  const isNumber = type === "number";
  const isClass =
    isNumber &&
    ((distinct === 2 && min === 0 && max === 1) || (CLASS.test(name) && distinct <= MAX_CATEGORIES));
  // Uploads from before `negatives` was counted lack it.
  const strays = zeros + (negatives ?? (min < 0 ? rows : 0));
  const isPositive = strays <= Math.max(1, STRAY_SHARE * (rows - missing)) && distinct > 2;
  const isSkewed = isNumber && MONEY.test(name) && isPositive && max > 3 * min;
  return { loss: isClass ? "logistic" : "", transform: isSkewed ? "log" : "none" };
}
