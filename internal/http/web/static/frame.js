/** @import { Content } from "./ui/dom.js" */
/** @import { Place } from "./place.js" */
/** @import { Client } from "./api/client.js" */
/** @import { Tabs } from "./query/tabs.js" */
import { href } from "./place.js";
import { button, clipped, fill, h } from "./ui/dom.js";

/**
 * Who is signed in.
 * @typedef {object} Visitor
 * @property {Client} api
 * @property {Api<"Identity">} identity
 * @property {() => unknown} signOut
 */

/** @typedef {[name: string, label: string, content: () => Content]} View */

export const brand = () =>
  h("span", "brand", h("img", { src: "static/icon.svg", alt: "", width: 24, height: 24 }), h("span", {}, "sqlgate"));

/**
 * Puts a header around some views, and shows the one that a place names.
 * @param {Visitor} visitor
 * @param {{ title: string, beside?: Content, banner?: Content, home: Place, views: (View | false)[] }} layout
 */
export function frame({ identity, signOut }, { title, beside, banner, home, views }) {
  const offered = views.filter((view) => view !== false);
  const links = offered.map(([view, label]) => h("a", { href: href({ ...home, view }) }, label));
  const who = identity.name && h("span", "quiet who", clipped(identity.name), identity.name !== identity.role && `, ${identity.role}`);
  const top = h(
    "div",
    "top",
    brand(),
    h("h1", {}, clipped(title)),
    h("div", "bar beside", beside),
    who,
    button("Sign out", signOut, { className: "link" }),
  );
  const main = h("main");
  return {
    dom: [h("header", {}, banner, top, h("nav", { ariaLabel: "Views" }, links)), main],
    /** @param {Place} place */
    show(place) {
      const view = offered.find(([name]) => name === place.view) ?? offered[0];
      if (!view) return;
      const [name, label, content] = view;
      for (const link of links) link.ariaCurrent = link.textContent === label ? "page" : null;
      document.title = `${label} · ${title} · sqlgate`;
      main.className = `stack roomy view-${name}`;
      fill(main, content());
    },
  };
}

/** @typedef {ReturnType<typeof frame> & { tabs?: Tabs }} Frame */
