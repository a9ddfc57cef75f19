// Gathers files over several drops, and shows how much of them has been sent.

const form = document.getElementById("upload");
const input = form?.elements.chosen;
const chosen = new Map();
const problem = document.getElementById("problem");

function complain(message) {
  problem.textContent = message;
  problem.hidden = !message;
}

function show() {
  const files = [...chosen.values()];
  const transfer = new DataTransfer();
  for (const file of files) transfer.items.add(file);
  input.files = transfer.files;
  const list = form.querySelector(".chosen");
  list.replaceChildren(...files.map(row));
  list.hidden = !files.length;
  const { files: most, each, total } = form.dataset;
  const over = files.length > most || files.some((file) => file.size > each) || files.reduce((sum, file) => sum + file.size, 0) > total;
  form.elements.send.disabled = over;
  complain(over ? form.dataset.over : "");
}

function row(file) {
  const item = Object.assign(document.createElement("li"), { className: "row spread" });
  const remove = Object.assign(document.createElement("button"), {
    type: "button",
    className: "quiet",
    textContent: form.dataset.remove,
    ariaLabel: `${form.dataset.remove}: ${file.name}`,
  });
  remove.addEventListener("click", () => {
    chosen.delete(file.name);
    show();
    input.focus();
  });
  item.append(Object.assign(document.createElement("span"), { className: "name", textContent: file.name }), remove);
  return item;
}

function add(files) {
  for (const file of files) chosen.set(file.name, file);
  show();
}

function drop(event) {
  event.preventDefault();
  form.classList.remove("dragging");
  const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
  const files = items.filter((item) => !item.webkitGetAsEntry()?.isDirectory);
  add(files.map((item) => item.getAsFile()));
  if (files.length < items.length) complain(form.dataset.folder);
}

function send(event) {
  event.preventDefault();
  const progress = form.querySelector("progress");
  const request = new XMLHttpRequest(); // fetch() does not tell how much has been sent.
  request.upload.onprogress = ({ loaded, total }) => (progress.value = loaded / total);
  request.onloadend = () => {
    if (request.status === 200 && request.responseURL !== location.href) return location.assign(request.responseURL);
    const errors = [...(request.response?.querySelectorAll(".errorlist li, [role=alert]") ?? [])];
    complain(errors.map((error) => error.textContent).join(" ").trim() || form.dataset[request.status === 413 ? "over" : "failed"]);
    progress.hidden = true;
    form.elements.send.disabled = false;
  };
  request.open("POST", location.href);
  request.responseType = "document";
  request.send(new FormData(form));
  progress.hidden = false;
  form.elements.send.disabled = true;
}

if (form) {
  input.addEventListener("change", () => add([...input.files]));
  form.addEventListener("submit", send);
  addEventListener("drop", drop);
  addEventListener("dragleave", () => form.classList.remove("dragging"));
  addEventListener("dragover", (event) => {
    event.preventDefault();
    form.classList.add("dragging");
  });
}
