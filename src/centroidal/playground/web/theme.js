// Colors. The first of each list are Okabe and Ito's, which readers with common color blindness can tell apart.

/** @typedef {{paper: string, ink: string, faint: string, tints: string[], dark: boolean}} Theme */

const LIGHT = "#0072b2 #e69f00 #009e73 #cc79a7 #56b4e9 #d55e00 #5b4bb7 #99991f #882255 #2fa8a0 #8c6239".split(" ");
const DARK = "#3fa2e8 #f0b030 #22c295 #e391bf #8fd3f7 #f47c30 #a294f5 #cfcf4f #e0608a #55d6cc #c99a6b".split(" ");

/**
 * @param {Element} element
 * @returns {Theme}
 */
export function themeOf(element) {
  const style = getComputedStyle(element);
  const [paper, ink, faint] = ["--paper", "--ink", "--faint"].map((name) => style.getPropertyValue(name).trim());
  const dark = style.colorScheme === "dark";
  return { paper, ink, faint, dark, tints: dark ? DARK : LIGHT };
}

/**
 * @param {Theme} theme
 * @param {number} cluster
 */
export function tintOf(theme, cluster) {
  return theme.tints[cluster % theme.tints.length];
}
