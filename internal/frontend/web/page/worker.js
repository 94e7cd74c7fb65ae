// A phone's browser shows notifications only through a service worker. This one sees no request.
// The types of a worker cannot be loaded beside those of a page.
/** @type {any} */
const worker = self;

worker.addEventListener("notificationclick", (/** @type {any} */ event) => {
  event.notification.close();
  const pages = worker.clients.matchAll({ includeUncontrolled: true });
  event.waitUntil(pages.then((/** @type {Window[]} */ [page]) => page?.focus()));
});
