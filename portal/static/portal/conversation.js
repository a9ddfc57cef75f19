// Streams an answer in, and opens its sources beside it. The server renders and sanitises all the HTML.

const original = document.querySelector("#original");
const wide = matchMedia("(min-width: 64rem)");
const announce = (text) => (document.querySelector("#announcer").textContent = text);

const parsed = (html) => document.createRange().createContextualFragment(html);

async function fragment(url) {
  const response = await fetch(url, { redirect: "error" }); // A redirect leads to the sign-in page.
  if (!response.ok) throw new Error(response.statusText);
  return parsed(await response.text());
}

async function refresh(turn, html) {
  const fresh = (html ? parsed(html) : await fragment(turn.dataset.turn)).firstElementChild;
  const focused = turn.contains(document.activeElement);
  turn.replaceWith(fresh);
  if (focused) Object.assign(fresh, { tabIndex: -1 }).focus({ preventScroll: true });
  if (fresh.dataset.events) setTimeout(follow, 1000, fresh);
  holdQuestions();
  return fresh;
}

// A follow-up builds on the answer before it.
function holdQuestions() {
  document.querySelector("#send").disabled = Boolean(document.querySelector(".turn:last-of-type[data-events]"));
}

// Each connection replays the walk from its start, so reconnecting needs no bookkeeping.
function follow(turn) {
  const events = new EventSource(turn.dataset.events);
  const activity = turn.querySelector(".activity");
  const connected = (online) => {
    turn.querySelector("[data-online]").hidden = !online;
    turn.querySelector("[data-offline]").hidden = online;
  };
  const finish = async (html) => {
    events.close();
    try {
      announce((await refresh(turn, html)).querySelector(".outcome")?.innerText ?? "");
    } catch {
      connected(false);
      const reply = await fetch(turn.dataset.turn, { redirect: "manual" }).catch(() => null);
      if (reply && !reply.ok && reply.status < 500) location.reload(); // Signed out, or the walk is gone.
      else setTimeout(finish, 2000);
    }
  };
  events.addEventListener("open", () => {
    connected(true);
    activity.replaceChildren();
  });
  events.addEventListener("activity", ({ data }) => activity.insertAdjacentHTML("beforeend", JSON.parse(data)));
  events.addEventListener("answer", ({ data }) => (turn.querySelector(".answer").innerHTML = JSON.parse(data)));
  events.addEventListener("ended", ({ data }) => finish(JSON.parse(data)));
  // The browser retries a dropped connection by itself, but gives up on an error such as a proxy's 502.
  events.addEventListener("error", () => (events.readyState === EventSource.CLOSED ? finish() : connected(false)));
  announce(turn.querySelector("[data-online]").textContent);
}

async function showOriginal(link) {
  const excerpt = await fragment(link.href.replace("/documents/", "/excerpts/"));
  original.close();
  original.replaceChildren(excerpt);
  link.focus({ preventScroll: true }); // Closing the dialog returns here.
  openOriginal();
}

// Beside the answer if there is room, and otherwise over it.
function openOriginal() {
  original.close();
  if (wide.matches) original.show();
  else original.showModal();
  const cited = original.querySelector("#cited");
  if (!cited) return;
  const text = original.querySelector(".text");
  cited.focus({ preventScroll: true });
  text.scrollTop = cited.offsetTop - text.clientHeight / 4;
}

async function copy(button) {
  if (navigator.clipboard) await navigator.clipboard.writeText(button.dataset.copy);
  else {
    // Plain HTTP has no clipboard API.
    const write = (event) => {
      event.clipboardData.setData("text/plain", button.dataset.copy);
      event.preventDefault();
    };
    document.addEventListener("copy", write, { once: true });
    document.execCommand("copy");
  }
  button.dataset.label ??= button.textContent;
  button.textContent = announce(button.dataset.done);
  setTimeout(() => (button.textContent = button.dataset.label), 2000);
}

document.addEventListener("click", (event) => {
  const target = event.target.closest('.turn a[href^="/documents/"], [data-copy]');
  if (!target || event.ctrlKey || event.metaKey || event.shiftKey) return;
  if (target.dataset.copy) return copy(target);
  event.preventDefault();
  showOriginal(target).catch(() => location.assign(target.href));
});

wide.addEventListener("change", () => original.open && openOriginal());

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !event.isComposing) original.close();
});

document.addEventListener("submit", async (event) => {
  const form = event.target;
  const turn = form.closest(".turn");
  if (!turn || form.dataset.plain) return;
  event.preventDefault();
  const body = new FormData(form, event.submitter);
  const reply = await fetch(form.action, { method: "POST", body, redirect: "manual" }).catch(() => null);
  if (reply?.type !== "opaqueredirect") {
    // Send it again the ordinary way, so that the browser shows what is wrong.
    form.dataset.plain = "true";
    return form.requestSubmit(event.submitter);
  }
  if (turn.dataset.events) return; // Stopped: the stream will say so.
  const fresh = await refresh(turn).catch(() => location.reload());
  fresh?.querySelector(".comment[open] textarea, .comment:not([open]) summary")?.focus();
});

document.querySelectorAll("[data-events]").forEach(follow);
holdQuestions();
