// Wraps the worker that searches the manual, so that it finds flags and also runs from disk.
(() => {
  const QUERY = 2;

  // The search reads a leading dash as "without this word", and any other as the end of a word.
  // A wildcard in its place finds both --max-rules and max_rules.
  const literal = (query) => query.replace(/(^|\s)--/g, "$1").replace(/(?<=\w)-/g, "*");

  // A page that was opened from disk may not start a worker, but it may run the script in a frame.
  function inFrame(url) {
    const worker = new EventTarget();
    const frame = Object.assign(document.createElement("iframe"), { hidden: true });
    const inner = document.body.appendChild(frame).contentWindow;
    const message = (data) => new MessageEvent("message", { data });
    const loaded = new Promise((onload) => {
      const script = Object.assign(inner.document.createElement("script"), { src: url, onload });
      inner.document.body.appendChild(script);
    });
    inner.postMessage = (data) => worker.dispatchEvent(message(data));
    worker.postMessage = (data) => loaded.then(() => inner.dispatchEvent(message(data)));
    return worker;
  }

  const RealWorker = window.Worker;
  window.Worker = function (url) {
    const worker = location.protocol === "file:" ? inFrame(url) : new RealWorker(url);
    const post = worker.postMessage.bind(worker);
    worker.postMessage = (x) => post(x.type === QUERY ? { ...x, data: literal(x.data) } : x);
    return worker;
  };
})();
