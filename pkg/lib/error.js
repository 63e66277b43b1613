export class CoreplanError extends Error {
  /**
   * @param {string} message
   * @param {Pick<import("../types/index.js").CoreplanError, "kind" | "location" | "help">} details
   */
  constructor(message, { kind, location, help }) {
    super(message);
    this.name = "CoreplanError";
    this.kind = kind;
    this.location = location;
    this.help = help;
    this.refusal = kind === "refusal";
  }
}
