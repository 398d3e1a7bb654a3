// The audience's page: draws a portrait, finds users, and unpacks the one on show.
"use strict";
{
  const REST = -1;
  const LISTED = 50;
  const FEW_POSTS = 5;
  const COLOURS = Array.from({ length: 9 }, (_, number) => `var(--series-${number + 1})`);
  const GREY = "var(--series-10)";

  const byId = (id) => document.getElementById(id);
  const data = JSON.parse(byId("data").textContent);
  const { users } = data;

  const make = (tag, properties, ...children) => {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
  };
  const isolated = (text) => make("bdi", {}, text);
  const figure = (text) => make("td", { className: "number" }, text);
  const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
  const percent = (share) => (share < 0.01 ? "<1%" : `${Math.round(100 * share)}%`);
  const nameOf = (interest) => data.interests[interest] ?? "All others";
  const swatch = (colour) => make("i", { className: "swatch", style: `background:${colour}` });

  // The slices of a ring, gathered by interest. The audience's largest interests keep their colours throughout.
  const usualOrder = [...new Set(data.slices.map(([interest]) => interest))].filter((each) => each !== REST);
  function gather(slices) {
    const groups = new Map();
    for (const [interest, leaf, thousandths] of slices) {
      if (!groups.has(interest)) groups.set(interest, { interest, order: groups.size, share: 0, parts: [] });
      groups.get(interest).share += thousandths / 1000;
      groups.get(interest).parts.push({ name: data.subinterests[leaf], share: thousandths / 1000 });
    }
    const spare = COLOURS.filter((_, place) => !groups.has(usualOrder[place]));
    for (const group of groups.values()) {
      group.name = nameOf(group.interest);
      group.colour = group.interest === REST ? GREY : (COLOURS[usualOrder.indexOf(group.interest)] ?? spare.pop());
    }
    return groups;
  }

  function draw(chart, values, change = () => {}) {
    const specification = { ...JSON.parse(chart.nextElementSibling.textContent), data: { values } };
    change(specification);
    return masthead.draw(chart, specification);
  }

  function ringRows(groups) {
    const rows = [];
    for (const { name, share, colour, parts } of groups.values()) {
      rows.push({ inner: true, order: rows.length, name, share, colour });
      parts.forEach((part, place) => {
        const opacity = part.name ? Math.max(0.8 - 0.15 * place, 0.3) : 0.15;
        const full = part.name ? `${name}: ${part.name}` : name;
        rows.push({ inner: false, order: rows.length, name: full, share: part.share, colour, opacity });
      });
    }
    return rows;
  }

  function legendRow({ interest, name, share, colour, parts }) {
    const named = parts.filter((part) => part.name);
    const finer = named.flatMap((part, place) => [place ? ", " : "", isolated(part.name), ` ${percent(part.share)}`]);
    const head = make("th", { scope: "row" }, swatch(colour), isolated(name), make("small", {}, ...finer));
    return make("tr", {}, head, figure(percent(share)), figure(interest === REST ? "" : percent(data.average[interest])));
  }

  function barRows(groups, history, show) {
    const rest = { interest: REST, order: groups.size, name: nameOf(REST), colour: GREY };
    const bars = new Map();
    for (const [period, interest, amount] of history) {
      const { order, name, colour } = groups.get(interest) ?? groups.get(REST) ?? rest;
      const key = `${period} ${order}`;
      if (!bars.has(key)) bars.set(key, { period: data.periods[period], order, name, colour, amount: 0 });
      bars.get(key).amount += amount;
    }
    return [...bars.values()].map((bar) => ({ ...bar, shown: show(bar.amount) }));
  }

  // `history` holds shares for the audience, and numbers of posts for a user.
  function portray(place, groups, history, isAudience) {
    for (const chart of place.querySelectorAll(".chart")) chart.drawn?.finalize();
    place.replaceChildren(byId("portrait").content.cloneNode(true));
    const [rings, bars] = place.querySelectorAll(".chart");
    place.querySelector("tbody").append(...[...groups.values()].map(legendRow));
    if (isAudience) for (const cell of place.querySelectorAll(".legend tr > :last-child")) cell.remove();
    draw(rings, ringRows(groups));
    if (data.periods.length < 2 || !history.length) return place.querySelector(".history").remove();
    place.querySelector(".history .note").textContent =
      `Each ${data.noun} under its likeliest interest.${isAudience ? " Everyone active in a period counts once." : ""}`;
    const show = isAudience ? percent : (amount) => counted(amount, data.noun);
    draw(bars, barRows(groups, history, show), ({ encoding }) => {
      encoding.x.scale = { domain: data.periods };
      encoding.y.axis = isAudience ? { format: "%" } : { format: ",d", tickMinStep: 1 };
      if (isAudience) encoding.y.stack = "normalize";
    });
  }

  // The user's rows of each table in their block, less the column `user`.
  async function unpack(user) {
    const bytes = Uint8Array.from(atob(data.blocks[Math.floor(user / data.blockUsers)]), (byte) => byte.charCodeAt(0));
    const block = await new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).json();
    const rowsOf = ({ user: owners, ...columns }) =>
      owners.flatMap((owner, row) => (owner === user ? [Object.values(columns).map((column) => column[row])] : []));
    return Object.fromEntries(Object.entries(block).map(([name, table]) => [name, rowsOf(table)]));
  }

  function quoteCard({ interest, name, share, colour }, quotes) {
    const lines = quotes.filter(([own]) => own === interest).map(([, leaf, text, day]) => {
      const about = [data.subinterests[leaf], day].filter(Boolean).join(" · ");
      return make("p", { className: "quote", dir: "auto" }, text, make("small", {}, about));
    });
    const heading = make("h3", {}, swatch(colour), isolated(name), " ", make("small", {}, percent(share)));
    return lines.length ? [make("div", { className: "card" }, heading, ...lines)] : [];
  }

  let wanted;
  async function showUser() {
    const named = users.name.indexOf(new URLSearchParams(location.hash.slice(1)).get("user"));
    const user = (wanted = Math.max(named, 0));
    const { slices, history, quotes } = await unpack(user);
    if (user !== wanted) return;
    const [page, groups, posts] = [byId("user"), gather(slices), users.posts[user]];
    page.hidden = false;
    page.querySelector("h2").textContent = users.name[user];
    page.querySelector(".lead").textContent = `From ${counted(posts, data.noun)}.${
      posts < FEW_POSTS ? " That is few, so the shares stay near the audience's." : ""
    }`;
    portray(page.querySelector(".drawn"), groups, history, false);
    page.querySelector(".cards").replaceChildren(...[...groups.values()].flatMap((group) => quoteCard(group, quotes)));
    if (named >= 0) {
      page.focus({ preventScroll: true });
      page.scrollIntoView();
    }
  }

  const folded = (text) => text.normalize("NFKC").toLowerCase();
  const foldedNames = users.name.map(folded);
  function userRow(user) {
    const link = make("a", { href: `#${new URLSearchParams({ user: users.name[user] })}` }, isolated(users.name[user]));
    const main = make("td", {}, isolated(nameOf(users.interest[user])));
    const figures = [`${users.percent[user]}%`, users.posts[user].toLocaleString("en")].map(figure);
    return make("tr", {}, make("th", { scope: "row" }, link), main, ...figures);
  }

  function search() {
    const [sought, main] = [folded(byId("search").value.trim()), byId("main").value];
    const [exact, partial] = [[], []];
    foldedNames.forEach((name, user) => {
      if (name.includes(sought) && (!main || users.interest[user] === Number(main))) {
        (name === sought ? exact : partial).push(user);
      }
    });
    const found = exact.concat(partial);
    const more = found.length > LISTED ? `, of whom the ${LISTED} most active are listed` : "";
    byId("matches").textContent = `${counted(found.length, "user")}${more}.`;
    byId("found").querySelector("tbody").replaceChildren(...found.slice(0, LISTED).map(userRow));
  }

  const mains = [...new Set(users.interest)].sort((one, other) => data.average[other] - data.average[one]);
  byId("main").append(...mains.map((interest) => new Option(nameOf(interest), interest)));
  byId("main").addEventListener("change", search);
  byId("search").addEventListener("input", search);
  byId("search").addEventListener("keydown", ({ key, isComposing }) => {
    if (key === "Enter" && !isComposing) byId("found").querySelector("a")?.click();
  });
  addEventListener("hashchange", showUser);
  portray(byId("audience"), gather(data.slices), data.history, true);
  search();
  showUser();
}
