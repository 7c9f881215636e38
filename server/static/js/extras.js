// What other modules add to every tile and to the viewer.

export const extras = {
  /** Each takes a card, and gives a badge for its tile or nothing. */
  badges: [],
  /**
   * Each takes {card, stage, details, signal}, and gives elements for the viewer's panel or nothing. It may lay
   * others over `stage`. `details` is a promise, and `signal` aborts when the picture is left.
   */
  viewer: [],
};
