// Light, dark, or whichever the system uses.

const THEME = "backscroll.theme";

export const theme = () => localStorage.getItem(THEME) ?? "system";

export function applyTheme(name = theme()) {
  localStorage.setItem(THEME, name);
  document.documentElement.dataset.theme = name;
}
