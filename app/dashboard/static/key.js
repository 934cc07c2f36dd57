// The API key: kept for this tab, and asked for when the service wants one.

const STORED = "netlasso.key";
const dialog = document.getElementById("key-dialog");
const input = document.getElementById("key");
const change = document.getElementById("change-key");
let asking;

export const currentKey = () => sessionStorage.getItem(STORED);

/** Whether a key was given. Calls that are refused at the same time share one dialog. */
export function askForKey(complaint = "") {
  asking ??= new Promise((resolve) => {
    document.getElementById("key-error").textContent = complaint;
    dialog.returnValue = input.value = "";
    change.hidden = false;
    dialog.onclose = () => {
      const isGiven = dialog.returnValue === "given";
      asking = undefined;
      if (isGiven) {
        sessionStorage.setItem(STORED, input.value.trim());
        dispatchEvent(new Event("keychange"));
      }
      resolve(isGiven);
    };
    dialog.showModal();
  });
  return asking;
}

change.hidden = !currentKey();
change.addEventListener("click", () => askForKey());
