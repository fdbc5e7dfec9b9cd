// Pages and filters the cards of segments.html. It only moves the cards, and never turns text into markup.
"use strict";

const PAGE_SIZE = 20;
const section = document.getElementById("segments");
const list = document.getElementById("cards");
const control = (name) => section.querySelector(`.filters [name=${name}]`);
const menus = ["outcome", "chosen", "reason", "label"].map(control);
const folded = (text) => text.normalize("NFKC").toLowerCase().replace(/\s+/g, " ");

const cards = Array.from(list.children, (element) => ({
  element,
  ...element.dataset,
  words: folded(Array.from(element.querySelectorAll("h4 bdi, .text"), (part) => part.textContent).join(" ")),
}));
let matching = [];
let page = 1;

function cardsOfSystem() {
  return cards.filter((card) => card.system === control("system").value);
}

// Each menu offers the values that this system's cards have, with their counts.
function fillMenus() {
  const own = cardsOfSystem();
  for (const menu of menus) {
    const counts = new Map((menu.dataset.order?.split(",") ?? []).map((value) => [value, 0]));
    for (const value of own.map((card) => card[menu.name]).filter(Boolean)) {
      counts.set(value, (counts.get(value) ?? 0) + 1);
    }
    const entries = [...counts].filter(([, count]) => count);
    if (!menu.dataset.order) entries.sort((first, second) => second[1] - first[1]);
    const options = entries.map(([value, count]) => new Option(`${value} (${count})`, value));
    menu.replaceChildren(new Option(`All (${own.length})`, ""), ...options);
    menu.parentElement.hidden = !entries.length;
  }
}

function filter() {
  const query = folded(control("search").value).trim();
  matching = cardsOfSystem().filter(
    (card) => card.words.includes(query) && menus.every((menu) => !menu.value || card[menu.name] === menu.value),
  );
  if (control("order").value === "line") {
    matching.sort((first, second) => first.line - second.line);
  } else if (control("order").value === "best") {
    const isUnscored = (card) => card.outcome === "no score";
    matching.reverse().sort((first, second) => isUnscored(first) - isUnscored(second));
  }
  show(1);
}

function show(wanted) {
  const pages = Math.max(1, Math.ceil(matching.length / PAGE_SIZE));
  page = Math.min(Math.max(Math.trunc(wanted) || 1, 1), pages);
  const start = (page - 1) * PAGE_SIZE;
  const shown = matching.slice(start, start + PAGE_SIZE);
  list.replaceChildren(...shown.map((card) => card.element));
  for (const pager of section.querySelectorAll(".pager")) {
    const count = `Segments ${start + 1} to ${start + shown.length} of ${matching.length}`;
    pager.querySelector(".count").textContent = shown.length ? count : "No segment matches.";
    pager.querySelector(".pages").textContent = `of ${pages}`;
    Object.assign(pager.querySelector("input"), { value: page, max: pages });
    const [previous, next] = pager.querySelectorAll("button");
    previous.disabled = page === 1;
    next.disabled = page === pages;
  }
  list.nextElementSibling.hidden = pages === 1;
}

function update(event) {
  // Leaving the search box is a change too, and must not go back to the first page.
  if ((event.target.name === "search") !== (event.type === "input")) return;
  if (event.target.name === "system") fillMenus();
  filter();
}

function turnTo(wanted) {
  show(wanted);
  if (section.getBoundingClientRect().top < 0) section.scrollIntoView();
}

section.querySelector(".filters").addEventListener("input", update);
section.querySelector(".filters").addEventListener("change", update);
for (const button of section.querySelectorAll(".pager button")) {
  button.addEventListener("click", () => turnTo(page + Number(button.dataset.step)));
}
for (const input of section.querySelectorAll(".pager input")) {
  input.addEventListener("change", () => turnTo(Number(input.value)));
}

for (const part of section.querySelectorAll(":scope > [hidden]")) part.hidden = false;
control("system").parentElement.hidden = control("system").options.length === 1;
fillMenus();
filter();
