// A first choice of columns, from their names and their report.

const LATITUDE = /(^|[^a-z])lat(itude)?($|[^a-z])/i;
const LONGITUDE = /(^|[^a-z])(lon|long|lng|longitude)($|[^a-z])/i;
const ID = /(^|[_ .])(id|node|key|fips)$/i;
const POSTAL_CODE = /zip|postal|postcode/i;
const CLASS = /^(label|class|category|topic)$/i;
const MONEY = /price|income|sales|amount|cost|\brent/i;
// The likeliest first.
const TARGETS = [/^(target|label|class|outcome)$/i, /price|churn/i, /^y$|value|speed|income|score|rating/i];
const MAX_FEATURES = 20;
const MAX_CATEGORIES = 30;

export function guessColumns({ columns, n_rows: rows }, hasGraph) {
  const numbers = columns.filter((column) => column.type === "number");
  const named = (pattern, among) => among.find((column) => pattern.test(column.name));
  const latitude = named(
    LATITUDE,
    numbers.filter(({ min, max }) => min >= -90 && max <= 90),
  );
  const longitude = named(
    LONGITUDE,
    numbers.filter(({ min, max }) => min >= -180 && max <= 360),
  );
  const plane = [named(/^(x|easting)$/i, numbers), named(/^(y|northing)$/i, numbers)];
  const axes = !hasGraph && !(latitude && longitude) && plane.every(Boolean) ? plane : [];
  const isId = (column) => ID.test(column.name) || (column.type === "text" && column.distinct === rows);
  const rest = columns.filter(
    (column) => column.distinct > 1 && !isId(column) && ![latitude, longitude, ...axes].includes(column),
  );
  // Labels are often the column that is least filled in.
  const emptiest = rest.toReversed().toSorted((a, b) => b.missing - a.missing)[0];
  const target = TARGETS.map((pattern) => named(pattern, rest)).find(Boolean) ?? emptiest ?? columns.at(-1);
  const isUsable = (column) =>
    !column.invalid &&
    !POSTAL_CODE.test(column.name) &&
    (column.type !== "text" || column.distinct <= MAX_CATEGORIES);
  const names = (some) => some.map((column) => column.name);
  return {
    latitude: latitude?.name,
    longitude: longitude?.name,
    axes: names(axes),
    // Against an uploaded graph the service finds the ids itself.
    node: hasGraph
      ? undefined
      : columns.find((column) => ID.test(column.name) && column.distinct === rows)?.name,
    target: target.name,
    features: names(rest.filter((column) => column !== target && isUsable(column))).slice(0, MAX_FEATURES),
    categorical: names(numbers.filter((column) => POSTAL_CODE.test(column.name))),
  };
}

/** The `loss` and `transform` for a target. An empty loss leaves the choice to the service. */
export function guessScale({ name, type, distinct, min, max }) {
  const isNumber = type === "number";
  const isClass =
    isNumber &&
    ((distinct === 2 && min === 0 && max === 1) || (CLASS.test(name) && distinct <= MAX_CATEGORIES));
  const isSkewed = isNumber && MONEY.test(name) && min > 0 && max > 3 * min;
  return { loss: isClass ? "logistic" : "", transform: isSkewed ? "log" : "none" };
}
