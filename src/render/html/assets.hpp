#pragma once

/// The parts of the report's page that are the same for every result.
namespace gpuprobe::page {

/// It tells a page that may be replaced from a user's own, so it never changes.
inline constexpr const char* opening = R"html(<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="generator" content="gpuprobe report">
)html";

inline constexpr const char* head =
    R"html(<meta name="viewport" content="width=device-width,initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none';style-src 'unsafe-inline';script-src 'unsafe-inline'">
)html";

inline constexpr const char* styles = R"css(
:root{color-scheme:light dark;--paper:#fff;--ink:#1b1f24;--faint:#59636e;--line:#d8dde3;--tint:#f4f6f8;
--pass:#00618f;--fail:#b84400;--inconclusive:#7a5c00}
@media (prefers-color-scheme:dark){:root{--paper:#14181d;--ink:#e6e9ed;--faint:#9ba5b0;--line:#343c45;--tint:#1d232a;
--pass:#6cbcf5;--fail:#ff9552;--inconclusive:#f0e442}}
body{margin:0 auto;padding:1rem;max-width:92rem;background:var(--paper);color:var(--ink);
font:15px/1.5 system-ui,sans-serif;overflow-wrap:anywhere}
h1{font-size:1.6rem;margin:.4rem 0}h2{font-size:1.35rem;margin:0}h3,h4{font-size:1rem;margin:1rem 0 .2rem}
h2.family{margin-top:3.5rem}h2.family+section{margin-top:.4rem;border-top:2px solid var(--ink)}section[id]>h3{font-size:1.15rem;margin:0}
section{border-top:1px solid var(--line);margin-top:2rem;padding-top:1rem}
p,ul{margin:.4rem 0;max-width:60rem}ul{padding-left:1.2rem}a{color:inherit}
.faint{color:var(--faint)}.question{font-size:1.1rem}
.verdict{font-weight:600;white-space:nowrap}.verdict.pass{color:var(--pass)}.verdict.pass::before{content:"\2713\a0"}
.verdict.fail{color:var(--fail)}.verdict.fail::before{content:"\2717\a0"}
.verdict.inconclusive{color:var(--inconclusive)}.verdict.inconclusive::before{content:"?\a0"}
.overview>div{display:grid;grid-template-columns:15rem 11rem 1fr;gap:0 1rem;padding:.3rem 0;border-top:1px solid var(--line)}
.overview small{display:block;color:var(--faint)}
.charts{display:grid;grid-template-columns:repeat(auto-fill,minmax(min(100%,26rem),1fr));gap:1rem;margin:1rem 0;align-items:start}
.charts svg{width:100%;max-width:38rem}
pre{background:var(--tint);padding:.5rem .7rem;margin:.4rem 0;white-space:pre-wrap;font-size:13px;max-height:9rem;overflow:auto}
pre.listing{white-space:pre;max-height:40rem}
summary{cursor:pointer}.wide{overflow-x:auto}
table{border-collapse:collapse;font-size:13px;overflow-wrap:normal}
td,th{padding:.15rem .6rem;border-top:1px solid var(--line);text-align:left;vertical-align:top}
.sortable .wide{max-height:36rem;overflow:auto}.sortable input{font:inherit;width:min(20rem,60%)}
.sortable th{position:sticky;top:0;background:var(--tint);vertical-align:bottom}.sortable td{white-space:nowrap}
.sortable button{all:unset;cursor:pointer}.sortable button:focus-visible{outline:revert}
.number{text-align:right;font-variant-numeric:tabular-nums}
[aria-sort=ascending] button::after{content:"\a0\25b2"}[aria-sort=descending] button::after{content:"\a0\25bc"}
.sheet table{width:100%;font-size:14px}.sheet td,.sheet th{padding:.2rem .35rem}.sheet td.number{white-space:nowrap}
.sheet th{font-size:12px}.sheet tr:first-child>*{border-top:0}.sheet p{font-size:13px}.differs{font-weight:700}
.sheet a{text-decoration-color:var(--line);text-underline-offset:.2em}.sheet a:hover{text-decoration-color:inherit}
.share{display:flex;gap:.3rem;align-items:center;justify-content:end;font-size:11px;line-height:1.2;color:var(--faint)}
.share>span{width:4rem;height:5px;background:var(--line);overflow:hidden}.share>span>span{display:block;height:100%;background:var(--pass)}
.cards{columns:24rem;column-gap:2.5rem}.two .cards{columns:27rem}.card{break-inside:avoid;padding-top:1px}
.tier{position:relative;display:flex;flex-wrap:wrap;gap:.6rem;justify-content:center;width:fit-content;max-width:100%;box-sizing:border-box;
margin:0 auto;padding:1.5rem .6rem .6rem;border:1px solid var(--faint);border-radius:8px}
.tier>small{position:absolute;top:.15rem;left:.7rem;color:var(--faint)}.tier+.tier{margin-top:1.3rem}
.tier+.tier::before{content:"";position:absolute;bottom:100%;left:calc(50% - 4px);width:8px;height:1.35rem;background:var(--pass)}
.tier>div{width:19rem;min-width:0;padding:.3rem .4rem;background:var(--tint);border-radius:5px}
.two .tier>div{width:26rem}.tier h4{margin:0 .35rem}.diagram>p{margin:.6rem auto;text-align:center}
@media (min-width:76rem){.sheet:not(.two) .hierarchy{display:flex;align-items:center}.sheet:not(.two) .tier{flex:1;margin:0}
.sheet:not(.two) .tier>div{width:100%}.sheet:not(.two) .tier+.tier{margin-left:1.3rem}
.sheet:not(.two) .tier+.tier::before{bottom:calc(50% - 4px);left:auto;right:100%;width:1.35rem;height:8px}}
.rules>div:only-child>ol{columns:34rem;column-gap:3.5rem;max-width:none}.rules li{break-inside:avoid}
.rules{display:grid;grid-template-columns:repeat(auto-fit,minmax(min(100%,30rem),1fr));gap:0 2.5rem}
.rules>div>ol{margin:.3rem 0;padding-left:1.8rem;max-width:60rem}.rules li{padding:.15rem 0}
.source{margin:.4rem 0 1rem;max-width:70rem;background:var(--tint);font-size:13px}.source>header{padding:.2rem .6rem;color:var(--faint)}
.source>div{display:grid;grid-template-columns:3rem minmax(0,1fr);gap:.6rem;border-left:4px solid transparent}
.source>div>span{text-align:right;color:var(--faint)}.source code{white-space:pre-wrap}.source hr{border:0;border-top:1px dashed var(--line)}
.source small{white-space:nowrap;color:var(--pass);margin-left:.6rem}.source>.clean{border-color:var(--pass)}
.source>.waste{border-color:var(--fail)}.source>.waste code{font-weight:700}.source p{margin:0 0 .3rem;color:var(--fail)}
#tip{position:fixed;pointer-events:none;background:var(--ink);color:var(--paper);padding:.3rem .5rem;border-radius:4px;
font-size:13px;width:max-content;max-width:min(24rem,85vw)}
@media (max-width:48rem){body{padding:.6rem}.two table{font-size:12px}.two td.number{white-space:normal;width:26%}.two td.number:last-child{width:0}.share>span{width:2.2rem}
.tier{padding-inline:.2rem}.overview>div{grid-template-columns:1fr auto}.overview>div>:last-child{grid-column:1/3}}
@media print{section{break-inside:avoid}}
)css";

/// Shows a shape's title at once, and a heat map's cell from the values that it offers. Sorts
/// and filters the tables.
inline constexpr const char* script = R"js(
const tip = document.getElementById("tip");
function textAt(event) {
  const shape = event.target, holder = shape.parentNode;
  if (holder?.dataset?.cells) {
    const map = holder.map ??= JSON.parse(holder.dataset.cells), box = shape.getBoundingClientRect();
    const bin = (share, names) => Math.max(0, Math.min(names.length - 1, Math.floor(share * names.length)));
    const x = bin((event.clientX - box.left) / box.width, map.x), y = bin((box.bottom - event.clientY) / box.height, map.y);
    const [across, up, value] = map.names;
    return `${up}=${map.y[y]} ${across}=${map.x[x]}: ${value} ${map.cells[y * map.x.length + x] ?? "none"}`;
  }
  if (shape instanceof SVGGeometryElement && shape.firstChild) {
    shape.tip = shape.textContent;
    shape.firstChild.remove();
  }
  return shape.tip;
}
function show(event) {
  const text = textAt(event);
  tip.hidden = !text;
  tip.textContent = text ?? "";
  const room = document.documentElement.clientWidth - tip.offsetWidth - 4;
  const below = event.clientY + 16 + tip.offsetHeight < innerHeight;
  tip.style.left = Math.max(4, Math.min(event.clientX + 12, room)) + "px";
  tip.style.top = event.clientY + (below ? 16 : -8 - tip.offsetHeight) + "px";
}
addEventListener("pointermove", show);
addEventListener("pointerdown", show);
addEventListener("scroll", () => tip.hidden = true);
for (const box of document.querySelectorAll(".sortable")) {
  const body = box.querySelector("tbody"), rows = [...body.rows], heads = box.querySelectorAll("th");
  box.querySelector("input").addEventListener("input", event => {
    const words = event.target.value.toLowerCase().split(" ");
    for (const row of rows) {
      row.words ??= [...row.cells].map(cell => cell.textContent).join(" ").toLowerCase();
      row.hidden = !words.every(word => row.words.includes(word));
    }
    box.querySelector("output").value = `${rows.filter(row => !row.hidden).length} of ${rows.length} rows`;
  });
  heads.forEach((head, column) => head.addEventListener("click", () => {
    const sign = head.ariaSort == "ascending" ? -1 : 1;
    heads.forEach(other => other.ariaSort = null);
    head.ariaSort = sign > 0 ? "ascending" : "descending";
    const order = (a, b) => !a || !b ? !a - !b : sign * (head.className ? a - b : a.localeCompare(b));
    body.append(...rows.sort((a, b) => order(a.cells[column].textContent, b.cells[column].textContent)));
  }));
}
)js";

}  // namespace gpuprobe::page
