
"use strict";
const byId = (id) => document.getElementById(id);
const picture = document.querySelector("svg");
const [from, to, others] = ["from", "to", "others"].map(byId);
const routes = from && JSON.parse(byId("routes").textContent);

function light(channels, caption) {
  picture.querySelectorAll(".lit").forEach((it) => it.classList.remove("lit"));
  channels.forEach((channel) => byId("c" + channel).classList.add("lit"));
  picture.classList.toggle("dimmed", channels.length > 0);
  byId("caption").textContent = caption;
}

// Both are counted among the endpoints, which come after the switches.
function path(source, destination) {
  const { starts, exits, exceptions } = routes.funnels[destination];
  const channels = [];
  let channel = routes.outputs[exits.length + source][starts[source]];
  while (channel != null) {
    channels.push(channel);
    const device = routes.heads[channel];
    channel = routes.outputs[device][exceptions[channel] ?? exits[device]];
  }
  return channels;
}

function showRoute() {
  others.selectedIndex = 0;
  if (from.value === "" || to.value === "") return light([], "");
  const channels = path(Number(from.value), Number(to.value));
  const names = channels.map((it) => byId("c" + it).firstChild.textContent.split(" ")[0]);
  light(channels, channels.length ? [...names, to.selectedOptions[0].text].join(" → ") : "no route");
}

from?.addEventListener("change", showRoute);
to?.addEventListener("change", showRoute);
others?.addEventListener("change", () => {
  if (from) from.selectedIndex = to.selectedIndex = 0;
  const channels = others.value.split(" ").filter(Boolean);
  light(channels, channels.length ? others.selectedOptions[0].text : "");
});
picture.addEventListener("click", (event) => {
  const tables = byId("switch" + event.target.closest(".header")?.dataset.device);
  if (!tables) return;
  tables.open = true;
  tables.scrollIntoView();
});
