// How long a wait rests between its efforts. All times are milliseconds, and are passed in.

// The OS announces neither a new listener nor a blocked reader.
const FIRST_POLL_REST = 5;
const USUAL_POLL_REST = 100;
// Looking then takes about 2% of the time.
const REST_PER_LOOK = 45;
// So much looking is free, so that a small tree's first looks follow each other quickly.
const ALLOWANCE = 10;
// The most that a first look is believed to have cost.
const FIRST_LOOK = 60;

// Many small pieces of output then cost one search.
const LEAST_SEARCH_REST = 5;
const REST_PER_SEARCH = 3;

/**
 * The rests between looks at a tree. A look's cost is the time that it took, which covers the
 * keeper and other threads. It also covers whatever held up the event loop meanwhile, so one slow
 * look after a quick one is not believed.
 */
export class PollPacing {
  #usualRest = FIRST_POLL_REST;
  #lastCost = FIRST_LOOK;
  #allowance = ALLOWANCE;

  restAfter(cost: number): number {
    const believed = Math.min(cost, this.#lastCost);
    const free = Math.min(believed, this.#allowance);
    const rest = Math.max(this.#usualRest, (believed - free) * REST_PER_LOOK);
    this.#lastCost = cost;
    this.#allowance -= free;
    this.#usualRest = Math.min(this.#usualRest * 2, USUAL_POLL_REST);
    return rest;
  }
}

export function restAfterSearch(cost: number): number {
  return Math.max(LEAST_SEARCH_REST, cost * REST_PER_SEARCH);
}
