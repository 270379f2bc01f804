// Uses the report as a person would, and leaves in the page what that showed.
{
  const find = (selector) => document.querySelector(selector);
  const seen = [];
  const set = (selector, value) => {
    find(selector).value = value;
    find(selector).dispatchEvent(new Event("input"));
  };
  const look = (what) => seen.push(`${what}: ${find("#count").value}; first ${find("#rows .row").title}`);

  look("opened");
  seen.push(`few elements: ${document.querySelectorAll("*").length < 1000}`);
  seen.push(`log is text: ${find("#details").textContent.includes("onerror") && !find("img")}`);
  find("#table").scrollTop = 1e9;
  find("#table").dispatchEvent(new Event("scroll"));
  seen.push(`last: ${find("#rows .row:last-child").title}`);
  find("#rows .row:last-child").click();
  find("#table").dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowUp" }));
  seen.push(`above the last: ${find("#details h2").textContent}`);
  set("#search", "T09999");
  look("search of names");
  set("#search", "needle");
  look("search of logs");
  set("#search", "");
  set("#state", "differs");
  look("differs");
  set("#state", "");
  find("[data-view=slowest]").click();
  look("slowest");

  find("[data-view=timeline]").click();
  const canvas = find("canvas");
  const [x, y] = [canvas.clientWidth - 30, 30];
  seen.push(`timelines: ${document.querySelectorAll("canvas").length}`);
  seen.push(`painted: ${canvas.getContext("2d").getImageData(x, y, 1, 1).data[3] > 0}`);
  const { left, top } = canvas.getBoundingClientRect();
  canvas.dispatchEvent(new MouseEvent("click", { clientX: left + x, clientY: top + y }));
  seen.push(`a click finds a late test: ${find("#details h2").textContent.startsWith("s :: t09")}`);
  seen.push(`title: ${document.title}`);
  document.body.append(Object.assign(document.createElement("pre"), { id: "seen", textContent: seen.join("\n") }));
}
