// The view, kept after the `#` of the page's address, so that it can be linked to and Back restores it.
class Address {
  // Each is empty by default. `on` is the platform whose tab is open.
  static KEYS = ["view", "search", "result", "platform", "test", "on"];
  // Browsers ignore or refuse a flood of changes, which a held key would make.
  static REPLACE_DELAY = 150;

  constructor(onChange) {
    this.onChange = onChange;
    this.read();
    addEventListener("popstate", () => {
      clearTimeout(this.timer);
      this.timer = undefined;
      this.read();
      onChange();
    });
  }

  read() {
    const given = new URLSearchParams(location.hash.slice(1));
    this.state = Object.fromEntries(Address.KEYS.map((key) => [key, given.get(key) ?? ""]));
  }

  // The whole address of the view with `changes`.
  link(changes) {
    const given = Object.entries({ ...this.state, ...changes }).filter(([, value]) => value);
    return `${location.href.split("#")[0]}#${new URLSearchParams(given)}`;
  }

  // A step that Back undoes.
  push(changes) {
    if (this.link(changes) === this.link()) return;
    if (this.timer) this.write();
    history.pushState(null, "", this.link(changes));
    Object.assign(this.state, changes);
    this.onChange();
  }

  // A step too small for Back to stop at.
  replace(changes) {
    Object.assign(this.state, changes);
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.write(), Address.REPLACE_DELAY);
    this.onChange();
  }

  write() {
    clearTimeout(this.timer);
    this.timer = undefined;
    history.replaceState(null, "", this.link());
  }
}
