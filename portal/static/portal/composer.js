// The box in which a question is typed.

const form = document.querySelector("#composer");
const { question, as_of: asOf } = form.elements;

question.addEventListener("keydown", (event) => {
  // Safari ends the composition before the Enter that confirms it, and leaves only key code 229 to tell by.
  const converting = event.isComposing || event.keyCode === 229;
  // A phone's keyboard has no Shift+Enter, so there Enter starts a new line.
  if (event.key !== "Enter" || event.shiftKey || converting || matchMedia("(pointer: coarse)").matches) return;
  event.preventDefault();
  if (question.value.trim()) form.elements.send.click();
});

// A date that is out of sight must not decide the answer.
asOf.closest("details").addEventListener("toggle", (event) => {
  if (!event.target.open) asOf.value = "";
});

// A double click asks once.
let sent = 0;
document.addEventListener("submit", (event) => {
  if (!event.target.elements.question) return;
  if (sent && event.timeStamp - sent < 3000) event.preventDefault();
  else sent = event.timeStamp;
});
