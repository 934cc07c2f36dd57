// The part of the address after `#`: a page's path, and then what is chosen on it.

export const currentPath = () => location.hash.slice(1).split("?")[0] || "/";

export const currentChoices = () => Object.fromEntries(new URLSearchParams(location.hash.split("?")[1]));

/** Without a new entry in the history, so that Back leaves the page. */
export function keepChoices(choices) {
  const query = new URLSearchParams(Object.entries(choices).filter(([, value]) => (value ?? "") !== ""));
  history.replaceState(history.state, "", `#${currentPath()}${query.size ? `?${query}` : ""}`);
}
