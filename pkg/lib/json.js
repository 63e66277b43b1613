/**
 * `JSON.stringify` alone would empty a Map or a Set.
 * @param {unknown} value
 * @returns {string}
 */
export function toJson(value) {
  const plain = (/** @type {string} */ _, /** @type {unknown} */ it) =>
    it instanceof Map ? Object.fromEntries(it) : it instanceof Set ? [...it] : it;
  return JSON.stringify(value, plain) ?? "null";
}
