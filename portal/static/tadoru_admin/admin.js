// Small comforts. Every page works without them.

document.querySelector("[data-print]")?.addEventListener("click", () => print());
for (const tab of document.querySelectorAll("nav > [aria-current]")) {
  tab.parentElement.scrollLeft = tab.offsetLeft - (innerWidth - tab.offsetWidth) / 2; // On a phone, menus scroll.
}
document.getElementById(location.hash.slice(1))?.closest("details")?.setAttribute("open", "");

// Ask before typed text is left behind.
for (const form of document.querySelectorAll("[data-guard]")) {
  form.addEventListener("input", () => (form.dataset.guard = "unsaved"));
  form.addEventListener("submit", () => (form.dataset.guard = ""));
  addEventListener("beforeunload", (event) => form.dataset.guard && event.preventDefault());
}

// Signing in again in another tab changes the token that forms must send.
addEventListener("submit", ({ target }) => {
  const token = document.cookie.match(/\bcsrftoken=(\w+)/)?.[1];
  if (token && target.elements.csrfmiddlewaretoken) target.elements.csrfmiddlewaretoken.value = token;
});

// While a job runs, fetch the page again and swap in its live part.
async function follow(last) {
  const live = document.querySelector("[data-live]");
  if (!live) return;
  await new Promise((resolve) => setTimeout(resolve, Number(live.dataset.live) || 1000));
  const response = document.hidden ? null : await fetch(location.href).catch(() => null);
  if (!response || response.status >= 500) return follow(last);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("live");
  if (!fresh) return location.reload();
  // Leave the page, and so the focus, alone until something has changed.
  const words = fresh.textContent + fresh.hasAttribute("data-live");
  if (words !== (last ?? live.textContent + true)) {
    live.replaceWith(fresh);
    document.getElementById("announcer").textContent = fresh.querySelector("[data-announce]").textContent;
  }
  follow(words);
}
follow();
