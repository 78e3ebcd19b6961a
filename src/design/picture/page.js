
"use strict";
const byId = (id) => document.getElementById(id);
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const picture = document.querySelector("svg.fabric");
const [from, to, others, failed] = ["from", "to", "others", "failed"].map(byId);

// route_data.rs describes this data. Endpoints are counted after the switches.
const data = JSON.parse(byId("routes").textContent);
const outputs = [];
data.tails.forEach(([device, port], channel) => ((outputs[device] ??= [])[port] = channel));
const endpointCount = data.funnels.length;
const firstInput = 2 * endpointCount + data.switches;
const exceptions = byDestination(data.exceptions);

function byDestination(entries) {
  const lists = [];
  for (const [destination, place, port] of entries) (lists[destination] ??= new Map()).set(place, port);
  return lists;
}

function pickedFailure() {
  const it = data.failures[failed.value];
  if (!it) return null;
  const [devices, channels] = [new Set(it.devices), new Set(it.channels)];
  return { devices, channels, entries: byDestination(it.entries), trees: new Map(it.trees) };
}

// The channels of a route, after the failure if one is given. It is empty if there is no route.
function path(source, destination, failure) {
  const [changes, own, ports] = [failure?.entries, exceptions, data.funnels].map((it) => it?.[destination]);
  const port = (place) => changes?.get(place) ?? own?.get(place) ?? ports[place] ?? -1;
  const channels = [];
  let channel = outputs[data.switches + source]?.[port(source)];
  while (channel !== undefined && !failure?.channels.has(channel) && channels.length < data.tails.length) {
    channels.push(channel);
    const [device] = data.tails[channel ^ 1];
    if (device === data.switches + destination) return channels;
    const exception = port(firstInput + channel);
    channel = outputs[device][exception >= 0 ? exception : port(endpointCount + device)];
  }
  return [];
}

// Where no host can write a new tree, the old one stops at the failed part.
function tree(place, failure) {
  const channels = failure?.trees.get(place) ?? data.trees[place];
  const reached = new Set([data.tails[channels[0]]?.[0]]);
  return channels.filter((channel) => {
    const works = reached.has(data.tails[channel][0]) && !failure?.channels.has(channel);
    if (works) reached.add(data.tails[channel ^ 1][0]);
    return works;
  });
}

// Each of the next three functions gives the channels to highlight and the lines of the caption.
function showPair(failure) {
  const inWords = (channels) => {
    const ports = channels.map((it) => byId("c" + it).firstChild.textContent.split(" → ")[0]);
    return channels.length ? [...ports, to.selectedOptions[0].text].join(" → ") : "no route";
  };
  const [before, after] = [null, failure].map((it) => path(Number(from.value), Number(to.value), it));
  if (!failure) return [before, [inWords(before)]];
  if (String(before) === String(after)) return [after, [`Unchanged: ${inWords(after)}`]];
  return [after, [`Before: ${inWords(before)}`, `After: ${inWords(after)}`]];
}

function showOther(failure) {
  const { dataset, text } = others.selectedOptions[0];
  const numbers = (list) => list.split(" ").filter(Boolean).map(Number);
  const trees = numbers(dataset.trees).flatMap((place) => tree(place, failure));
  return [[...numbers(dataset.channels), ...trees], [`Highlighted: ${text}${failure ? ", after this failure" : ""}.`]];
}

function showDetours(failure) {
  const detours = new Set();
  const hasMoved = (before, after) => {
    const added = after.filter((channel) => !before.includes(channel));
    added.forEach((channel) => detours.add(channel));
    return added.length > 0;
  };
  let routes = 0;
  failure.entries.forEach((_, destination) => {
    for (let source = 0; source < endpointCount; source++) {
      routes += hasMoved(path(source, destination), path(source, destination, failure));
    }
  });
  const trees = [...failure.trees].filter(([place, after]) => hasMoved(data.trees[place], after)).length;
  const moved = [routes && counted(routes, "route"), trees && counted(trees, "multicast tree")].filter(Boolean);
  if (moved.length) return [[...detours], [`The detours of ${moved.join(" and ")} are highlighted.`]];
  return [[], [endpointCount ? "No route is moved." : "The fabric is too large for the page to show its routes."]];
}

function aboutFailure() {
  const [part, survived, lost, headroom, remarks] = [...byId("failure" + failed.value).cells].map((it) => it.textContent);
  const facts = [survived === "yes" ? "survived" : "not survived", lost > 0 && `${counted(Number(lost), "pair")} lost`, headroom !== "-" && `headroom ${headroom}`, remarks];
  return `Loss of ${part} (red): ${facts.filter(Boolean).join("; ")}.`;
}

function show() {
  const failure = pickedFailure();
  let [channels, lines] = [[], []];
  if (from.value && to.value) [channels, lines] = showPair(failure);
  else if (others.value) [channels, lines] = showOther(failure);
  else if (failure) [channels, lines] = showDetours(failure);
  picture.querySelectorAll(".lit, .failed").forEach((it) => it.classList.remove("lit", "failed"));
  channels.forEach((it) => byId("c" + it)?.classList.add("lit"));
  failure?.channels.forEach((it) => byId("c" + it)?.classList.add("failed"));
  failure?.devices.forEach((it) => picture.querySelectorAll(`[data-device="${it}"]`).forEach((box) => box.classList.add("failed")));
  picture.classList.toggle("dimmed", channels.length > 0 || failure !== null);
  byId("caption").textContent = (failure ? [aboutFailure(), ...lines] : lines).join("\n");
}

// A failure can go with a pair or with a group, but those two replace each other.
function pick(menu) {
  if (menu === others) from.value = to.value = "";
  if (menu === from || menu === to) others.value = "";
  show();
}

[from, to, others, failed].forEach((menu) => menu.addEventListener("change", () => pick(menu)));
byId("clear").addEventListener("click", () => {
  from.value = to.value = others.value = failed.value = "";
  show();
});
document.addEventListener("click", ({ target }) => {
  const menu = byId(target.dataset.menu);
  if (menu) {
    menu.value = target.value;
    pick(menu);
    byId("picture").scrollIntoView();
  }
  const tables = byId("switch" + target.closest(".header")?.dataset.device);
  if (tables) {
    tables.open = true;
    tables.scrollIntoView();
  }
});
