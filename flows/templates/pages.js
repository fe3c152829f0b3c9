// The forms of footfall's own pages, and on Prefect's screens the bar that shows the job's health.
(() => {
  const KEY = "prefect-password"; // where Prefect's UI keeps it, so that one sign-in serves both
  const REFRESH_MS = 15000;
  const COLOURS = { healthy: "#15703a", late: "#8a5200", waiting: "#b3261e", failing: "#b3261e" };

  async function call(method, path, body, password = localStorage.getItem(KEY)) {
    const headers = { Authorization: `Basic ${password}`, "Content-Type": "application/json" };
    const reply = await fetch(path, { method, headers, body: body && JSON.stringify(body) });
    if (reply.status === 401) throw new Error("That is not the password, or you have signed out.");
    if (!reply.ok) throw new Error(await reply.text());
    return reply.status === 204 ? null : reply.json();
  }

  const actions = {
    async signIn(form) {
      const password = btoa(String.fromCharCode(...new TextEncoder().encode(form.password.value.trim())));
      await call("POST", "/footfall/session", null, password);
      localStorage.setItem(KEY, password);
      location.reload();
    },
    async accept(form) {
      const deployment = await call("GET", `/api/deployments/name/monthly/${form.dataset.job}-monthly`);
      const parameters = { files: [form.dataset.file], accept: form.reason.value };
      const run = await call("POST", `/api/deployments/${deployment.id}/create_flow_run`, { parameters });
      location.assign(`/runs/flow-run/${run.id}`);
    },
    async dismiss(form) {
      await call("POST", `/footfall/dismiss/${form.dataset.file}`);
      location.reload();
    },
  };

  function connectForms() {
    for (const form of document.forms) {
      form.onsubmit = (event) => {
        event.preventDefault();
        const button = form.querySelector("button");
        button.disabled = true;
        actions[form.dataset.action](form).catch((error) => {
          form.querySelector("[role=alert]").textContent = error.message;
          button.disabled = false;
        });
      };
    }
    // Someone who is signed in to the UI goes straight on; but only once, in case the browser keeps no cookie.
    const signingIn = document.querySelector("[data-action=signIn]");
    if (signingIn && localStorage.getItem(KEY) && history.state !== "tried") {
      history.replaceState("tried", "");
      call("POST", "/footfall/session").then(() => location.reload(), () => {});
    }
  }

  function showBar() {
    const element = (tag, textContent, style, href) => Object.assign(document.createElement(tag), { textContent, style, href });
    const link = (text, href) => element("a", text, "font-weight: 600; text-decoration: underline; white-space: nowrap", href);
    const bar = element("aside", "", "position: fixed; inset: auto 0 0 0; z-index: 40; display: flex; gap: 1.2rem; color: #fff; font-size: 14px");
    bar.ariaLabel = "Health of the job";
    document.body.append(bar);
    let password, asked = 0, shown;

    async function refresh() {
      const signedIn = localStorage.getItem(KEY);
      if (document.hidden || (signedIn === password && Date.now() - asked < REFRESH_MS)) return;
      const isNew = signedIn !== password;
      [password, asked] = [signedIn, Date.now()];
      let health = { message: "Sign in with the user:password that footfall serve pointed to when it started." };
      if (signedIn) {
        try {
          if (isNew) await call("POST", "/footfall/session");
          health = await call("GET", "/footfall/health");
        } catch {
          health = { message: "The job's health is not known: the server does not answer, or you have signed out." };
        }
      }
      if (shown === (shown = JSON.stringify(health))) return;
      bar.replaceChildren(element("span", health.message, "flex: 1; overflow-wrap: anywhere"));
      if (health.state) bar.append(link(health.waiting.length ? "See why, or accept" : "Details", "/footfall/"));
      if (health.report) bar.append(link("Open the report", "/store/latest/report.html"));
      Object.assign(bar.style, { background: COLOURS[health.state] ?? "#49525e", padding: ".6rem 1rem" });
      document.body.style.paddingBottom = `${bar.offsetHeight}px`;
    }
    refresh();
    setInterval(refresh, 500);
  }

  "footfall" in document.documentElement.dataset ? connectForms() : showBar();
})();
