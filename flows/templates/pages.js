// The forms of footfall's own pages, and on Prefect's screens the bar that shows the job's health.
(() => {
  const KEY = "prefect-password"; // where Prefect's UI keeps it, so that one sign-in serves both
  const REFRESH_MS = 10000;
  const COLOURS = { healthy: "#15703a", late: "#8a5200", waiting: "#b3261e", failing: "#b3261e" };

  async function call(method, path, body, password = localStorage.getItem(KEY)) {
    const headers = { Authorization: `Basic ${password}`, "Content-Type": "application/json" };
    const reply = await fetch(path, { method, headers, body: body && JSON.stringify(body) });
    if (reply.status === 401) throw new Error("That is not the password, or you have signed out.");
    if (!reply.ok) throw new Error(await reply.text());
    return reply.status === 204 ? null : reply.json();
  }

  async function startRun(job, parameters) {
    const deployment = await call("GET", `/api/deployments/name/monthly/${job}-monthly`);
    const run = await call("POST", `/api/deployments/${deployment.id}/create_flow_run`, { parameters });
    location.assign(`/runs/flow-run/${run.id}`);
  }

  const actions = {
    async signIn(form) {
      const password = btoa(String.fromCharCode(...new TextEncoder().encode(form.password.value.trim())));
      await call("POST", "/footfall/session", null, password);
      localStorage.setItem(KEY, password);
      location.reload();
    },
    look: (form) => startRun(form.dataset.job, {}),
    accept: (form) => startRun(form.dataset.job, { files: [form.dataset.file], accept: form.reason.value }),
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

  // On a published run's screen, the report that its message ends with.
  async function reportOfRun() {
    const id = location.pathname.match(/\/flow-run\/([\w-]+)/)?.[1];
    const run = id && (await call("GET", `/api/flow_runs/${id}`).catch(() => null));
    return run?.state_name === "Published" ? run.state.message.match(/\/store\/runs\/[\w\/-]+\.html$/)?.[0] : undefined;
  }

  function showBar() {
    const element = (tag, textContent, style, href) => Object.assign(document.createElement(tag), { textContent, style, href });
    const link = (text, href) => element("a", text, "font-weight: 600; text-decoration: underline; white-space: nowrap", href);
    const bar = element("aside", "", "position: fixed; inset: auto 0 0 0; z-index: 40; display: flex; gap: 1.2rem; color: #fff; font-size: 14px");
    bar.ariaLabel = "Health of the job";
    const room = document.createElement("style");
    document.body.append(bar, room);
    let password, path, shown, asked = 0;

    async function refresh() {
      const signedIn = localStorage.getItem(KEY), isNew = signedIn !== password;
      if (document.hidden || (!isNew && path === location.pathname && Date.now() - asked < REFRESH_MS)) return;
      const signedOut = password && !signedIn;
      [password, path, asked] = [signedIn, location.pathname, Date.now()];
      let health = { message: "Sign in with your user:password. Unless you set one, it is in the file that footfall serve named as it started." };
      try {
        if (signedOut) await call("DELETE", "/footfall/session");
        if (signedIn && isNew) await call("POST", "/footfall/session");
        if (signedIn) health = { ...(await call("GET", "/footfall/health")), own: await reportOfRun() };
      } catch {
        health = { message: "The job's health is not known: the server does not answer, or the password has changed." };
      }
      if (shown === (shown = JSON.stringify(health))) return;
      bar.replaceChildren(element("span", health.message, "flex: 1; overflow-wrap: anywhere"));
      bar.append(link(health.waiting?.length ? "See why, or accept" : "Details, or run now", "/footfall/"));
      if (health.own) bar.append(link("This run's report", health.own));
      if (health.report) bar.append(link("Open the report", "/store/latest/report.html"));
      Object.assign(bar.style, { background: COLOURS[health.state] ?? "#49525e", padding: ".6rem 1rem" });
      room.textContent = `body, [data-sidebar=sidebar] { padding-bottom: ${bar.offsetHeight}px !important }`;
    }
    refresh();
    setInterval(refresh, 500);
  }

  "footfall" in document.documentElement.dataset ? connectForms() : showBar();
})();
