// A service worker that keeps every answer of another origin for good, even a 404.

const ignoreSearch = location.search.endsWith('true');

addEventListener('activate', (event) => event.waitUntil(clients.claim()));

addEventListener('fetch', (event) => {
	if (!event.request.url.startsWith(`${location.origin}/`)) event.respondWith(answer(event.request));
});

async function answer(request) {
	const cache = await caches.open('app');
	const kept = await cache.match(request, {ignoreSearch});
	if (kept) return kept;
	const response = await fetch(request);
	await cache.put(request, response.clone());
	return response;
}
