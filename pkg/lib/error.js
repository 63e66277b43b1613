export class CoreplanError extends Error {
  /**
   * @param {string} message
   * @param {string | undefined} help
   * @param {boolean} refusal
   */
  constructor(message, help, refusal) {
    super(message);
    this.name = "CoreplanError";
    this.help = help ?? null;
    this.refusal = refusal;
  }
}
