// Keeps a page up to date, also across a restart of the service.

import { fill, problemNote } from "../dom.js";

export const BUSY_PAUSE = 400;
export const IDLE_PAUSE = 2000;

/** Repeats `step`, which gives the milliseconds until its next turn, or nothing to stop. */
export async function poll(step, notice, signal) {
  while (!signal.aborted) {
    let pause = IDLE_PAUSE;
    try {
      pause = await step();
      fill(notice);
    } catch (problem) {
      if (!problem.isPassing) throw problem;
      fill(notice, problemNote(problem));
    }
    if (!pause) return;
    await new Promise((resolve) => setTimeout(resolve, document.hidden ? IDLE_PAUSE : pause));
  }
}
